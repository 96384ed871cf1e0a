"""From a fall to its closing, on the pure home."""

import pytest

from floorwatch.home import events
from tests.support.flat import DEAF, HEARING, Flat


@pytest.fixture
def flat():
    return Flat()


def story(flat, alarm_id):
    return [(event.event, event.by) for event in flat.all(events.AlarmChange) if event.id == alarm_id]


def test_raised_taken_closed_and_reopened(flat):
    alarm = flat.fall()
    assert (flat.state().alarms[0].model, flat.state().alarms[0].sure) == ("m1", True)
    assert not flat.send("take", id=alarm).obeyed  # only a named person can be on their way
    flat.send("take", id=alarm, by="Anna")
    assert flat.send("take", id=alarm, by="Ben").words == "Anna is already on the way"
    assert flat.state().alarms[0].taken_by == "Anna"
    flat.send("ack", id=alarm, by="Anna", note="she is fine")
    assert flat.last(events.Closed).note == "she is fine"
    assert "already resolved by Anna" in flat.send("ack", id=alarm, by="Ben").words
    flat.send("reopen", id=alarm, by="Ben")
    assert story(flat, alarm) == [("raised", None), ("taken", "Anna"), ("closed", "Anna"), ("reopened", "Ben")]
    assert (flat.state().fall, flat.state().alarms[0].taken_by) == (True, None)


def test_an_open_alarm_is_repeated_and_nothing_heard_closes_it(flat):
    alarm = flat.fall()
    flat.wait(11)
    assert flat.state().alarms[0].after == "still"
    flat.hear()
    flat.wait(1)
    assert flat.state().alarms[0].after == "sound"
    flat.walk()
    flat.wait(7 * 86400, step_s=600)
    assert (flat.open(), flat.state().alarms[0].after) == ([alarm], "footsteps")
    assert len(flat.all(events.Reminder)) == 7 * 144


def test_only_a_room_that_has_heard_all_along_is_still(flat):
    flat.fall()
    flat.wait(11)
    for report in (DEAF, HEARING):
        flat.sensor("bed", report)
        flat.wait(30)
        assert flat.state().alarms[0].after is None


@pytest.mark.parametrize("label", ["undo", "real"])
@pytest.mark.parametrize(("later_s", "reopens"), [(3500, True), (3700, False)])
def test_a_false_alarm_tap_can_be_taken_back_within_the_hour_and_across_a_restart(flat, label, later_s, reopens):
    alarm = flat.fall()
    flat.send("label", id=alarm[:4], label="false")
    assert not flat.open()
    flat.restart(off_s=later_s)
    assert flat.send("label", id=alarm[:6], label=label).obeyed
    assert flat.open() == [alarm] * reopens


def test_confirming_a_fall_that_has_been_dealt_with_wakes_nobody(flat):
    alarm = flat.fall()
    flat.send("ack", id=alarm)
    for label in ("real", "undo"):
        flat.send("label", id=alarm, label=label)
        assert not flat.open()


@pytest.mark.parametrize("window", [{"command": "pause"}, {"command": "listen", "kind": "check"}])
def test_a_fall_in_a_window_says_why_it_is_a_test_and_can_be_made_real(flat, window):
    flat.send(**window)
    flat.wait(5)
    alarm = flat.fall()
    assert flat.state().alarms[0].why_test == window.get("kind", "pause")
    flat.send("ack", id=alarm)
    flat.wait(3000, step_s=100)
    flat.send("label", id=alarm, label="real", by="Anna")
    flat.wait(86400, step_s=600)
    assert (flat.open(), flat.state().fall, flat.last(events.Raised).by) == ([alarm], True, "Anna")


def test_a_pressed_test_cannot_be_made_real_and_lapses(flat):
    flat.send("test")
    (test,) = flat.state().alarms
    flat.send("label", id=test.id, label="real")
    assert (test.why_test, flat.state().fall) == ("requested", False)
    flat.wait(3600, step_s=60)
    assert (flat.open(), flat.last(events.Closed).outcome) == ([], "lapsed")


def test_a_window_is_judged_by_the_time_of_the_impact(flat):
    flat.send("pause", minutes=1)
    flat.fall()  # just before it
    flat.wait(60.5)
    flat.fall()  # in its last second
    assert [event.test for event in flat.all(events.Raised)] == [False, True]


