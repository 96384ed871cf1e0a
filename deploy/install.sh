#!/bin/bash
# Installs, upgrades or rolls back floorwatch as a service on 64-bit Raspberry Pi OS or Debian.
set -euo pipefail
umask 022

source=$(cd "$(dirname "$0")/.." && pwd)
root=${FLOORWATCH_ROOT:-}  # a prefix for every path, for tests
settle_s=${FLOORWATCH_SETTLE_S:-10} any_faults=999
opt=$root/opt/floorwatch etc=$root/etc/floorwatch state=$root/var/lib/floorwatch
unit=$root/etc/systemd/system/floorwatch.service command=$root/usr/local/bin/floorwatch
config=$etc/config.toml
unproven=$opt/unproven  # there until a first install has shown that it hears and reaches someone

usage() {
    cat <<'USAGE'
usage: sudo deploy/install.sh [OPTION...]

A first install asks for whatever these leave out. An upgrade keeps the config and takes none of them.
  --node NAME            where help must go, such as flat12
  --room NAME            a room; repeat it for each, and follow it with its sensor:
    --device NAME          part of its sound card's name
    --usb-port PORT        to tell identical cards apart
    --channel N            of the card or stream
    --url URL              an RTSP or HTTP stream, in place of a card
  --contact NAME         someone to wake; repeat it for each, and follow it with one way to reach them:
    --pushover USER:TOKEN  their user key, and your application's token
    --ntfy SERVER          such as https://ntfy.sh; a long random topic is made, unless the address has one
    --ntfy-token TOKEN     if that server needs one
    --webhook URL
    --apprise URL          for SMS and voice calls
    --after-s SECONDS      how long an alarm goes unanswered before they are called
  --heartbeat URL        of an outside service that warns you if the box dies
  --broker HOST[:PORT]   the MQTT broker
  --username NAME        for the broker; the password is asked for, or read from standard input
  --tls                  for the broker; port 8883 implies it
  --ca-file FILE         the broker's own authority; implies --tls
  --no-discovery         for a broker that does not allow Home Assistant's discovery topics
  --network-page         let phones on the network open the page, behind a new password
Give a URL or a token as @FILE to keep it out of the shell's history and the process list.

  --rollback             go back to the previous release, with its data
  --uninstall            remove the service and the program, and keep the config and the data
  --purge                with --uninstall: delete those too
USAGE
}

fail() { echo "Error: $*" >&2; exit 1; }
floorwatch() { "$opt/current/bin/floorwatch" "$@" --config "$config"; }
as_service() { runuser -u floorwatch -- "$@"; }
faults() { floorwatch status | grep -c CANNOT || true; }  # rooms that cannot hear, and a broker that takes nothing

config_has() {  # release, key. Also fails if that release refuses the config.
    "$1/bin/python" -I -c 'import pathlib, sys; from floorwatch.config import load_config
sys.exit(not getattr(load_config(pathlib.Path(sys.argv[1])), sys.argv[2]))' "$config" "$2" 2>/dev/null
}

remove() {
    systemctl disable --now floorwatch || true
    rm -rf "$unit" "$command" "$opt"
    systemctl daemon-reload
    if [ -n "$purge" ]; then
        rm -rf "$etc" "$state"
        userdel floorwatch || true
        echo "floorwatch is removed, with its config and data."
    else
        echo "floorwatch is removed. Its config and data are still in $etc and $state."
    fi
}

build() {  # beside the running release, which goes on listening
    release=$(mktemp -d "$opt/releases/$(date +%Y%m%d)-XXXX")
    chmod 755 "$release"
    python3 -m venv "$release"
    local install=("$release/bin/pip" install --quiet --disable-pip-version-check)
    "${install[@]}" --require-hashes --only-binary :all: --requirement "$source/deploy/requirements.lock"
    "${install[@]}" --no-index --no-build-isolation "$source"
    cp "$source/deploy/floorwatch.service" "$release/"
}

switch_to() {
    install -D -m 644 "$1/floorwatch.service" "$unit"
    ln -sfn "$1" "$opt/next" && mv -T "$opt/next" "$opt/current"
    systemctl daemon-reload
    systemctl restart floorwatch
}

