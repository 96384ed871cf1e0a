"""The events topic, commands that wait for the box, and retained state that is lost or left behind."""

import json
import shutil
import signal
import sys
import time

import pytest
from paho.mqtt import client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from tests.support import sounds
from tests.support.parts import Box, wait_for

OLD_ACL = """
pattern readwrite floorwatch/%u/availability
pattern readwrite floorwatch/%u/probe
pattern write floorwatch/%u/activity
pattern write floorwatch/%u/+/alarm
pattern readwrite floorwatch/%u/+/state
pattern readwrite floorwatch/%u/+/health
pattern read floorwatch/%u/+/command
user responder
topic read floorwatch/#
topic write floorwatch/+/+/command
"""
LOGIN = 'username = "flat12"\npassword = "pw"\n'


def told(ear, *names):
    return [message.body for message in ear.on("/events") if not names or message.body["event"] in names]


def call_for_help(box, room="bedroom"):
    box.control.command(room, "help")
    return next(r for r in box.status()["rooms"] if r["state"]["room"] == room)["state"]["alarms"][-1]["id"]


def online(box):
    wait_for(lambda: box.status()["broker"])
    return box


def test_an_alarm_that_is_raised_and_answered_with_the_broker_down_reaches_it_after_a_crash(box, broker, subscribe):
    broker.kill()
    alarm = call_for_help(box.start())
    for command in (("take", alarm, "--by", "Anna"), ("label", alarm[:4], "false"), ("label", alarm, "undo")):
        assert box.run(*command).returncode == 0
    box.run("ack", alarm, "--note", "the cat")
    assert wait_for(lambda: box.events()[0]["note"]) == "the cat"
    box.kill()
    broker.start()
    ear = subscribe()
    box.start()
    wait_for(lambda: len(told(ear, "started")) == 2)
    story = [event["event"] for event in told(ear, "raised", "taken", "closed", "reopened")]
    assert story == ["raised", "taken", "closed", "reopened", "closed"]
    box.stop()
    box.start()
    wait_for(lambda: len(told(ear, "started")) == 3)
    assert [event["seq"] for event in told(ear)] == list(range(1, len(told(ear)) + 1))
    assert not ear.on("/alarm") and told(ear, "stopped")


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_commands_wait_for_a_box_that_is_away_and_only_those_that_name_an_alarm_are_obeyed(box, ear, version):
    alarm = call_for_help(online(box.configure(mqtt=f'version = "{version}"').start()))
    wait_for(box.events)
    box.kill()
    for _ in range(30):  # more than the broker sends at once
        ear.send(command="pause")
    ear.send(command="away", on=True)
    ear.send(command="ack", id=alarm, by="Anna")
    online(box.start())
    wait_for(lambda: told(ear, "closed"))
    assert [event["late"] for event in told(ear, "refused")] == [True] * 31
    assert (box.room()["state"]["window"], box.status()["activity"]["away"]) == (None, False)
    ear.send(command="pause", request="r1")
    assert wait_for(lambda: told(ear, "paused"))[0]["request"] == "r1"


def test_a_command_that_paho_cannot_decode_does_not_keep_the_box_from_the_broker(broker, ear, tmp_path, request):
    request.addfinalizer((box := Box(tmp_path / "box", broker)).kill)
    alarm = call_for_help(online(box.start()))
    sender, properties = (
        mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5),
        Properties(PacketTypes.PUBLISH),
    )
    properties.UserProperty = ("from", "\ufeffAnna")
    sender.connect("127.0.0.1", broker.port)
    sender.loop_start()
    request.addfinalizer(sender.loop_stop)
    command = json.dumps({"command": "ack", "id": alarm})
    sender.publish("floorwatch/flat12/bedroom/command", command, 1, properties=properties).wait_for_publish(5)
    wait_for(lambda: told(ear, "closed"), 30)

    # One that is retained comes again at every connection.
    sender.publish("floorwatch/flat12/bedroom/command", command, 1, True, properties).wait_for_publish(5)
    box.stop()
    ear.messages.clear()
    logged = len(box.log)
    box.start()
    wait_for(lambda: told(ear, "refused"), 30)
    call_for_help(online(box))
    assert wait_for(lambda: told(ear, "raised"))
    assert box.log[logged:].count("connected to the broker") <= 2


def test_last_weeks_backup_reopens_nothing_and_leaves_away_alone(box, ear, tmp_path):
    alarm = call_for_help(online(box.start()))
    box.stop()
    shutil.copy(box.state / "events.db", tmp_path / "backup")
    box.start().run("ack", alarm, "--by", "Anna")
    box.run("away", "on")
    box.stop()
    shutil.copy(tmp_path / "backup", box.state / "events.db")
    seq = wait_for(lambda: len(told(ear, "stopped")) == 2 and told(ear)[-1]["seq"])
    ear.messages.clear()
    box.start()
    assert wait_for(lambda: told(ear, "started"))[0]["seq"] > seq
    assert not ear.on("/alarm") and not any(message.body["alarms"] for message in ear.on("state"))
    assert box.status()["activity"]["away"]
    wait_for(lambda: box.events()[0]["cleared_by"] == "Anna")


