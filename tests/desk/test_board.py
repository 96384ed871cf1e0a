"""What the desk makes of the real home's messages."""

import json

import pytest

from floorwatch.desk.answers import Answer, commands_for
from floorwatch.home import events
from floorwatch.home.commands import Refusal
from floorwatch.home.messages import Alarm
from tests.support.flat import DEAF
from tests.support.watched import Watched

NEW_KEYS = {"open_count", "closed", "sensitivity", "cause", "why_test", "sure", "taken_by", "taken_time", "notes"}


@pytest.fixture
def desk():
    desk = Watched()
    desk.publish()
    return desk


def old_release(value):
    """A payload as 0.1.0 sent it."""
    if isinstance(value, dict):
        return {key: old_release(each) for key, each in value.items() if key not in NEW_KEYS | {"info"}}
    return [old_release(each) for each in value] if isinstance(value, list) else value


def test_a_flat_that_is_well_is_only_its_name_and_its_heartbeat_is_no_news(desk):
    assert json.loads(desk.board.encoded()) == [{"node": "flat12"}]
    desk.box.wait(30)
    for topic, payload in desk.payloads().items():
        desk.send(topic, payload)
    assert not desk.board.refresh(desk.now)


def test_each_trouble_says_since_when_and_a_new_desk_agrees(desk):
    began = desk.box.wall
    desk.box.walk()
    desk.box.wait(100)
    desk.box.sensor("bed", DEAF)
    desk.box.wait(12 * 3600, step_s=3600)
    desk.box.send("pause", "hall", by="Cleaner", minutes=30)
    desk.box.wait(60)
    troubles = [(each.kind, each.room, each.since / 1000 - began) for each in desk.publish().troubles]
    assert troubles == [("inactive", None, -60), ("deaf", "bed", 100), ("paused", "hall", 43300)]
    assert Watched(desk.box).publish(retained=True) == desk.view
    assert not desk.view.protected


@pytest.mark.parametrize("will", ["offline", "online"])  # a daemon that hangs keeps its connection
def test_a_box_that_stops_is_offline_since_its_last_report(desk, will):
    last, spoke = desk.payloads() | {"availability": will}, desk.box.wall
    desk.box.wait(60)
    assert desk.publish(last, retained=True).protected == (will == "online")
    desk.box.wait(40)
    for each in (desk, Watched(desk.box)):
        assert [(t.kind, t.since) for t in each.publish(last, retained=True).troubles] == [("offline", 1000 * spoke)]


def test_a_listed_flat_is_missed_and_a_wiped_one_goes(desk):
    listed = Watched(expected={"flat12": "Mrs Okafor"})
    assert (listed.troubles, listed.view.about) == ([("offline", None)], "Mrs Okafor")
    listed.send("availability", "online")
    assert listed.troubles == [("unreadable", None)]  # not protected before it has said so
    for each in (desk, listed):
        each.publish(dict.fromkeys(each.payloads(), ""))
    assert (desk.view, desk.board.encoded(), listed.troubles) == (None, b"[]", [("offline", None)])


@pytest.mark.parametrize("ahead_s", [-30 * 86400, 3600])
def test_a_wrong_clock_changes_no_age_and_no_timer(ahead_s):
    desk = Watched(box_ahead_s=ahead_s)
    desk.box.fall(ago_s=40)
    desk.publish()
    call = desk.answer("take").call
    assert (call.since / 1000 - desk.now.wall, call.answered_until / 1000 - desk.now.wall) == (-40, 600)
    assert (desk.troubles, desk.view.protected) == ([("clock", None)], True)