main_pid() { systemctl show --property MainPID --value floorwatch; }
answers_with() { floorwatch status >/dev/null 2>&1 && [ "$(faults)" -le "$1" ]; }  # at most this many faults

stays_up() {  # with at most this many faults. On a slow box, the cards and the broker come well after the start.
    local first most=${1:-$any_faults} deadline=$((SECONDS + 6 * settle_s))
    first=$(main_pid)
    sleep "$settle_s"
    until answers_with "$most"; do
        if [ "$SECONDS" -ge "$deadline" ] || [ "$(main_pid)" != "$first" ]; then
            floorwatch status
            return 1
        fi
        sleep 1
    done
    [ "$(main_pid)" = "$first" ] && floorwatch status
}

save_way_back() {  # the config and data as the running release knows them
    install -m 600 "$config" "$running/config.toml"
    [ ! -d "$state" ] || as_service "$release/bin/floorwatch" backup --force --state-dir "$state" "$state/upgrading.zip" \
        >/dev/null || fail "the data could not be saved for a rollback, so nothing was changed"
}

go_back_to() {  # release, its data. The present config and data stay, if that release can read them.
    local newer file
    newer=$(readlink "$opt/current")
    systemctl stop floorwatch || true
    if ! config_has "$1" node && [ -e "$1/config.toml" ]; then
        cp -p "$config" "$config.newer"
        cat "$1/config.toml" > "$config"
        echo "That release cannot read the present config, so it has its own back. The newer one is $config.newer."
    fi
    if [ -e "$2" ] && ! { as_service "$1/bin/floorwatch" events --state-dir "$state" &&
        as_service "$1/bin/floorwatch" enroll list --state-dir "$state"; } >/dev/null 2>&1; then
        if as_service "$newer/bin/floorwatch" backup --force --state-dir "$state" "$state/before-rollback.zip" >/dev/null; then
            rm -f "$state"/*.db "$state"/*.db-journal
            echo "That release cannot read the present data, so it has its own back. The newer is $state/before-rollback.zip."
        else
            for file in "$state"/*.db "$state"/*.db-journal; do [ ! -e "$file" ] || mv "$file" "$file.newer"; done
        fi
        (umask 077 && as_service "$1/bin/python" -I -m zipfile --extract "$2" "$state")
    fi
    switch_to "$1"
}

roll_back() {
    local previous
    previous=$(readlink "$opt/previous") || fail "there is no previous release to go back to"
    if floorwatch status 2>/dev/null | grep -E '^  (FALL|CALL FOR HELP)'; then fail "an alarm is open; answer it first"; fi
    { go_back_to "$previous" "$state/before-upgrade.zip" && stays_up; } || not_running
    rm -f "$opt/previous" "$state/before-upgrade.zip"
    echo "The previous release is running again."
}

upgrade() {
    local faults_before=$any_faults
    if floorwatch status >/dev/null 2>&1; then faults_before=$(faults); fi
    save_way_back
    if switch_to "$release" && stays_up "$faults_before"; then
        ln -sfn "$running" "$opt/previous"
        [ ! -e "$state/upgrading.zip" ] || mv "$state/upgrading.zip" "$state/before-upgrade.zip"
        return
    fi
    show_log
    { go_back_to "$running" "$state/upgrading.zip" && stays_up; } || not_running
    fail "the new version did not come up, so the previous one is running again"
}

show_log() { journalctl --unit floorwatch --lines 15 --no-pager >&2 || true; }
not_running() { show_log; fail "floorwatch is NOT running; mend the cause shown above, and run this again"; }

prove() {  # that a fall now would be heard, and would wake someone
    local wrong=() wake=()
    if ! config_has "$release" heartbeat; then
        echo "Warning: there is no heartbeat, so nobody will know if this box dies. See docs/install.md." >&2
    elif ! floorwatch test-heartbeat; then
        wrong+=("the heartbeat does not work")
    fi
    if config_has "$release" contact; then
        if [ -t 0 ]; then
            read -rp "A test as loud as a real alarm goes to every contact, and one must answer it. Press Enter to send it. "
            wake=(--loud --wait 180)
        fi
        floorwatch test-contacts "${wake[@]}" || wrong+=("the test of the contacts failed")
    fi
    floorwatch status --json | python3 -c 'import json, sys; sys.exit(not json.load(sys.stdin)["protected"])' ||
        wrong+=("this home is NOT protected")
    [ "$(faults)" = 0 ] || wrong+=("a room cannot hear, or the broker takes nothing")
    [ ${#wrong[@]} = 0 ] || fail "$(printf '%s; ' "${wrong[@]}")mend the cause shown above, and run this again." \
        "Options, or an edit of $config, change the settings. floorwatch is installed, and keeps trying."
    rm "$unproven"
}

clean_up() {  # whatever was built and is neither the running release nor the one before, however the script ends
    rm -f "$state/upgrading.zip"
    for each in "$opt"/releases/*; do
        [ "$each" = "$(readlink "$opt/current")" ] || [ "$each" = "$(readlink "$opt/previous")" ] || rm -rf "$each"
    done
}

answers=() action=install purge=''
while [ $# -gt 0 ]; do
    case $1 in
        --node | --room | --device | --usb-port | --channel | --url | --contact | --pushover | --ntfy | --ntfy-token | \
            --webhook | --apprise | --after-s | --heartbeat | --broker | --username | --ca-file)
            [ $# -gt 1 ] || fail "$1 needs a value"
            answers+=("$1=$2")
            shift ;;
        --tls | --no-discovery | --network-page) answers+=("$1") ;;
        --rollback | --uninstall) action=${1#--} ;;
        --purge) purge=yes ;;
        -h | --help) usage; exit ;;
        *) usage >&2; exit 2 ;;
    esac
    shift
done

[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "run this with sudo"
if [ "$action" = uninstall ]; then remove; exit; fi
[ -z "$purge" ] || fail "--purge goes with --uninstall"
trap clean_up EXIT
if [ "$action" = rollback ]; then roll_back; exit; fi
[ "$(getconf LONG_BIT)" = 64 ] || fail "floorwatch needs a 64-bit OS, because onnxruntime has no 32-bit build"
if [ -e "$config" ] && [ ! -e "$unproven" ] && [ ${#answers[@]} -gt 0 ]; then
    fail "$config exists: edit it instead, and run this without options"
fi

"$source/scripts/need-packages" alsa-utils python3 python3-venv libportaudio2
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "floorwatch needs Python 3.11 (Debian 12) or later"
id floorwatch >/dev/null 2>&1 || useradd --system --user-group --home-dir /var/lib/floorwatch --shell /usr/sbin/nologin floorwatch

mkdir -p "$opt/releases" "$etc"
running=$(readlink "$opt/current" || true)
build
for secret in mqtt-password web-password; do
    [ -e "$etc/$secret" ] || install -m 600 /dev/null "$etc/$secret"
done
if [ ! -e "$config" ] || [ ${#answers[@]} -gt 0 ]; then
    "$release/bin/python" -B "$source/deploy/first_config.py" "$etc" "$state" "${answers[@]}"
    running=''  # it has no config to go back to
fi
if config_has "$release" speaker; then "$source/scripts/need-packages" espeak-ng; fi  # to say who is coming
if [ -n "$running" ]; then
    upgrade
else
    touch "$unproven"
    for each in "$config" "$etc/secrets"; do  # also for a config that was put there beforehand
        [ ! -e "$each" ] || { chown -R root:floorwatch "$each" && chmod -R u=rwX,g=rX,o= "$each"; }
    done
    { switch_to "$release" && stays_up; } || not_running
fi
systemctl enable --quiet floorwatch
mkdir -p "$(dirname "$command")"
ln -sfn "$opt/current/bin/floorwatch" "$command"

if [ -e "$unproven" ]; then
    if [ -s "$etc/web-password" ]; then
        read -r address _ <<< "$(hostname -I)"
        echo "Set up the room at http://${address:-$(hostname).local}:8437/ with any user name and the password $(cat "$etc/web-password")"
    fi
    prove
fi
echo "floorwatch is running. Check it with: sudo floorwatch doctor"
