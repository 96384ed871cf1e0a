"""The page as a half-awake carer meets it."""

import re
import time

from playwright.sync_api import expect

from tests.support.parts import wait_for

FAMILY = "👩🏽‍👩‍👧 مريم می‌خواهد"
OSCILLATORS = """window.tones = 0;
for (const [method, change] of [["start", 1], ["stop", -1]]) {
  const original = OscillatorNode.prototype[method];
  OscillatorNode.prototype[method] = function () { tones += change; original.call(this); };
}"""


def test_an_alarm_is_taken_noted_resolved_and_undone_by_someone_who_is_asked_their_name_once(flat, new_phone):
    phone = new_phone(flat.url, name=None).open()
    phone.sees("Protected", phone.bar)
    phone.sees("Nobody will know if the box dies")
    phone.passes_inspection()
    flat.fall()
    phone.sees("Fall in bedroom")
    expect(phone.page).to_have_title(re.compile("1 FALL OPEN"))
    phone.passes_inspection()
    phone.page.get_by_label("Note").fill("<b>key under the mat</b>")
    phone.page.reload()
    phone.tap("On my way")
    phone.page.get_by_role("textbox", name="Your name").fill(FAMILY)
    phone.passes_inspection()
    phone.tap("Continue")
    phone.sees(f"{FAMILY} is on the way")
    phone.sees("<b>key under the mat</b>")
    phone.tap("Resolved")
    phone.sees(f"Resolved by {FAMILY}")
    assert not flat.alarms()
    phone.passes_inspection()
    phone.tap("Undo: reopen the alarm")
    phone.sees("Undone. The alarm is open again.")
    phone.tap("False alarm")
    phone.sees("Closed as a false alarm by")
    phone.tap("Undo: reopen the alarm")
    phone.sees("1 fall open", phone.bar)

    phone.follow("History")
    story = ["Heard", "Called Anna", f"{FAMILY} was on the way", "noted: <b>key", "Resolved by", "Reopened by"]
    expect(phone.page.locator(".story li")).to_contain_text(story)
    phone.sees("Mark taken back")
    assert not phone.page.locator("b").count()


def test_the_bar_counts_falls_on_every_screen_and_no_card_moves_when_another_closes(flat, phone):
    first = flat.fall()
    flat.fall("hall")  # at the same moment, so it is the same fall
    flat.fall()
    flat.fall()
    for screen in ("rooms", "history", "setup", "sheet", "settings", "now"):
        phone.open(screen).page.mouse.wheel(0, 2000)
        expect(phone.bar.get_by_text("3 falls open")).to_be_in_viewport()
    phone.sees("Fall in bedroom and hall")
    cards = phone.page.get_by_role("article")
    cards.nth(1).get_by_role("button", name="Resolved").scroll_into_view_if_needed()
    places = [card.evaluate("card => card.offsetTop") for card in cards.all()]
    phone.tap("Resolved", cards.nth(1))
    flat.send("ack", id=first.id, by="Ben", all_rooms=True)
    flat.fall()
    phone.sees("Resolved by Ben")
    expect(cards).to_have_count(4)
    assert [card.evaluate("card => card.offsetTop") for card in cards.all()[:3]] == places
    expect(phone.bar.get_by_text("2 falls open")).to_be_in_viewport()

    flat.fall()
    flat.fall()
    phone.tap("Resolve them all")
    phone.sees("Resolve all 4 alarms?", phone.page.get_by_role("dialog"))
    unseen = flat.fall()
    phone.tap("Resolve all")
    wait_for(lambda: [alarm.id for alarm in flat.alarms()] == [unseen.id])


def test_all_that_is_wrong_is_in_the_bar_which_keeps_its_height(new_flat, new_phone):
    flat = new_flat(contact=[], alarms={"inactivity_hours": 0.0002})
    phone = new_phone(flat.url, viewport={"width": 360, "height": 740}).open("history")
    phone.sees("Nobody to wake", phone.bar)
    height = phone.bar.bounding_box()["height"]
    flat.cards["hall"].unplug()
    flat.send("pause")
    for words in ("Nobody to wake", "Deaf: hall", "Paused: bedroom", "No movement"):
        expect(phone.bar.get_by_text(words)).to_be_in_viewport(ratio=1)
    assert phone.bar.bounding_box()["height"] == height
    flat.send("away", on=True)
    phone.sees("Away", phone.bar)
    phone.follow("Now")
    phone.sees("A fall in hall would not be heard")
    phone.passes_inspection()
    phone.follow("Rooms")
    phone.sees("Cannot hear", phone.card("hall"))
    phone.passes_inspection()


