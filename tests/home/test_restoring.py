"""A start, with a disk and a broker that may each be slow or out of date."""

import pytest

from floorwatch.home import events
from floorwatch.home.memory import Stored
from tests.support.flat import DEAF, Flat


def restore(flat, disk, broker, *, disk_first):
    flat.start()
    steps = [
        lambda: flat.home.restore_from_disk(disk, flat.now),
        lambda: flat.home.restore_from_broker(broker, flat.now),
    ]
    for step in steps if disk_first else steps[::-1]:
        flat.told(step())


def test_a_restart_keeps_what_was_heard_and_who_is_coming():
    flat = Flat()
    flat.send("take", id=flat.fall(), by="Anna")
    flat.wait(11)
    before = flat.state().alarms
    flat.restart()
    flat.sensor("bed", DEAF)  # as every card is for a moment
    flat.wait(3)
    assert flat.state().alarms == before
    assert before[0].after == "still"
    flat.restart(off_s=3600)
    flat.wait(1)
    assert flat.state().alarms[0].after is None


@pytest.mark.parametrize("disk_first", [True, False])
@pytest.mark.parametrize("stale", ["disk", "broker"])
def test_a_stale_copy_reopens_no_alarm_loses_none_and_leaves_away_alone(stale, disk_first):
    flat = Flat()
    answered, reopened = flat.fall(), flat.fall("hall")
    flat.send("ack", "hall", id=reopened)
    old = {"disk": flat.disk(), "broker": flat.broker()}
    flat.wait(5)
    flat.send("ack", id=answered, by="Anna")
    flat.send("reopen", "hall", id=reopened)
    flat.send("away", on=True)
    new, seq = flat.fall(), flat.home.journal.seq
    restore(flat, **{"disk": flat.disk(), "broker": flat.broker(), stale: old[stale]}, disk_first=disk_first)
    assert set(flat.open()) == {reopened, new}
    assert flat.home.alarms.closed[answered].closed.by == "Anna"
    assert flat.home.inactivity.message().away
    assert flat.last(events.Started).seq > seq


@pytest.mark.parametrize("disk_first", [True, False])
def test_a_storm_comes_back_in_its_order(disk_first):
    flat = Flat()
    alarms = [flat.fall() for _ in range(150)]
    restore(flat, flat.disk(), flat.broker(), disk_first=disk_first)
    assert flat.open() == alarms


def test_a_slow_disk_holds_up_no_alarm_and_overwrites_nothing():
    flat = Flat()
    old = flat.fall()
    flat.send("away", on=True)
    disk = flat.disk()
    flat.start()
    new = flat.fall("hall")
    flat.send("away", on=False)
    assert flat.send("ack", id=old) is None  # not refused: its alarm may be about to come back
    flat.told(flat.home.restore_from_disk(disk, flat.now))
    flat.wait(10)
    assert (flat.open(), flat.last(events.Answer).obeyed, flat.home.inactivity.message().away) == ([new], True, False)
    assert [event.seq for event in flat.all(events.Change)] == list(range(1, flat.home.journal.seq + 1))


def test_a_damaged_memory_costs_only_itself():
    flat = Flat()
    flat.send("away", on=True)
    flat.start(Stored([], flat.disk().memory | {"suspects": 7, "commissioning/bed": [], "last_run": "noon"}))
    assert flat.home.inactivity.message().away