def test_a_flat_has_one_card_and_answers_reach_all_that_it_stands_for(desk):
    first = desk.box.fall()
    desk.box.wait(60)
    desk.box.fall(), desk.box.fall("hall"), desk.box.send("test")
    call = desk.publish().call
    assert ([alarm["room"] for alarm in call.alarms], call.real, call.earlier) == (["bed", "hall"], 3, 1)
    assert call.since == 1000 * (desk.box.wall - 61)
    assert [note.text for note in desk.answer("take", note="lift is out").call.notes] == ["lift is out"]
    assert len(desk.box.all(events.Taken)) == 3
    assert [alarm["id"] for alarm in desk.answer("ack").call.alarms] == [first]
    desk.box.wait(1)
    assert desk.answer("label", label="false").call.alarms[0]["test"]
    assert [closed.outcome for closed in desk.view.closed] == ["false_alarm", "resolved"]
    desk.box.wait(3601, step_s=600)
    assert not desk.publish().closed


def test_a_storm_is_one_card_and_closing_it_can_be_taken_back(desk):
    for _ in range(150):
        desk.box.fall()
        desk.box.wait(3, step_s=3)
    assert (desk.publish().call.real, len(desk.board.encoded()) < 2000) == (150, True)
    assert (desk.answer("ack_all").call, len(desk.view.closed)) == (None, 1)
    assert desk.answer("reopen").call.real == 20  # as many as the state lists


def test_an_answer_that_the_box_has_not_confirmed_shows_as_such_on_every_desk(desk):
    alarm = desk.box.fall()
    desk.publish()
    desk.send("bed/command", {"command": "take", "id": alarm, "by": "Ben", "request": "r"})
    assert not desk.view.call.unconfirmed  # the box usually answers at once
    desk.box.wait(3)
    assert (desk.view.call.unconfirmed.by, desk.view.call.alarms[0]["taken_by"]) == ("Ben", "Ben")
    desk.send("events", {"event": "refused", "request": "r"})
    assert (desk.view.call.unconfirmed, desk.view.call.answered_until) == (None, None)
    for ignored in ({"command": "label", "label": "real"}, {"command": "take"}, {"command": "pause"}):
        desk.send("bed/command", ignored | {"id": alarm})
    desk.send("bed/command", {"command": "ack", "id": alarm}, retained=True)
    assert not desk.flat.unconfirmed


def test_a_box_on_the_first_release_is_watched_and_its_alarms_can_be_closed():
    desk = Watched()
    desk.box.fall(), desk.box.fall("hall"), desk.box.sensor("hall", DEAF), desk.box.send("pause")
    call = desk.publish(old_release(desk.payloads())).call
    assert (call.real, desk.troubles) == (2, [("deaf", "hall"), ("paused", "bed")])
    answer = Answer(node="flat12", command="ack", **call.newest)
    assert {room for room, _ in commands_for(desk.flat, answer)} == {"bed", "hall"}
    with pytest.raises(Refusal, match="older floorwatch"):
        commands_for(desk.flat, answer.model_copy(update={"command": "take"}))


def test_an_alarm_shows_before_its_state_and_a_replays_test_goes_by_itself(desk):
    stale = desk.payloads()
    desk.box.fall()
    alarm = json.loads(Alarm(**dict(desk.box.state().alarms[0]), repeat=False).payload())
    desk.send("bed/alarm", alarm)
    for number in range(10):
        desk.send("bed/alarm", alarm | {"id": f"test {number}", "test": True})
    assert desk.publish(stale, retained=True).call.real == 1
    desk.box.wait(200)  # the box has died, and never sent that state
    assert (desk.view.call.real, len(desk.flat.alarms())) == (1, 1)
    assert not desk.publish({"bed/health": desk.payloads()["bed/health"]}).call  # it lives, and does not know it


def test_an_alarm_that_overtakes_older_messages_stays_and_one_that_lags_reopens_nothing(desk):
    desk.box.send("ack", id=desk.box.fall())
    older = desk.payloads()
    desk.box.fall()
    alarm = json.loads(Alarm(**dict(desk.box.state().alarms[0]), repeat=False).payload())
    desk.send("bed/alarm", alarm, early=True)
    assert desk.publish(older).call.real == 1
    desk.box.send("ack", id=alarm["id"])
    assert not desk.publish().call
    desk.send("bed/alarm", alarm, early=True)
    assert not desk.view.call
