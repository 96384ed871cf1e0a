"""An alarm lasts until a person acknowledges it, whatever the broker does."""

import csv
import json
import subprocess
import sys
import time

import jsonschema
import pytest

from tests.support.parts import Box, wait_for
from tests.support.sounds import REPO


def open_ids(ear, room="bedroom"):
    return [alarm["id"] for alarm in (ear.last(f"{room}/state") or {}).get("alarms", [])]


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_an_alarm_outlasts_broker_and_daemon_and_is_repeated_until_acknowledged(box, broker, subscribe, version):
    broker.kill()
    alarm_id = box.configure(mqtt=f'version = "{version}"', more="[alarms]\nremind_s = 1").start().test_alarm()
    (stored,) = wait_for(box.events)
    box.kill()
    box.start()
    broker.start()
    ear = subscribe()
    wait_for(lambda: len(ear.on("/alarm")) >= 2 and open_ids(ear) == [alarm_id], 5)
    assert {(m.body["id"], m.body["time"], m.body["repeat"]) for m in ear.on("/alarm")} == {
        (alarm_id, stored["time"], True)
    }

    ear.send(command="ack", id=alarm_id, by="=Nurse Kim")
    wait_for(lambda: ear.last("state")["status"] == "clear")
    (row,) = csv.DictReader(box.run("events", "--csv").stdout.splitlines())
    assert row["cleared_by"] == "'=Nurse Kim"
    box.kill()
    wait_for(lambda: ear.last("availability") == "offline")
    ear.messages.clear()
    box.start()
    wait_for(lambda: ear.last("state").get("status") == "clear")
    assert not ear.on("/alarm")


def test_only_a_live_ack_with_the_right_id_clears(box, ear):
    alarm_id = box.configure(sensors=[("bedroom", "floor", 1), ("hall", "floor", 2)]).start().test_alarm()
    wait_for(lambda: open_ids(ear))
    ack = {"command": "ack", "id": alarm_id}
    for words, sending in {
        "retained": {"retain": True, **ack},
        "id Field required": {"command": "ack"},
        "no open alarm in bedroom": {"command": "ack", "id": alarm_id[:3]},
        "no open alarm in hall": {"room": "hall", **ack},
        "no room is called": {"room": "cellar", **ack},
        "Invalid JSON": {"raw": b"\xff{"},
        "4096 bytes": {"raw": json.dumps(ack | {"by": "x" * 2_000_000})},
        "does not match": {"command": "listen", "kind": "enroll_normal"},
    }.items():
        ear.send(**sending)
        wait_for(lambda words=words: words in json.dumps(box.room()["health"]["notices"]), what=words)
    box.stop()
    box.start()  # and meets the retained ack again
    wait_for(lambda: "retained" in json.dumps(box.room()["health"]["notices"]))
    assert open_ids(ear) == [alarm_id]


def test_payloads_follow_the_published_schema(box, ear):
    box.start().test_alarm()
    schema = json.loads((REPO / "docs/schema.json").read_text())
    for leaf in ("alarm", "state", "health", "activity", "info", "events"):
        body = wait_for(lambda leaf=leaf: ear.last(f"/{leaf}"))
        jsonschema.validate(body, schema | {"$ref": f"#/$defs/{leaf.title().removesuffix('s')}"})


def test_a_refused_login_is_named_and_loses_nothing(box, broker, subscribe):
    broker.restart(broker.logins(flat12="other", nurse="n"))
    (box.config.parent / "mqtt-password").write_text("secret\n")
    box.environment["CREDENTIALS_DIRECTORY"] = str(box.config.parent)
    alarm_id = box.configure(mqtt='username = "flat12"').start().test_alarm()
    wait_for(lambda: "refused the login" in box.log)
    assert "FAIL  broker login" in box.run("doctor").stdout
    broker.restart(broker.logins(flat12="secret", nurse="n"))
    ear = subscribe(login=("nurse", "n"))
    wait_for(lambda: open_ids(ear) == [alarm_id], 5)
    assert "secret" not in box.log


