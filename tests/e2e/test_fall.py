"""Sound at a card, through PortAudio and Mosquitto, to a subscriber."""

import time
import uuid
from datetime import datetime

import numpy as np
import soundfile

from tests.support import sounds
from tests.support.parts import floorwatch, wait_for


def test_a_fall_is_one_alarm_within_a_second_and_a_half(box, card, ear):
    box.listen()
    assert ear.last("availability") == "online"
    wall, impact_at = time.time() + 3, card.play(sounds.scene(5, falls=[3], thuds=[1, 1.6, 2.2])) + 3
    (heard,) = wait_for(lambda: ear.on("/alarm"))
    alarm = heard.body
    assert heard.at - impact_at <= 1.5
    assert heard.topic == "floorwatch/flat12/bedroom/alarm"
    assert (alarm["schema"], alarm["node"], alarm["room"], alarm["test"], alarm["repeat"]) == (
        1,
        "flat12",
        "bedroom",
        False,
        False,
    )
    assert uuid.UUID(alarm["id"]).version == 4
    assert alarm["time"].endswith("Z")
    assert abs(datetime.fromisoformat(alarm["time"]).timestamp() - wall) < 0.5

    wait_for(lambda: ear.last("state")["alarms"] and ear.last("state")["alarms"][0]["after"] == "still")
    card.play(sounds.scene(5, thuds=[0.5, 1.12, 1.7, 2.36, 2.95, 3.6, 4.2]))
    wait_for(lambda: ear.last("state")["alarms"][0]["after"] == "footsteps")
    assert ear.last("state")["status"] == "alarm"
    assert len(ear.on("/alarm")) == 1
    assert wait_for(lambda: ear.last("activity")["last_movement"])

    card.play(sounds.scene(2, falls=[0.6]))
    wait_for(lambda: len({message.body["id"] for message in ear.on("/alarm")}) == 2)
    assert all(event["clip"] and event["nearest"] and event["weights"] for event in box.events())
    box.stop()
    wait_for(lambda: ear.last("availability") == "offline")


@sounds.needs_shared
def test_recorded_falls_alarm_and_recorded_daily_life_does_not(box, card, ear):
    box.listen()
    for path in sorted((sounds.SHARED / "corpus/original_rate").glob("*.wav")):
        sound, rate = soundfile.read(path, dtype="float32")
        ear.messages.clear()
        impact_at = card.play(sound, rate) + np.argmax(np.convolve(sound**2, np.ones(rate // 16), "same")) / rate
        time.sleep(4.2)
        delays = [round(message.at - impact_at, 2) for message in ear.on("/alarm")]
        print(path.name, delays)
        assert len(delays) == path.stem.endswith("-01")
        assert all(delay <= 1.5 for delay in delays)


def test_rooms_share_a_card_and_outlast_the_loss_of_another(box, new_card, ear):
    stereo, other = new_card("stereo", 2).start(), new_card("other").start()
    box.configure(sensors=[("hall", "stereo", 1), ("bath", "stereo", 2), ("bedroom", "other", 1)]).listen()
    fall = sounds.scene(2, falls=[0.6])
    stereo.play(fall, channel=2)
    other.play(fall)
    wait_for(lambda: len(ear.on("/alarm")) == 2)
    assert ear.last("bath/alarm")["incident"] == ear.last("bedroom/alarm")["incident"]
    other.kill()
    stereo.play(fall, channel=1)
    wait_for(lambda: ear.on("hall/alarm") and not ear.last("bedroom/health")["ok"])
    assert ear.last("hall/health")["ok"]


def test_a_pause_turns_falls_into_tests_and_ends_by_itself(box, card, ear):
    box.listen()
    assert box.run("pause", 0.05).returncode == 0
    card.play(sounds.scene(2, falls=[0.6]))
    wait_for(lambda: ear.last("state")["window"] and ear.on("/alarm"))
    assert ear.last("/alarm")["test"]
    assert not ear.last("state")["fall"]
    wait_for(lambda: ear.last("state")["window"] is None)
    card.play(sounds.scene(2, falls=[0.6]))
    wait_for(lambda: ear.last("state")["fall"])
    test, real = (message.body["id"] for message in ear.on("/alarm"))
    box.run("ack", test)
    assert [alarm["id"] for alarm in box.room()["state"]["alarms"]] == [real]


def test_live_enrolment_and_doctor_work_beside_the_daemon(box, card):
    assert "ok    card for bedroom" in box.run("doctor").stdout
    assert '"floor"' in floorwatch("devices", env=box.environment).stdout
    box.listen()
    card.play(sounds.scene(4, falls=[2]))
    assert "Enrolled a fall in bedroom" in box.run("enroll", "fall", "--seconds", 4).stdout
    wait_for(lambda: box.room()["enrolled"])
    assert all(alarm["test"] for alarm in box.room()["state"]["alarms"])
    doctor = box.run("doctor")
    assert doctor.returncode == 0
    for line in ("ok    level in bedroom", "ok    broker round trip", "nothing outside the flat is watching"):
        assert line in doctor.stdout
    assert "bedroom: clear, listening" in box.run("status").stdout  # keeping the drop closed its test


def test_replay_publishes_tests_and_leaves_the_daemon_alone(box, broker, ear, tmp_path):
    box.start()
    wait_for(lambda: ear.on("state"))
    file = sounds.write(tmp_path / "fall.wav", sounds.scene(4, falls=[2]))
    assert box.run("replay", file, "--mqtt", f"127.0.0.1:{broker.port}").returncode == 0
    assert wait_for(lambda: ear.last("flat12/bedroom/alarm"))["test"] is True
    assert [message.body for message in ear.on("availability")] == ["online"]
    assert ear.last("state")["status"] == "clear"
