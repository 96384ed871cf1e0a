"""The installer under a prefix, with a stand-in for systemctl that runs the real daemon; and the unit and the wheel."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.sounds import REPO

SYSTEMCTL = """#!/bin/sh
root=$FLOORWATCH_ROOT
stop() { pid=$(cat "$root/pid" 2>/dev/null) && kill "$pid" 2>/dev/null && flock "$root/var/lib/floorwatch" true; }
case $1 in
restart)
    stop
    HOME=$root "$root/opt/floorwatch/current/bin/floorwatch" run \
        --config "$root/etc/floorwatch/config.toml" >/dev/null 2>&1 &
    echo $! > "$root/pid" ;;
show) cat "$root/pid" ;;
disable) stop ;;
esac
exit 0
"""


@pytest.fixture
def checkout(tmp_path):
    skipped = shutil.ignore_patterns(".*", "runs", "__pycache__")
    return shutil.copytree(REPO, tmp_path / "checkout", ignore=skipped)


def test_install_upgrade_roll_back_and_uninstall(checkout, tmp_path, broker, request):
    root, stubs = tmp_path / "root", tmp_path / "stubs"
    stubs.mkdir()
    for name in ("systemctl", "useradd", "userdel", "chown", "journalctl"):
        (stubs / name).write_text(SYSTEMCTL if name == "systemctl" else "#!/bin/sh\n")
        (stubs / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{stubs}:{os.environ['PATH']}", "FLOORWATCH_ROOT": str(root)}
    environment |= {"FLOORWATCH_SETTLE_S": "3", "PIP_NO_COMPILE": "0"}

    def run(*command, **options):
        return subprocess.run(command, env=environment, capture_output=True, text=True, cwd=tmp_path, **options)

    request.addfinalizer(lambda: run("systemctl", "disable"))
    install, command, config = (
        checkout / "deploy/install.sh",
        root / "usr/local/bin/floorwatch",
        root / "etc/floorwatch/config.toml",
    )
    answers = "--node", 'flat "12"', "--room", "bed", "--device", "USB", "--broker", f"127.0.0.1:{broker.port}"
    first = run(install, *answers, "--username", "u", input="pw")
    assert first.returncode == 0, first.stderr
    assert (config.parent / "mqtt-password").stat().st_mode & 0o77 == 0

    # What was installed is a wheel, without the training libraries, and it runs outside the checkout.
    assert "ALARM" in run(command, "demo").stdout
    installed = run(command.resolve().with_name("pip"), "list").stdout
    assert not re.search("torch|scipy|scikit", installed)

    alarm_id = run(command, "test-alarm", "--config", config).stdout.split()[2]
    original, settings = command.resolve(), config.read_text()
    assert run(install, stdin=subprocess.DEVNULL).returncode == 0
    upgraded = command.resolve()
    assert upgraded != original

    # First a release that runs but delivers nothing, and then one that does not start.
    for file, fault in (
        ("daemon/floorwatch/mqtt/link.py", "Link.start = lambda self: None"),
        ("models/floorwatch_models/default/manifest.json", "broken"),
    ):
        (checkout / file).write_text((checkout / file).read_text() + fault)
        assert "previous one is running again" in run(install, stdin=subprocess.DEVNULL).stderr
        assert command.resolve() == upgraded
    assert alarm_id in run(command, "events", "--json", "--config", config).stdout

    assert run(install, "--uninstall").returncode == 0
    assert not (root / "opt/floorwatch").exists()
    assert config.read_text() == settings
    assert (root / "var/lib/floorwatch/events.db").exists()


def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "floorwatch.service"
    text = (REPO / "deploy/floorwatch.service").read_text()
    unit.write_text(text.replace("/opt/floorwatch/current/bin/floorwatch", sys.executable))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert "floorwatch" not in verified.stderr
    subprocess.run(
        ["systemd-analyze", "security", "--offline=true", "--threshold=25", unit], check=True, capture_output=True
    )
