"""The installer under a prefix, with a stand-in for systemctl that runs the real daemon; the unit and the lock."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.parts import Card, wait_for
from tests.support.sounds import REPO

STUBS = dict.fromkeys(("useradd", "userdel", "chown", "journalctl"), "#!/bin/sh\n")
STUBS |= {"systemctl": f'#!/bin/sh\nexec {sys.executable} -S {REPO}/tests/deploy/systemctl.py "$@"\n'}
STUBS |= {"runuser": '#!/bin/sh\nshift 3\nexec "$@"\n'}
# A release with a newer format, which its first write brings about.
NEWER_FORMAT = '\nEVENTS = (*EVENTS, "CREATE TABLE newer (x)")\n'
# For longer than a release has to stay up, and only at its first start.
SLOW_TO_ANSWER = """
import os, time
if not os.path.exists(started := __file__ + ".started"):
    open(started, "w").close()
    time.sleep(5)
"""


class Machine:
    """A prefix to install under, from a copy of the checkout that a test may spoil."""

    def __init__(self, folder):
        self.folder, self.root, stubs = folder, folder / "root", folder / "stubs"
        self.checkout = folder / "checkout"
        shutil.copytree(REPO, self.checkout, ignore=shutil.ignore_patterns(".*", "runs", "__pycache__"))
        self.command, self.config = self.root / "usr/local/bin/floorwatch", self.root / "etc/floorwatch/config.toml"
        self.root.mkdir()
        stubs.mkdir()
        for name, script in STUBS.items():
            (stubs / name).write_text(script)
            (stubs / name).chmod(0o755)
        self.environment = os.environ | {"PATH": f"{stubs}:{os.environ['PATH']}", "FLOORWATCH_ROOT": str(self.root)}
        self.environment |= {"FLOORWATCH_SETTLE_S": "3", "PIP_NO_COMPILE": "0", "PYTHONPATH": ""}

    def run(self, *command, text=""):
        options = {"capture_output": True, "text": True, "input": text, "cwd": self.folder}
        return subprocess.run(command, env=self.environment, **options)

    def install(self, *options, text=""):
        return self.run(self.checkout / "deploy/install.sh", *options, text=text)

    def floorwatch(self, *arguments):
        return self.run(self.command, *arguments, "--config", self.config).stdout

    def append(self, file, text):
        with (self.checkout / file).open("a") as source:
            source.write(text)


@pytest.fixture
def machine(tmp_path):
    yield (machine := Machine(tmp_path))
    machine.run("systemctl", "disable")


@pytest.fixture
def outside():
    """A contact's webhook and a heartbeat service in one. `calls` has the path and body of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.calls.append((self.path, self.rfile.read(int(self.headers["Content-Length"] or 0))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.answer)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.answer, server.url = [], b"OK", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_install_upgrade_roll_back_and_uninstall(machine, broker, outside, request):
    card = Card(machine.root)
    request.addfinalizer(card.close)
    machine.environment |= {name: value for name, value in card.environment.items() if name != "HOME"}
    outside.answer = b"OK (not found)"
    first = machine.install(
        *("--node", 'flat "12"', "--room", "bed", "--device", "floor", "--heartbeat", f"{outside.url}/beat"),
        *("--contact", "Anna", "--webhook", f"{outside.url}/anna"),
        *("--broker", f"127.0.0.1:{broker.port}", "--username", "u"),
        text="pw",
    )
    assert first.returncode == 1
    assert "NOT protected" in first.stderr and "heartbeat does not work" in first.stderr, first.stderr
    assert {json.loads(body)["contact"] for path, body in outside.calls if path == "/anna"} == {"Anna"}
    assert (machine.config.parent / "mqtt-password").stat().st_mode & 0o77 == 0

    # What was installed is a wheel with the locked libraries, and it runs outside the checkout.
    assert "ALARM" in machine.run(machine.command, "demo").stdout
    installed = machine.run(machine.command.resolve().with_name("pip"), "freeze", "--exclude", "floorwatch").stdout
    assert {str(Requirement(line.lower().replace("_", "-"))) for line in installed.split()} <= {
        f"{each.name}{each.specifier}" for each in locked()
    }

    # With both faults mended, a second run upgrades, and this time the box proves itself.
    card.start()
    outside.answer = b"OK"
    original, settings = machine.command.resolve(), machine.config.read_text()
    before = machine.floorwatch("test-alarm").split()[2]
    machine.append("daemon/floorwatch/store/migrations.py", NEWER_FORMAT)
    machine.append("daemon/floorwatch/web/server.py", SLOW_TO_ANSWER)
    second = machine.install()
    assert second.returncode == 0, second.stdout + second.stderr
    upgraded = machine.command.resolve()
    assert upgraded != original
    assert "edit it instead" in machine.install("--node", "other").stderr

    # First a release that runs but delivers nothing, and then one that does not start.
    for file, fault in (
        ("daemon/floorwatch/outputs/mqtt/connection.py", "Connection.start = lambda self: None"),
        ("models/floorwatch_models/default/manifest.json", "broken"),
    ):
        machine.append(file, fault)
        assert "previous one is running again" in machine.install().stderr
        assert machine.command.resolve() == upgraded

    # The release before can read neither the newer data nor a newer config.
    after = machine.floorwatch("test-alarm").split()[2]
    machine.config.write_text(f"newer = true\n{settings}")
    back = machine.install("--rollback")
    assert back.returncode == 0, back.stdout + back.stderr
    assert (machine.command.resolve(), machine.config.read_text()) == (original, settings)
    assert before in machine.floorwatch("events", "--json")
    assert wait_for(lambda: after in machine.floorwatch("status"), 60)  # the broker kept it
    assert (machine.root / "var/lib/floorwatch/before-rollback.zip").exists()
    assert "no previous release" in machine.install("--rollback").stderr

    assert machine.install("--uninstall").returncode == 0
    assert not (machine.root / "opt/floorwatch").exists()
    assert machine.config.read_text() == settings
    assert (machine.root / "var/lib/floorwatch/events.db").exists()


def locked():
    lines = (REPO / "deploy/requirements.lock").read_text().splitlines()
    return [Requirement(line.rstrip(" \\")) for line in lines if line[0].isalpha()]


def test_the_lock_file_holds_what_the_project_needs_and_names_no_host():
    project = tomllib.loads((REPO / "pyproject.toml").read_text())
    needs = project["project"]["dependencies"] + project["project"]["optional-dependencies"]["apprise"]
    for need in map(Requirement, needs + project["build-system"]["requires"]):
        versions = [str(each.specifier)[2:] for each in locked() if each.name == canonicalize_name(need.name)]
        assert versions and all(version in need.specifier for version in versions), f"{need}: run make lock"
    assert not re.search("://|torch|scipy|scikit", (REPO / "deploy/requirements.lock").read_text())


def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "floorwatch.service"
    text = (REPO / "deploy/floorwatch.service").read_text()
    unit.write_text(text.replace("/opt/floorwatch/current/bin/floorwatch", sys.executable))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert re.search("^Wants=modprobe@snd.service\nAfter=.*modprobe@snd.service", text, re.MULTILINE)
    assert "floorwatch" not in verified.stderr
    subprocess.run(
        ["systemd-analyze", "security", "--offline=true", "--threshold=25", unit], check=True, capture_output=True
    )
