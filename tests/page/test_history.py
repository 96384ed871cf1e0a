"""The history and the settings."""

import re
import time

from playwright.sync_api import expect

from floorwatch.store import history
from floorwatch.store.database import StoreError
from tests.support.parts import wait_for


def add_near_misses(flat, count):
    with flat.app.writer.database.transaction(write=True) as db:
        for number in range(count):  # many are equally clear, which paging must not trip over
            history.add_near_miss(
                db, f"near-{number:04}", "hall", time.time(), 0.5, clarity=number // 7, note=f"{number}."
            )


def test_review_goes_past_one_page_and_a_double_tap_labels_one_event_in_place(flat, new_phone):
    add_near_misses(flat, 45)
    phone = new_phone(flat.url, patient=True).open("history?show=review")
    headings = phone.page.get_by_role("heading", level=2)
    expect(headings).to_have_count(20)
    phone.button("Not a fall").dblclick(delay=100)
    expect(headings.first).to_have_text("Not a fall in hall")
    phone.sees("Marked as no fall by Maria")
    for shown in (40, 45):
        phone.tap("Show more")
        expect(headings).to_have_count(shown)
    expect(headings).to_have_text(["Not a fall in hall", *["Near miss in hall"] * 44])
    expect(phone.page.get_by_text("Note: ")).to_have_text([f"Note: {number}." for number in range(45)])
    phone.never_sees("Show more")


def test_older_events_come_below_and_the_list_refreshes_and_recovers(flat, phone):
    add_near_misses(flat, 25)
    phone.page.route("**/api/events*", lambda route: route.abort(), times=2)
    phone.open("history?show=all").sees("The history cannot be read")
    flat.send("away", on=True)
    phone.button("Show older").scroll_into_view_if_needed()
    last = phone.page.get_by_text("Note: 5.")
    place = last.bounding_box()
    phone.tap("Show older")
    phone.sees("Note: 0.")
    assert last.bounding_box() == place
    flat.fall()
    expect(phone.page.get_by_role("article").first).to_contain_text("Fall in bedroom")
    expect(phone.page.get_by_role("article")).to_have_count(26)


def test_a_sound_is_played_labelled_and_deleted(flat, phone):
    flat.send("ack", id=flat.fall().id, by="Ben")
    phone.open("history").tap("Play")
    phone.sees("Sound played by Maria")
    phone.page.get_by_text("Add a note, or see why").press("Enter")
    expect(phone.page.get_by_role("img", name="Picture of the sound")).to_be_visible()
    phone.page.get_by_label("Note").fill("by the bed")
    phone.button("Real fall").press("Enter")
    phone.sees("Real fall in bedroom")
    phone.sees("by the bed")
    assert wait_for(lambda: flat.room().enrolled)
    assert not flat.alarms()
    phone.passes_inspection()
    phone.tap("Undo the mark")
    phone.sees("Undone: the mark is gone")
    assert wait_for(lambda: not flat.room().enrolled)
    phone.tap("Delete the sound")
    phone.tap("Delete")
    expect(phone.button("Play")).to_have_count(0)


def test_a_sensitivity_that_was_not_saved_does_not_look_saved(flat, phone, monkeypatch):
    def refuse(*_):
        raise StoreError(flat.app.lessons.database.path, OSError(28, "No space left on device"))

    card = phone.open("settings").card("Sensitivity in bedroom")
    chosen = card.get_by_role("button", pressed=True)
    card.get_by_role("button", name="Highest").click()
    expect(chosen).to_contain_text("Highest")
    wait_for(lambda: flat.room().sensitivity == 2)
    monkeypatch.setattr(flat.app.lessons, "set_sensitivity", refuse)
    card.get_by_role("button", name="Lowest").click()
    phone.sees(re.compile("^Not saved"))
    expect(chosen).to_contain_text("Highest")
    phone.passes_inspection()