@pytest.mark.parametrize(
    "fields", [{"on": False}, {"minutes": True}, {"minutes": "0"}, {"minutes": 0}, {"minuts": 5}, {"minutes": None}]
)
def test_a_pause_that_is_not_fully_understood_is_refused(flat, fields):
    assert not flat.send("pause", by="Anna", request="r1", **fields).obeyed
    refused = flat.last(events.Refused)
    assert (refused.command, refused.by, refused.request, flat.state().window) == ("pause", "Anna", "r1", None)


def test_a_late_command_is_obeyed_only_if_it_names_an_alarm():
    flat = Flat(cancel_s=30)
    alarm = flat.fall()
    for command, fields in {"pause": {}, "away": {"on": True}, "cancel": {"id": alarm}, "test": {}}.items():
        assert not flat.send(command, late=True, **fields).obeyed
        assert flat.last(events.Refused).late
    assert flat.send("take", id=alarm, by="Anna", late=True).obeyed
    assert flat.send("ack", id=alarm, late=True).obeyed


def test_rooms_that_heard_one_fall_share_an_incident_and_its_answers(flat):
    bed, hall = flat.fall("bed"), flat.fall("hall")
    flat.wait(9)
    later = flat.fall("hall")
    flat.send("take", id=bed, by="Anna")
    assert [alarm.taken_by for alarm in flat.state("hall").alarms] == ["Anna", None]
    flat.send("label", id=bed, label="false", all_rooms=True)
    assert flat.open() == [later]
    flat.send("label", id=bed, label="undo")
    flat.send("ack", id=bed)
    assert flat.open() == [later, hall]


def test_a_storm_shows_the_newest_and_a_count_and_ack_all_spares_later_alarms(flat):
    alarms = [flat.fall() for _ in range(100)]
    assert [alarm.id for alarm in flat.state().alarms] == alarms
    alarms += [flat.fall() for _ in range(150)]
    assert ([alarm.id for alarm in flat.state().alarms], flat.state().open_count) == (alarms[:-101:-1], 250)
    assert [event.alarm.id for event in flat.wait(61) if isinstance(event, events.Reminder)] == alarms[:-101:-1]
    flat.send("ack_all", id=alarms[-3])
    assert (flat.open(), len(flat.all(events.Closed))) == (alarms[-2:], 248)


def test_a_suspect_is_raised_as_not_sure_or_dropped(flat):
    first, second = flat.hear(suspect=True), flat.hear("hall", suspect=True)
    flat.wait(44)
    assert not flat.open()
    flat.send("pause")  # it came after the impact
    flat.hear(offset_s=first, suspect=True, fall=True, ago_s=45)
    flat.hear("hall", offset_s=second, suspect=True, dropped=True, ago_s=45)
    flat.wait(60)
    (raised,) = flat.all(events.Raised)
    assert (raised.room, raised.sure, raised.test, flat.state().alarms[0].after) == ("bed", False, False, "still")


@pytest.mark.parametrize("fault", [lambda flat: flat.restart(), lambda flat: flat.wait(55)])
def test_a_suspect_that_the_detector_never_settles_is_raised_once(flat, fault):
    flat.hear(suspect=True)
    fault(flat)
    flat.restart()
    assert [alarm.sure for alarm in flat.state().alarms] == [False]


def test_only_the_wait_can_be_cancelled_and_a_suspects_wait_counts_towards_it():
    flat = Flat(cancel_s=30)
    flat.fall("bed")
    suspect = flat.hear("hall", suspect=True)
    flat.wait(20)
    assert flat.send("cancel", "hall").obeyed
    flat.wait(24)
    flat.hear("hall", offset_s=suspect, suspect=True, fall=True)  # the same fall
    assert [event.outcome for event in flat.all(events.Closed)] == ["cancelled"] * 2
    suspect = flat.hear(suspect=True)
    flat.wait(44)
    flat.hear(offset_s=suspect, suspect=True, fall=True)
    assert "too late" in flat.send("cancel").words


def test_help_is_real_even_in_a_pause_and_a_second_press_is_the_same_call():
    flat = Flat(cancel_s=30)
    flat.send("pause")
    flat.send("help")
    flat.send("help")
    (alarm,) = flat.state().alarms
    assert (alarm.cause, alarm.test, alarm.cancel_until) == ("help", False, None)
