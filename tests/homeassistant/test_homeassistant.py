"""Discovery and the blueprint against a real Home Assistant. It waits on real timers, so it takes minutes."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import sounds
from tests.support.parts import free_port, wait_for

pytestmark = pytest.mark.homeassistant
FALL, TROUBLE = "binary_sensor.flat12_bedroom_fall", "binary_sensor.flat12_bedroom_sensor_trouble"


class HomeAssistant:
    def __init__(self, folder, broker):
        self.folder, self.broker, self.process = folder, broker, None
        blueprints = folder / "blueprints/automation"
        blueprints.mkdir(parents=True)
        (folder / "configuration.yaml").touch()
        shutil.copy(sounds.REPO / "deploy/homeassistant/floorwatch.yaml", blueprints)
        self.choose()

    def choose(self, **changes):
        chosen = {"falls": [FALL], "troubles": [TROUBLE, "binary_sensor.flat12_bedroom_inactivity"], "second_after": 1}
        chosen |= {"first": "notify.first", "second": "notify.second", "second_name": "Ben"} | changes
        automation = {"id": "falls", "use_blueprint": {"path": "floorwatch.yaml", "input": chosen}}
        (self.folder / "automation.json").write_text(json.dumps(automation))
        return self

    def tap(self, note, title):
        (action,) = (each["action"] for each in note["data"]["actions"] if each["title"] == title)
        self.ask(event="mobile_app_notification_action", data={"action": action})

    def start(self):
        python = sounds.REPO / os.environ.get("HA_PYTHON_BIN", ".venv-ha/bin/python")
        driver = Path(__file__).with_name("driver.py")
        with (self.folder / "log").open("a") as log:
            command = [python, driver, self.folder, str(self.broker.port), str(free_port())]
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.ask()
        return self

    def stop(self):
        self.process.communicate(timeout=60)

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def entity(self, entity):
        return self.ask()["states"].get(entity, {"state": None})

    def becomes(self, entity, state, seconds=20):
        wait_for(lambda: self.entity(entity)["state"] == state, seconds, f"{entity} to be {state}")

    def press(self, name):
        self.ask(service="button.press", data={"entity_id": f"button.flat12_bedroom_{name}"})

    def told(self, start, to="first"):
        return [note for note in self.ask()["told"] if note["title"].startswith(start) and note["to"] == to]


@pytest.fixture
def home(tmp_path, broker):
    home = HomeAssistant(tmp_path / "home", broker)
    yield home
    home.process.kill()
    # A removed room's emptied topics can reach its entities before they have gone.
    lines = (home.folder / "log").read_text().splitlines()
    assert not [
        line
        for line in lines
        if "rror" in line and not re.search("MQTT server|notify.renamed|'value_json' is undefined|Erroneous JSON", line)
    ]


def fall(card):
    card.play(sounds.scene(2, falls=[0.7]))


def test_entities_and_buttons(box, card, home):
    box.configure(sensors=[("bedroom", "floor", 1), ("Küche 1", "floor", 2)]).listen()
    home.start().becomes(TROUBLE, "off")
    home.becomes("binary_sensor.flat12_bedroom_inactivity", "off")
    assert home.entity(FALL)["device_class"] == "safety"
    assert home.entity("sensor.flat12_bedroom_last_movement")["state"] == "unknown"

    home.press("test")
    assert "push" not in wait_for(lambda: home.told("Test, not a fall"))[0]["data"]
    assert (home.entity(FALL)["state"], home.entity("event.flat12_bedroom_fall_event")["event_type"]) == ("off", "test")
    fall(card)
    home.becomes(FALL, "on")
    assert home.entity("event.flat12_bedroom_fall_event")["event_type"] == "fall"
    home.becomes("sensor.flat12_bedroom_heard_afterwards", "still")
    assert len(home.told("Test")) == 1
    home.press("on_my_way")
    home.becomes("sensor.flat12_bedroom_answered_by", "Home Assistant")
    home.ask(service="number.set_value", data={"entity_id": "number.flat12_bedroom_sensitivity", "value": 1})
    home.becomes("number.flat12_bedroom_sensitivity", "1")
    home.becomes("binary_sensor.flat12_bedroom_protected", "on")
    home.press("i_am_fine")
    wait_for(lambda: "too late to cancel" in box.log)
    home.press("false_alarm")
    home.becomes(FALL, "off")
    wait_for(lambda: box.events("--room", "bedroom")[0]["label"] == "false")
    home.press("acknowledge")
    home.becomes("sensor.flat12_bedroom_heard_afterwards", "no alarm")
    home.ask(service="switch.turn_on", data={"entity_id": "switch.flat12_bedroom_away"})
    home.becomes("switch.flat12_bedroom_away", "on")

    assert any("kuche" in entity for entity in home.ask()["states"])
    box.run("ack", box.room(1)["state"]["alarms"][0]["id"])
    box.stop()
    box.configure().listen()
    wait_for(lambda: not any("kuche" in entity for entity in home.ask()["states"]))
    noise = "sensor.flat12_bedroom_noise_level"
    wait_for(lambda: home.entity(noise)["state"].startswith("-"), 40)
    assert -90 < float(home.entity(noise)["state"]) < -50


def test_a_renamed_phone_stops_nobody_and_a_test_reaches_everyone_once(box, broker, home):
    box.start()
    home.choose(first="notify.renamed", second_after=0).start().becomes(FALL, "off")
    box.test_alarm()
    wait_for(lambda: home.told("Test", "second"))
    home.press("call_for_help")
    note = wait_for(lambda: home.told("HELP", "second"))[0]
    assert len(note["data"]["tag"].encode()) <= 64
    home.tap(note, "On my way")
    wait_for(lambda: home.told("Ben is on the way", "second"))
    home.stop()
    home.start().becomes(FALL, "on")
    time.sleep(6)  # for Home Assistant to say that it is online
    broker.restart()
    time.sleep(15)
    home.becomes(FALL, "on")
    assert not home.told("Test", "second") and not home.told("HELP", "second")
    home.tap(note, "False alarm")
    wait_for(lambda: home.told("False alarm", "second"))


def test_an_untold_alarm_notifies_after_every_restart_and_an_acknowledged_one_never(box, broker, card, home):
    box.listen()
    home.start().becomes(FALL, "off")
    home.stop()
    fall(card)
    wait_for(lambda: box.events())
    box.kill()
    broker.restart()  # and forgets everything
    home.start()
    box.start()
    note = wait_for(lambda: home.told("FALL: flat12, bedroom"), 30)[0]
    assert (note["data"]["push"]["sound"]["critical"], note["data"]["channel"]) == (1, "alarm_stream")

    box.kill()  # a dead box must not hide its alarm, or stop the reminders
    home.stop()
    home.start()
    wait_for(lambda: len(home.told("FALL")) >= 2 and home.told("FALL", "second"), 130)
    box.listen()
    home.tap(note, "Resolved")
    home.becomes(FALL, "off")
    wait_for(lambda: home.told("Resolved", "second"))

    home.stop()
    broker.restart()
    home.start().becomes(FALL, "off")
    time.sleep(61)
    assert not home.told("FALL")


def test_a_deaf_offline_or_silent_box_is_warned_of(box, card, home, subscribe):
    box.listen()
    home.start().becomes(TROUBLE, "off")
    card.silence()
    wait_for(lambda: any("no signal" in note["message"] for note in home.told("Check")), 50)
    box.kill()
    wait_for(lambda: any("offline" in note["message"] for note in home.told("Check")), 50)

    card.kill()
    card.start()
    box.listen()
    home.becomes(TROUBLE, "off")
    box.freeze()
    # Still `online` by the broker's word, so only the missed heartbeats tell.
    time.sleep(45)
    subscribe().client.publish("floorwatch/flat12/availability", "online", 1).wait_for_publish(5)
    home.becomes(TROUBLE, "off")
    home.becomes(TROUBLE, "unavailable", 60)
