#!/bin/bash
# Installs or upgrades floorwatch as a service on 64-bit Raspberry Pi OS or Debian.
set -euo pipefail
umask 022

usage() {
    cat <<'USAGE'
usage: sudo deploy/install.sh [OPTION...]

A first install asks for whatever these leave out. An upgrade keeps the config and takes none of them.
  --node NAME      where help must go, such as flat12
  --room NAME      the first sensor's room
  --device NAME    part of its sound card's name
  --broker HOST    the MQTT broker
  --username NAME  for the broker; the password is asked for, or read from standard input
  --network-page   let phones on the network open the page, behind a new password

  --uninstall      remove the service and the program, and keep the config and the data
  --purge          with --uninstall: delete those too
USAGE
}

source=$(cd "$(dirname "$0")/.." && pwd)
root=${FLOORWATCH_ROOT:-}  # a prefix for every path, for tests
opt=$root/opt/floorwatch etc=$root/etc/floorwatch
unit=$root/etc/systemd/system/floorwatch.service command=$root/usr/local/bin/floorwatch
node='' room='' device='' broker='' username='' network_page='' uninstall='' purge=''

fail() { echo "Error: $*" >&2; exit 1; }

ask() {  # variable, question
    if [ -z "${!1}" ] && [ -t 0 ]; then read -rp "$2: " "${1?}"; fi
}

remove() {
    systemctl disable --now floorwatch || true
    rm -rf "$unit" "$command" "$opt"
    systemctl daemon-reload
    if [ -n "$purge" ]; then
        rm -rf "$etc" "$root/var/lib/floorwatch"
        userdel floorwatch || true
        echo "floorwatch is removed, with its config and data."
    else
        echo "floorwatch is removed. Its config and data are still in $etc and $root/var/lib/floorwatch."
    fi
}

configure() {
    ask node "A name for this home, which says where help must go (such as flat12)"
    ask room "The sensor's room (such as bedroom)"
    if [ -z "$device" ] && [ -t 0 ]; then "$release/bin/floorwatch" devices || true; fi
    ask device "Part of the sound card's name (such as USB Audio)"
    ask broker "The MQTT broker's address (empty for none)"
    if [ -n "$broker" ]; then ask username "The broker's user name (empty for none)"; fi
    if [ -z "$node" ] || [ -z "$room" ] || [ -z "$device" ]; then
        fail "a first install needs --node, --room and --device"
    fi
    if [ -n "$username" ]; then
        IFS= read -rsp "The broker's password: " password || [ -n "$password" ] || fail "no password was given"
        echo
        printf '%s' "$password" > "$etc/mqtt-password"
    fi
    if [ -z "$network_page" ] && [ -t 0 ]; then
        read -rp "Let phones on this network open the page, behind a password? [y/N] " answer
        case $answer in [yY]*) network_page=yes ;; esac
    fi
    if [ -n "$network_page" ]; then
        python3 -c 'import secrets; print(secrets.token_hex(8))' > "$etc/web-password"
    fi
    "$release/bin/python" "$source/deploy/first_config.py" \
        "$etc/config.toml" "$root/var/lib/floorwatch" "$node" "$room" "$device" "$broker" "$username" "$network_page"
    chown root:floorwatch "$etc/config.toml"
}

switch_to() {
    install -D -m 644 "$1/floorwatch.service" "$unit"
    ln -sfn "$1" "$opt/next" && mv -T "$opt/next" "$opt/current"
    systemctl daemon-reload
    systemctl restart floorwatch
}

stays_up() {
    local first
    first=$(systemctl show --property MainPID --value floorwatch)
    sleep "${FLOORWATCH_SETTLE_S:-10}"
    [ "$(systemctl show --property MainPID --value floorwatch)" = "$first" ] &&
        status && [ "$(faults)" -le "$faults_before" ]
}

status() { "$opt/current/bin/floorwatch" status --config "$etc/config.toml"; }
faults() { status | grep -c CANNOT || true; }  # rooms that cannot hear, and a broker that takes nothing

clean_up() {  # whatever was built and is not the running release, however the script ends
    for each in "$opt"/releases/*; do
        [ "$each" = "$(readlink "$opt/current")" ] || rm -rf "$each"
    done
}

while [ $# -gt 0 ]; do
    case $1 in
        --node | --room | --device | --broker | --username)
            [ $# -gt 1 ] || fail "$1 needs a value"
            printf -v "${1#--}" '%s' "$2"
            shift ;;
        --network-page) network_page=yes ;;
        --uninstall) uninstall=yes ;;
        --purge) purge=yes ;;
        -h | --help) usage; exit ;;
        *) usage >&2; exit 2 ;;
    esac
    shift
done

[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "run this with sudo"
if [ -n "$uninstall" ]; then remove; exit; fi
[ -z "$purge" ] || fail "--purge goes with --uninstall"
[ "$(getconf LONG_BIT)" = 64 ] || fail "floorwatch needs a 64-bit OS, because onnxruntime has no 32-bit build"
if [ -e "$etc/config.toml" ] && [ -n "$node$room$device$broker$username$network_page" ]; then
    fail "$etc/config.toml exists: edit it instead, and run this without options"
fi

"$source/scripts/need-packages" python3 python3-venv libportaudio2
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "floorwatch needs Python 3.11 (Debian 12) or later"
id floorwatch >/dev/null 2>&1 || useradd --system --user-group --home-dir /var/lib/floorwatch --shell /usr/sbin/nologin floorwatch

# The running version goes on listening while the new one is built beside it.
mkdir -p "$opt/releases" "$etc"
release=$(mktemp -d "$opt/releases/$(date +%Y%m%d)-XXXX")
trap clean_up EXIT
chmod 755 "$release"
python3 -m venv "$release"
"$release/bin/pip" install --quiet --disable-pip-version-check "$source"
cp "$source/deploy/floorwatch.service" "$release/"

for secret in mqtt-password web-password; do
    [ -e "$etc/$secret" ] || install -m 600 /dev/null "$etc/$secret"
done
[ -e "$etc/config.toml" ] || configure

previous=$(readlink "$opt/current" || true)
faults_before=99
if status >/dev/null 2>&1; then faults_before=$(faults); fi
if ! { switch_to "$release" && stays_up; }; then
    journalctl --unit floorwatch --lines 15 --no-pager >&2 || true
    if [ -n "$previous" ] && switch_to "$previous"; then
        fail "the new version did not come up, so the previous one is running again"
    fi
    fail "floorwatch is NOT running; mend the cause shown above, and run this again"
fi
systemctl enable --quiet floorwatch
mkdir -p "$(dirname "$command")"
ln -sfn "$opt/current/bin/floorwatch" "$command"

echo "floorwatch is running. Check it with: sudo floorwatch doctor"
if [ -n "$network_page" ]; then
    read -r address _ <<< "$(hostname -I)"
    echo "Set up the room at http://${address:-$(hostname).local}:8437/ with any user name and the password $(cat "$etc/web-password")"
fi
