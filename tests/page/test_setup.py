"""The page as an installer meets it."""

import re

from playwright.sync_api import expect

from tests.page.browser import ENGINE
from tests.support import sounds

DROP = sounds.scene(5, falls=[3])


def listen(flat, phone, sound):
    phone.tap("Start")
    expect(phone.page.get_by_role("timer")).to_have_text(re.compile(r"\d:\d\d"))
    flat.hear_in_window(sound)
    phone.tap("Done")


def keep_the_drop(phone):
    phone.sees("Was this the drop?")
    expect(phone.button("Yes, keep it")).to_be_disabled()
    phone.tap("Play it")
    phone.tap("Yes, keep it")


def test_a_room_is_commissioned_from_its_gain_to_the_printed_sheet(flat, phone):
    phone.open("setup").sees("Not ready")
    phone.passes_inspection()
    phone.page.get_by_role("link", name="Set the level").first.click()
    phone.sees("The gain is good")
    phone.tap("Raise")
    phone.sees("Gain 60%")
    assert flat.cards["bedroom"].percent() == 60
    phone.tap("Lower")
    phone.sees("Gain 50%")
    phone.passes_inspection()

    phone.follow("Next")
    listen(flat, phone, sounds.scene(9, thuds=[1, 3.5], falls=[7]))
    phone.sees("It sounds like a fall")
    phone.sees("2 sounds ticked, 2 still to be played")  # the dummy, dropped too soon, is left out
    phone.passes_inspection()
    phone.tap("Play the ticked ones")
    phone.tap("Yes, keep them")
    phone.sees("The room has learned 2 new ordinary sounds")

    phone.follow("Next")
    phone.tap("Start")
    phone.sees("Let the dummy topple once")
    phone.passes_inspection()
    phone.page.reload()
    phone.open("setup?room=bedroom&step=check").sees("Teach it a drop")  # a step under way cannot be left
    expect(phone.page.get_by_role("link", name="Next")).to_have_count(0)
    flat.hear_in_window(DROP + sounds.scene(5, thuds=[1]))
    phone.tap("Done")
    phone.sees("Was this the drop?")
    phone.page.reload()
    phone.sees("Was this the drop?")
    phone.passes_inspection()
    assert not flat.room().enrolled
    keep_the_drop(phone)
    phone.sees("The room has learned the drop as a fall")
    phone.sees("1 fall")
    phone.passes_inspection()

    phone.follow("Next")
    phone.page.get_by_label("Place", exact=True).fill("Bedside")
    listen(flat, phone, sounds.hiss(1))
    phone.tap("I did drop it: Bedside is not covered")
    phone.sees("Bedside: not covered")
    phone.sees("Not all covered", phone.bar)
    phone.page.get_by_label("Next place").fill("bedside ")
    listen(flat, phone, DROP)
    keep_the_drop(phone)
    expect(phone.card("Places checked").get_by_role("listitem")).to_have_text(
        [re.compile("bedside: (only just )?covered")]
    )
    phone.passes_inspection()

    phone.follow("Next")
    phone.tap("Send a quiet test")
    phone.sees("Anna was sent one")
    flat.send("ack", id=flat.alarms()[-1].id, by="Maria", via="page")
    phone.sees("No contact or subscriber has answered")
    assert not flat.room().ready
    flat.calls.clear()
    phone.tap("Send a loud test")
    flat.answer_test("Anna")
    phone.sees("A test alarm was answered by Anna")
    phone.passes_inspection()

    phone.follow("Next")
    phone.sees("This room is ready")
    phone.passes_inspection()
    assert all(alarm.test for alarm in flat.alarms())

    phone.follow("The sheet for the flat")
    for words in ("bedroom: tested", "hall: not shown", "after 2 minutes", "kept for 7 days", "Pause 1 hour"):
        phone.sees(words)
    phone.passes_inspection()
    if ENGINE == "chromium":
        assert len(re.findall(rb"/Type /Page\b", phone.page.pdf(format="A4"))) == 1


def test_a_footstep_is_questioned_and_lessons_and_checks_can_be_removed(flat, phone):
    flat.send("keep", proposal=flat.step("check", sounds.hiss(1), place="Rug"), sounds=[])
    flat.step("enroll_fall", sounds.scene(3, thuds=[1]))
    phone.open("setup")
    keep_the_drop(phone)
    phone.sees("Was it really the drop?", phone.page.get_by_role("dialog"))
    phone.passes_inspection()
    phone.tap("Go back")
    assert not flat.room().enrolled
    phone.tap("Yes, keep it")
    phone.tap("It was the drop")
    with phone.page.expect_response("**/api/lessons/*/sound*") as played:
        phone.tap("Play")
    assert played.value.ok
    phone.tap("Remove")
    phone.tap("Remove", phone.page.get_by_role("dialog"))
    phone.sees("The lesson is removed")
    assert not flat.room().enrolled

    phone.follow("Skip")
    phone.tap("Delete Rug")
    phone.tap("Delete")
    phone.sees("The check is deleted")
    assert not flat.room().commissioning.checks