def test_under_the_acl_of_0_1_0_the_new_topics_are_a_notice_and_events_wait(
    box, broker, card, subscribe, new_service, tmp_path
):
    (acl := tmp_path / "acl").write_text(OLD_ACL)
    settings, outside = broker.logins(flat12="pw", responder="pw") + f"acl_file {acl}", new_service()
    broker.restart(settings)
    ear = subscribe(login=("responder", "pw"))
    box.configure(mqtt=LOGIN, more=f'[heartbeat]\nurl = "{outside.url}"\nevery_s = 1').listen()
    wait_for(lambda: "broker_acl_partial" in ear.codes())
    alarm, calls = call_for_help(box), len(outside.gets)
    wait_for(lambda: ear.last("/alarm").get("id") == alarm and len(outside.gets) > calls + 1)
    assert box.status()["protected"]

    shutil.copy(sounds.REPO / "deploy/mosquitto/acl", acl)
    box.stop()
    broker.process.send_signal(signal.SIGHUP)
    assert "an alarm is open in bedroom" in box.run("wipe", "--yes").stderr
    box.start()
    assert wait_for(lambda: told(ear, "raised"))[0]["id"] == alarm
    box.stop()
    assert box.run("wipe", "--yes", "--open-alarms").returncode == 0  # though discovery is on, and denied
    wait_for(lambda: ear.last("state") == "")


def test_retained_state_that_is_lost_or_overwritten_is_repaired(box, ear, subscribe):
    alarm = call_for_help(online(box.start()))
    state = wait_for(lambda: ear.last("state").get("fall") and ear.last("state"))
    ear.client.publish("floorwatch/flat12/info", "", 1, retain=True)
    ear.client.publish("floorwatch/flat12/bedroom/state", json.dumps(state | {"alarms": []}), 1, retain=True)
    wait_for(lambda: not ear.last("state")["alarms"])
    wait_for(lambda: ear.last("state")["alarms"] and ear.last("info"))
    late = subscribe()
    assert wait_for(lambda: late.last("state"))["alarms"][0]["id"] == alarm


def test_a_renamed_node_takes_its_alarm_along_and_a_renamed_room_its_lessons(box, ear, subscribe, tmp_path):
    box.run("enroll", "fall", sounds.write(tmp_path / "drop.wav", sounds.scene(4, falls=[2])))
    alarm = call_for_help(online(box.start()))
    box.stop()
    box.config.write_text(box.config.read_text().replace("flat12", "flat13"))
    box.start()
    wait_for(lambda: ear.last("flat12/availability") == "")
    late = subscribe()
    assert wait_for(lambda: late.last("flat13/bedroom/state"))["alarms"][0]["id"] == alarm
    assert not [message.topic for message in late.messages if "flat12" in message.topic]
    late.send(node="flat13", command="ack", id=alarm)
    wait_for(lambda: not box.room()["state"]["alarms"])
    box.stop()
    box.configure(sensors=[("Mum's room", "floor", 1)]).start()
    wait_for(lambda: box.room()["enrolled"])


@pytest.mark.parametrize("count", [300, pytest.param(5300, marks=pytest.mark.soak)])
def test_a_storm_loses_no_record_and_keeps_the_newest_first(box, broker, subscribe, count):
    broker.restart("allow_anonymous true\nmax_packet_size 1048576\nmax_queued_messages 0")
    program = "import floorwatch.home.obey as obey; obey.SAME_CALL_S = 0; import floorwatch.__main__"
    online(box.start(command=[sys.executable, "-c", program]))
    ear = subscribe()
    for sent in range(1, count + 1):
        ear.send(command="help")
        if sent % 500 == 0:
            wait_for(lambda sent=sent: box.room()["state"]["open_count"] == sent, 60)
    state = wait_for(lambda: ear.last("state")["open_count"] == count and ear.last("state"), 60)
    assert [alarm["id"] for alarm in state["alarms"]] == [message.body["id"] for message in ear.on("/alarm")[:-101:-1]]
    box.stop()
    began = time.monotonic()
    ear.messages.clear()
    box.start()
    assert wait_for(lambda: ear.on("/alarm"))[0].body["id"] == state["alarms"][0]["id"]
    print(f"with {count} open alarms, the newest was out {time.monotonic() - began:.1f} s after a start")
    ear.send(command="ack_all", id=state["alarms"][0]["id"])
    wait_for(lambda: ear.last("state").get("status") == "clear", 30)
    box.stop()
    assert [event["outcome"] for event in box.events()] == ["resolved"] * count
    assert "closed the connection" not in box.log


def test_a_hangup_is_explained_and_a_deleted_history_is_noticed_and_begun_again(box):
    alarm = call_for_help(box.start())
    wait_for(box.events)
    box.process.send_signal(signal.SIGHUP)
    (box.state / "events.db").unlink()
    wait_for(lambda: "SIGHUP changes nothing" in box.log and "was deleted" in box.log)
    assert wait_for(box.events)[0]["id"] == alarm
