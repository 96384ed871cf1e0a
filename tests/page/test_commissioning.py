"""What commissioning keeps and proves, with no browser."""

import copy

import pytest

from floorwatch.errors import FloorwatchError
from floorwatch.store.drops import Drops
from tests.support import sounds
from tests.support.parts import wait_for

DROP = sounds.scene(5, falls=[3])


def check(flat, place):
    flat.send("keep", proposal=flat.step("check", DROP, place=place), sounds=[0])


def told(flat):
    return [call.text for call in flat.calls if call.contact == "Anna" and "may be missed at" in call.text]


def is_covered(flat, place):
    return flat.room().coverage[place] in ("covered", "narrow")


def test_a_proposal_needs_a_clear_yes_and_takes_only_one(flat):
    walking_away = sounds.hiss(9) + sounds.walk(9, 1)
    proposal = flat.step("enroll_fall", walking_away)
    refusals = {"doubt": [0], "not among": [7], "the one sound": [0, 1], "no sound was chosen": []}
    for words, numbers in refusals.items():
        with pytest.raises(FloorwatchError, match=words):
            flat.send("keep", proposal=proposal, sounds=numbers)
    assert "footstep" in flat.app.commissioner.proposal("bedroom", proposal).sounds[0].doubts[0]
    flat.send("discard", proposal=proposal)
    assert not flat.app.lessons.all()

    proposal = flat.step("enroll_fall", DROP + walking_away[: len(DROP)] / 3)
    assert [alarm.why_test for alarm in flat.alarms()] == ["enroll_fall"]
    assert "Enrolled a fall" in flat.send("keep", proposal=proposal, sounds=[0])
    with pytest.raises(FloorwatchError, match="answered already"):
        flat.send("keep", proposal=proposal, sounds=[0])
    assert len(flat.app.lessons.all()) == 1
    assert not flat.alarms()


def test_a_drop_that_is_only_a_suspect_is_only_just_covered_though_the_installer_walks_on(new_flat, profile):
    flat = new_flat(sounds.never_sure(profile).model)
    drop_and_walk = sounds.scene(14, falls=[2]) + sounds.walk(14, 6)
    flat.send("keep", proposal=flat.step("check", drop_and_walk, place="Door"), sounds=[0])
    assert flat.room().coverage == {"Door": "narrow"}
    flat.send("sensitivity", step=1)
    wait_for(lambda: flat.room().coverage == {"Door": "narrow"})


def test_drops_are_scored_again_after_any_change_and_an_upgrade_that_loses_one_is_told_once(new_flat, model):
    def margin():
        wait_for(lambda: flat.room().coverage["Bedside"] != "unknown")
        return flat.room().commissioning.checks[0].margin

    flat = new_flat()
    check(flat, "Bedside")
    first = margin()
    flat.send("sensitivity", step=2)
    higher = margin()
    assert higher > first
    flat.send("keep", proposal=flat.step("enroll_fall", DROP), sounds=[0])
    assert margin() > higher
    flat.send("remove_lesson", id=flat.app.lessons.all()[0].id)
    assert margin() == pytest.approx(higher)
    assert not told(flat)
    flat.close()

    deaf = copy.copy(model)
    deaf.name, deaf.rule = "a worse model", model.rule.model_copy(update={"threshold": 2})
    flat = new_flat(deaf)
    assert "Bedside" in wait_for(lambda: told(flat))[0]
    assert flat.room().coverage == {"Bedside": "missed"}
    flat.close()

    flat = new_flat()
    wait_for(lambda: is_covered(flat, "Bedside"))
    assert not told(flat)


def test_a_gain_voids_the_checks_and_is_set_again_after_a_restart(new_flat):
    flat = new_flat()
    check(flat, "Bedside")
    flat.send("gain", "hall", percent=70)
    assert is_covered(flat, "Bedside")
    flat.send("gain", percent=40)
    assert flat.room().coverage == {"Bedside": "unknown"}
    wait_for(lambda: not Drops(flat.app.lessons).of_room("bedroom"))
    flat.send("test")
    flat.answer_test("Ben")
    assert flat.room().test_passed
    flat.close()

    flat = new_flat(contact=[])
    wait_for(lambda: [card.percent() for card in flat.cards.values()] == [40, 70])
    assert flat.room().coverage == {"Bedside": "unknown"}
    assert not flat.room().test_passed  # whoever answered is no longer a contact
