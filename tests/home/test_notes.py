"""Notes travel with an alarm's retained state, so that every screen shows the same ones."""

from floorwatch.home import events
from floorwatch.store import history, memory
from tests.support.flat import Flat


def texts(alarm):
    return [(note.by, note.text) for note in alarm.notes]


def test_notes_gather_on_an_alarm_whether_it_is_open_or_closed():
    flat = Flat()
    alarm = flat.fall()
    flat.send("take", id=alarm, by="Anna", note="lift is out")
    assert flat.send("note", id=alarm, by="Ben", note="rang her son", request="r1", late=True).obeyed
    assert (flat.last(events.Noted).note, flat.last(events.Noted).request) == ("rang her son", "r1")
    assert texts(flat.state().alarms[0]) == [("Anna", "lift is out"), ("Ben", "rang her son")]
    flat.send("ack", id=alarm, by="Anna", note="not hurt")
    flat.send("note", id=alarm, by="Anna", note="back in bed")
    assert [text for _, text in texts(flat.state().closed[0])][2:] == ["not hurt", "back in bed"]
    flat.send("reopen", id=alarm)
    assert len(flat.state().alarms[0].notes) == 4


def test_only_the_latest_five_are_listed_and_an_empty_one_is_refused():
    flat = Flat()
    alarm = flat.fall()
    for number in range(7):
        flat.send("note", id=alarm, note=str(number))
    assert not flat.send("note", id=alarm, note=" ").obeyed
    assert not flat.send("note", id="unknown", note="x").obeyed
    assert [text for _, text in texts(flat.state().alarms[0])] == list("23456")


def test_notes_come_back_from_the_disk(tmp_path):
    flat = Flat()
    first, second = flat.fall(), flat.fall()
    flat.send("ack", id=first, by="Anna", note="not hurt")
    flat.send("note", id=second, by="Ben", note="rang her son")
    with history.open_history(tmp_path).transaction(write=True) as db:
        for each in flat.disk().alarms:
            history.save_alarm(db, each.alarm, each.closed)
        flat.start(memory.load(db, "flat12"))
    assert texts(flat.state().closed[0]) == [("Anna", "not hurt")]
    assert texts(flat.state().alarms[0]) == [("Ben", "rang her son")]