def test_tls_is_verified(box, broker, subscribe, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    broker.restart(f"allow_anonymous true\ncertfile {certificate}\nkeyfile {key}")
    ear = subscribe(ca=certificate)
    box.configure(mqtt="tls = true").start()
    wait_for(lambda: "failed TLS" in box.log)
    assert "FAIL  broker TLS" in box.run("doctor").stdout
    box.stop()
    assert not ear.messages
    box.configure(mqtt='tls = true\nca_file = "certificate.pem"').start()
    wait_for(lambda: ear.last("availability") == "online")


def test_under_the_acl_only_responders_acknowledge(box, broker, subscribe):
    names = ("flat12", "flat13", "relative-of-flat12", "responder")
    broker.restart(broker.logins(**dict.fromkeys(names, "pw")) + f"acl_file {REPO}/deploy/mosquitto/acl")
    itself, neighbour, relative, responder = (subscribe(login=(name, "pw")) for name in names)
    alarm_id = box.configure(mqtt='username = "flat12"\npassword = "pw"\ndiscovery = false').start().test_alarm()
    wait_for(lambda: open_ids(relative) and open_ids(responder))
    for other in (itself, neighbour, relative):
        other.send(command="ack", id=alarm_id)
    assert "ok    broker round trip" in box.run("doctor").stdout
    assert open_ids(responder) == [alarm_id]
    assert not neighbour.messages
    assert box.status()["broker"]
    responder.send(command="ack", id=alarm_id)
    wait_for(lambda: not open_ids(relative))

    box.stop()
    assert box.run("wipe", "--yes").returncode == 0


def test_a_broker_that_refuses_only_alarms_stays_reported(box, broker, tmp_path):
    (tmp_path / "acl").write_text((REPO / "deploy/mosquitto/acl").read_text().replace("+/alarm", "nothing"))
    broker.restart(broker.logins(flat12="pw") + f"acl_file {tmp_path}/acl")
    box.configure(mqtt='username = "flat12"\npassword = "pw"\ndiscovery = false').start().test_alarm()
    wait_for(lambda: "refuses messages to floorwatch/flat12/bedroom/alarm" in box.log)
    time.sleep(2.5)
    assert not box.status()["broker"]


def test_a_second_box_under_one_node_is_reported(box, broker, ear, tmp_path, request):
    box.start()
    twin = Box(tmp_path / "twin", broker)
    request.addfinalizer(twin.kill)
    twin.start()
    wait_for(lambda: "another box" in box.log and "another box" in twin.log)
    twin.kill()
    time.sleep(1)
    assert ear.last("availability") == "online"


def test_a_removed_room_keeps_its_alarm_and_then_leaves_no_ghost(box, ear, subscribe):
    alarm_id = box.configure(sensors=[("bedroom", "floor", 1), ("hall", "floor", 2)]).start().test_alarm("hall")
    box.stop()
    box.configure().start()
    wait_for(lambda: "not_configured" in ear.codes("hall"))
    ear.send("hall", command="ack", id=alarm_id)
    wait_for(lambda: not open_ids(ear, "hall"))
    box.stop()
    box.start()
    wait_for(lambda: ear.last("hall/health") == "")
    late = subscribe()
    wait_for(lambda: late.on("config") and late.on("state"))
    assert not [message.topic for message in late.messages if "hall" in message.topic]


def test_wipe_leaves_nothing_on_the_box_or_the_broker(box, subscribe):
    box.start().test_alarm()
    assert "daemon is running" in box.run("wipe", "--yes").stderr
    box.stop()
    assert box.run("wipe", "--yes").returncode == 0
    late = subscribe()
    time.sleep(0.3)
    assert not late.messages
    assert not [path for path in box.state.iterdir() if path.is_file()]


def test_the_example_subscriber_misses_nothing_while_away(box, broker, ear):
    def visit(until):
        command = [sys.executable, REPO / "deploy/subscriber.py", "127.0.0.1", str(broker.port), "desk"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                return {process.stdout.readline().split()[-1] for _ in until}
            finally:
                process.kill()

    first = box.start().test_alarm()
    assert visit([first]) == {first}
    answered = box.test_alarm()
    box.run("ack", answered)
    assert visit([first, answered]) == {first, answered}
