"""The installer's options and questions, and the config that they give."""

import os
import pty
import re
import subprocess
import sys
import threading

import pytest

from floorwatch.config import load_config
from tests.support.sounds import REPO

ROOM = "--node=flat", "--room=bed", "--device=USB"
KEY = "k" * 30


@pytest.fixture
def first_config(tmp_path):
    def first_config(*options, typed=None, piped=""):
        command = [sys.executable, "-B", REPO / "deploy/first_config.py", tmp_path, "/state", *options]
        quiet = {"env": os.environ | {"HOME": str(tmp_path), "PULSE_SERVER": "unix:/nonexistent"}}
        if typed is None:
            return subprocess.run(command, input=piped, capture_output=True, text=True, **quiet)
        keyboard, terminal = pty.openpty()
        pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "start_new_session": True}
        with subprocess.Popen(command, **pipes, **quiet) as process:
            (watchdog := threading.Timer(90, process.kill)).start()
            try:
                shown = ""
                for question, answer in typed:
                    asked = ""
                    while not re.search(r"(: |\] )$", asked) or asked.endswith("work: ") or question not in asked:
                        assert process.poll() is None, shown + asked
                        asked += os.read(process.stdout.fileno(), 9999).decode()
                    shown += asked
                    os.write(keyboard, f"{answer}\n".encode())
                shown += process.communicate(timeout=30)[0].decode()
            finally:
                watchdog.cancel()
                process.kill()
                os.close(keyboard)
                os.close(terminal)
        return subprocess.CompletedProcess(command, process.returncode, shown)

    return first_config


def test_unattended_with_several_rooms_contacts_and_tls(first_config, tmp_path):
    (tmp_path / "given").write_text(f"{KEY}:{KEY}\r\n")
    (tmp_path / "ca.pem").write_text("an authority")
    done = first_config(
        *('--node=Müller "12"', "--room=bed", "--device=USB Audio (hw:1,0)", "--usb-port=1-1"),
        *("--room=hall", "--device=USB Audio", "--usb-port=1-1", "--channel=2"),
        *("--room=bath", "--url=rtsp://esp:s3cr3t@127.0.0.1/a"),
        *("--contact=Anna", f"--pushover=@{tmp_path}/given", "--contact=Ben", "--ntfy=ntfy.example", "--after-s=90"),
        *("--contact=Cy", "--apprise=json://s3cr3t@127.0.0.1", "--heartbeat=http://127.0.0.1/s3cr3t"),
        *("--broker=broker.example", "--username=flat", f"--ca-file={tmp_path}/ca.pem", "--no-discovery"),
        piped="s3cr3t\n",
    )
    assert done.returncode == 0, done.stderr
    config = load_config(tmp_path / "config.toml")
    assert config.node == 'Müller "12"'
    sensors = [(each.room, each.label, each.channel) for each in config.sensor]
    assert sensors == [("bed", "USB Audio", 1), ("hall", "USB Audio", 2), ("bath", "rtsp://127.0.0.1", 1)]
    assert [(each.name, each.after_s) for each in config.contact] == [("Anna", 0), ("Ben", 90), ("Cy", 0)]
    assert (config.mqtt.broker_port, config.mqtt.discovery) == (8883, False)
    assert config.mqtt.ca_file.read_text() == "an authority"
    topic = (tmp_path / "secrets/contact2-ntfy-url").read_text()
    assert re.fullmatch(r"https://ntfy\.example/floorwatch-[0-9a-f]{32}", topic) and topic in done.stdout
    assert not re.search(f"s3cr3t|{KEY}|{topic}", (tmp_path / "config.toml").read_text())
    assert not any(file.stat().st_mode & 0o07 for file in (tmp_path / "secrets").iterdir())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--node=flat",), "needs --node, --room"),
        ((*ROOM, "--device=other"), "twice for one room"),
        ((*ROOM, "--channel=left"), "channel"),
        ((*ROOM, "--ntfy=ntfy.example"), "after the --contact"),
        ((*ROOM, "--contact=Anna"), "contact[1]"),
        ((*ROOM, "--contact=Anna", "--ntfy=https://ntfy.example/falls"), "topic"),
        ((*ROOM, "--heartbeat=@nowhere"), "No such file"),
        ((*ROOM, "--tls"), "need --broker"),
        ((*ROOM, "--broker=b", "--username=u"), "no password"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_written(first_config, tmp_path, options, words):
    done = first_config(*options)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert words in done.stderr and "Traceback" not in done.stderr


def test_it_asks_whom_to_wake_and_asks_again_after_a_mistake(first_config, tmp_path, card):
    typed = [
        *(("this home", "a/b"), ("will not work", "flat"), ("room", "bed"), ("card", "floor"), ("another room", "y")),
        *(("room", "hall"), ("card", "floor"), ("channel", ""), ("another room", "")),
        *(("Wake someone", ""), ("name", "Anna"), ("Choose", ""), ("user key", KEY), ("token", KEY)),
        *(("else too", "y"), ("name", "Ben"), ("Choose", "2"), ("server", ""), ("token", ""), ("seconds", "60")),
        *(("else too", ""), ("each minute", "nonsense"), ("will not work", "http://127.0.0.1/beat")),
        *(("broker", ""), ("page", "y")),
    ]
    done = first_config(typed=typed)
    assert done.returncode == 0, done.stdout
    config = load_config(tmp_path / "config.toml")
    assert [(each.room, each.channel) for each in config.sensor] == [("bed", 1), ("hall", 2)]
    assert [(each.name, each.after_s) for each in config.contact] == [("Anna", 0), ("Ben", 60)]
    assert (bool(config.heartbeat), config.mqtt, config.web.host) == (True, None, "0.0.0.0")
    assert '"floor"' in done.stdout and "Ben must subscribe" in done.stdout
