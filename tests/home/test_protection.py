"""Protected, ready, and long inactivity."""

from dataclasses import replace

from floorwatch.home import events, views
from floorwatch.home.commissioning import Calibration, Check
from floorwatch.notices import Finding
from tests.support.flat import DEAF, HEARING, Flat


def changes(flat):
    found = [(e.room, getattr(e, "reason", None)) for e in flat.all(events.Protected | events.Unprotected)]
    flat.events.clear()
    return found


def test_each_loss_of_protection_is_told_once_with_its_reason_and_so_is_its_return():
    flat = Flat()
    assert flat.home.protection.protected and changes(flat)
    for report, reason in (
        (DEAF, "deaf"),
        (replace(HEARING, calibration_lost=Finding(code="enrolment_damaged", message="")), "uncalibrated"),
    ):
        flat.sensor("bed", report)
        flat.wait(5)
        assert not views.info(flat.home).protected
        flat.sensor("bed", HEARING)
        assert changes(flat) == [("bed", reason), ("bed", None)]
    flat.send("pause", "hall", minutes=1)
    assert flat.home.protection.in_order and not flat.home.protection.protected
    flat.wait(61)
    assert changes(flat) == [("hall", "paused"), ("hall", None)]
    flat.told(flat.home.broker_report(flat.now, reachable=False))
    assert changes(flat) == [("bed", "unreachable"), ("hall", "unreachable")]


def test_a_box_with_nobody_to_wake_is_not_protected():
    assert [reason.code for reason in views.info(Flat(broker=False).home).reasons] == ["nobody_to_wake"]


def test_ready_needs_protection_a_drop_found_with_todays_settings_and_an_answer():
    flat = Flat(rooms=("bed",))
    today = replace(HEARING, calibration=Calibration(settings="m1 +0", enrolled=True))
    flat.sensor("bed", today)
    flat.home.rooms["bed"].commissioning.add(Check(place="rug", found=True, margin=0.2, settings="m1 +0"))
    assert not views.ready(flat.home)
    flat.send("test")
    flat.send("ack", id=flat.open()[0], by="Anna")
    assert views.ready(flat.home)
    for report in (DEAF, replace(today, calibration=Calibration(settings="m2 +0", enrolled=True))):
        flat.sensor("bed", report)
        assert not views.ready(flat.home)


def test_a_repeated_away_off_does_not_clear_inactivity():
    flat = Flat(inactivity_hours=1)
    for _ in range(7):
        flat.wait(600, step_s=60)
        assert flat.send("away", on=False).obeyed
    assert flat.home.inactivity.message().inactive
    flat.walk()
    assert [event.event for event in flat.all(events.InactivityChanged)] == ["inactive", "active"]


def test_away_ends_at_a_walk_but_not_at_the_walk_to_the_door():
    flat = Flat(inactivity_hours=1)
    flat.send("away", on=True)
    for _ in range(10):
        flat.wait(120, step_s=60)
        flat.walk()
    flat.wait(86400, step_s=600)
    assert (flat.home.inactivity.message().away, flat.home.inactivity.message().inactive) == (True, False)
    flat.walk()
    assert (flat.last(events.AwayChanged).event, flat.home.inactivity.message().away) == ("home", False)