def test_a_fall_in_a_pause_is_no_test_and_can_be_made_real(flat, phone):
    flat.opened_just_now("pause")
    flat.fall()
    flat.send("test", "hall")
    phone.open().sees("1 fall in a pause", phone.bar)
    phone.sees("Nobody has been called", phone.card("Fall in bedroom during a pause"))
    phone.sees("This is only a test", phone.card("Test alarm in hall"))
    phone.passes_inspection()
    phone.tap("Someone fell: call for help")
    phone.sees("1 fall open", phone.bar)
    phone.never_sees("during a pause")
    wait_for(lambda: [call for call in flat.calls if call.urgency == "siren" and call.purpose == "alarm"])


def test_the_second_of_two_carers_sees_who_was_first(flat, phone):
    alarm = flat.fall()
    phone.open().sees("Nobody is on the way yet")
    firsts = iter([("take", {}), ("ack", {})])

    def ben_is_quicker(route):
        command, fields = next(firsts)
        flat.send(command, id=alarm.id, by="Ben", **fields)
        route.continue_()

    phone.page.route("**/api/command*", ben_is_quicker)
    phone.tap("On my way")
    phone.sees("Ben is already on the way.")
    phone.tap("Resolved")
    phone.sees("That alarm was already resolved by Ben.")


def test_the_resident_cancels_with_no_name_and_nobody_is_woken(new_flat, new_phone):
    flat = new_flat(speaker={"device": "any", "cancel_s": 120})
    phone = new_phone(flat.url, name=None).open()
    flat.fall()
    phone.sees(re.compile(r"Calling for help in 1\d\d s"))
    phone.passes_inspection()
    phone.tap("I am fine: do not call")
    phone.sees("The resident said that they are fine")
    assert not flat.alarms()
    assert not [call for call in flat.calls if call.urgency == "siren"]

    flat.fall()
    expect(phone.button("I am fine: do not call")).to_be_enabled()
    place = phone.button("On my way").bounding_box()
    flat.send("help")
    phone.sees("Too late")
    assert phone.button("On my way").bounding_box() == place


def test_the_page_sounds_once_allowed_until_someone_is_on_the_way(flat, phone):
    phone.page.add_init_script(OSCILLATORS)
    alarm = flat.fall()
    phone.open().sees("Fall in bedroom")
    assert phone.page.evaluate("tones") == 0
    phone.tap("Sound off")
    phone.sees("Sound on", phone.bar)
    phone.page.wait_for_timeout(600)  # for the sample
    wait_for(lambda: phone.page.evaluate("tones") == 2)
    flat.send("take", id=alarm.id, by="Ben")
    wait_for(lambda: phone.page.evaluate("tones") == 0)


def test_a_double_tap_is_one_tap_and_an_arriving_fall_moves_no_button(flat, new_phone):
    def double_tap(name):
        """The second tap comes just after the first has had its effect."""
        expect(button := phone.button(name)).to_be_enabled()
        button.evaluate("""button => new Promise((done) => {
            const { x, y, width, height } = button.getBoundingClientRect();
            const tap = () => document.elementFromPoint(x + width / 2, y + height / 2).click();
            const words = button.textContent;
            const changed = () => !button.isConnected || button.textContent !== words;
            const watch = new MutationObserver(() => changed() && done(watch.disconnect(), tap()));
            watch.observe(document.body, { subtree: true, childList: true, characterData: true });
            tap();
            tap();
        })""")

    flat.send("pause")
    phone = new_phone(flat.url, patient=True).open("rooms")
    double_tap("Resume")
    expect(phone.button("Pause 1 hour")).to_be_enabled()
    assert not flat.room().state.window

    places = [button.bounding_box() for button in phone.page.get_by_role("button").all()]
    flat.fall("hall")
    phone.sees("An alarm is open here")
    assert [button.bounding_box() for button in phone.page.get_by_role("button").all()] == places

    phone.open("setup?room=hall&step=enroll_fall")
    double_tap("Start")
    expect(phone.button("Done")).to_be_enabled()
    assert flat.room(1).progress.phase == "listening"


def test_a_quiet_page_asks_rarely_and_still_shows_a_fall_at_once(flat, phone):
    asked = []
    phone.open().sees("Protected", phone.bar)
    phone.page.on("request", lambda request: asked.append(request.url))
    phone.page.wait_for_timeout(1500)
    assert len(asked) <= 3
    flat.fall()
    began = time.monotonic()
    phone.sees("Fall in bedroom")
    assert time.monotonic() - began < 3  # it did not wait for the held request to run out
