"""Alarms under random failures. Some come from sound at the card; most, to save time, are test alarms."""

import random
import time

import pytest

from tests.support import sounds
from tests.support.parts import Subscriber, wait_for


@pytest.mark.parametrize("alarms", [12, pytest.param(200, marks=pytest.mark.soak)])
def test_no_alarm_is_lost_or_doubled(box, broker, card, alarms):
    rng, raised, delays, seen = random.Random(1), [], [], set()
    faults = ["kill broker", "kill daemon", "kill both", "freeze broker", "refuse login"]
    box.listen()
    for number in range(alarms // 2):
        fault = faults[number] if number < len(faults) else rng.choice(faults)
        if fault == "freeze broker":
            broker.freeze()
        elif fault == "refuse login":
            broker.restart("allow_anonymous false")
        elif fault != "kill daemon":
            broker.kill()

        wait_for(lambda: box.room()["health"]["ok"])
        card.play(sounds.scene(1.6, falls=[0.6]))
        batch = {
            box.test_alarm(),
            wait_for(lambda: box.room()["state"]["fall"] and box.room()["state"]["alarms"][0]["id"]),
        }
        raised += batch
        time.sleep(rng.uniform(0.02, 1))
        if fault in ("kill daemon", "kill both"):
            box.kill()
            box.start()
        time.sleep(rng.uniform(0, 1))
        if fault == "freeze broker":
            broker.thaw()
        elif fault != "kill daemon":
            broker.restart()

        back_at, ear = time.monotonic(), Subscriber(broker.port)  # the subscriber comes back last

        def known(ear=ear):
            latched = {alarm["id"] for message in ear.on("state") for alarm in message.body["alarms"]}
            return latched | {message.body["id"] for message in ear.on("/alarm")}

        wait_for(lambda batch=batch: batch <= known(), 5, f"the alarms after: {fault}")
        delays.append(time.monotonic() - back_at)
        assert known() <= set(raised)
        seen |= known()
        for alarm_id in batch:
            ear.send(command="ack", id=alarm_id)
        wait_for(lambda: box.room()["state"]["status"] == "clear")
        ear.close()
        time.sleep(0.5)
    assert sorted(event["id"] for event in box.events() if event["kind"] == "alarm") == sorted(raised) == sorted(seen)
    print(f"{len(raised)} alarms: none lost or doubled; slowest delivery {max(delays):.1f} s after the broker's return")
