"""The desk's page, with boxes on real Mosquitto."""

import pytest
from playwright.sync_api import expect

from floorwatch.home import commands
from floorwatch.outputs.hub import now
from tests.support.flat import DEAF
from tests.support.fleet import PASSWORD, Estate
from tests.support.parts import wait_for

MARKUP = "<img src=x onerror=alert(1)>"
COUNT_TONES = """window.tones = window.begun = 0;
for (const [method, change] of [["start", 1], ["stop", -1]]) {
  const original = OscillatorNode.prototype[method];
  OscillatorNode.prototype[method] = function (...at) {
    [tones, begun] = [tones + change, begun + (change > 0)];
    original.apply(this, at);
  };
}"""


@pytest.fixture
def estate(tmp_path):
    with Estate(tmp_path, ["flat2", "flat10", "flat11"]) as estate:
        yield estate


def logged_in(new_phone, desk, **options):
    screen = new_phone(desk.url, name="", viewport={"width": 1440, "height": 900}, **options)
    screen.page.add_init_script(COUNT_TONES)
    screen.open().page.get_by_label("Your name").fill("anna")
    screen.page.get_by_label("Password").fill(PASSWORD)
    screen.tap("Log in")
    screen.sees("All flats")
    return screen


def sounds(screen, wanted=True):
    wait_for(lambda: bool(screen.page.evaluate("tones")) == wanted, what=f"the siren to be {wanted}")


def test_a_night_at_the_desk(estate, new_phone):
    fleet = estate.fleet
    screen = logged_in(new_phone, estate.desk(more=f'[flats]\nflat10 = "Mrs Okafor {MARKUP}"'))
    screen.sees("All 3 flats are protected.", screen.bar)
    fleet.obey("flat11", commands.Test())
    fleet.obey("flat11", commands.Pause(by=MARKUP))
    fleet.tell("flat2", lambda home: home.sensor_report("hall", DEAF, now()))
    screen.sees(f"By {MARKUP}. Until")
    screen.sees("1 cannot hear", screen.bar)
    assert screen.page.evaluate("begun") == 0
    fleet.tell("flat2", lambda home: home.inactivity.listened(13 * 3600) or home.tick(now()))
    screen.sees("1 with no movement", screen.bar)
    wait_for(lambda: screen.page.evaluate("[begun, tones]") == [2, 0], what="a chime of two notes")

    fleet.fall("flat10", ago_s=190)
    card = screen.card("Fall in flat10, bedroom")
    for words in ("3 minutes ago", f"Mrs Okafor {MARKUP}"):
        screen.sees(words, card)
    sounds(screen)
    assert "ALARM IN FLAT10" in screen.page.title()
    screen.tap("Silence for 2 minutes")
    sounds(screen, False)
    fleet.obey("flat2", commands.Help())
    sounds(screen)  # silence was for the other flat
    headings = ["Fall in flat10, bedroom", "Call for help in flat2, bedroom", "Test alarm in flat11, bedroom"]
    expect(screen.page.locator("article h2")).to_have_text(headings)
    screen.tap("On my way", screen.card(headings[1]))
    screen.sees("Anna is on the way")
    sounds(screen, False)

    card.get_by_role("textbox").fill(MARKUP)
    screen.tap("False alarm", card)
    closed = screen.card("Closed in the last hour")
    screen.sees(f"Anna: {MARKUP}", closed)
    screen.tap("Add a note", closed)
    screen.page.get_by_label("New note").fill("she had fallen after all")
    screen.tap("Save")
    screen.sees("Anna: she had fallen after all", closed)
    screen.page.get_by_label("Find a flat or a resident").fill("okafor")
    screen.follow("flat10: Protected")
    screen.sees("bedroom and hall", screen.card("flat10"))
    screen.passes_inspection()
    screen.tap("Reopen", closed)
    screen.sees("Nobody is on the way yet.", card)
    sounds(screen)


def test_a_desk_that_cannot_see_says_so_loudly_and_recovers(estate, new_phone):
    desk = estate.desk()
    screen = logged_in(new_phone, desk)
    estate.broker.kill()
    screen.sees("No contact with the flats", screen.bar)
    screen.sees("A fall would not show here")
    screen.never_sees("protected")
    sounds(screen)
    estate.fleet.stop("flat2")  # while no broker could note it
    estate.fleet.fall("flat10")
    estate.broker.start(estate.access)
    screen.sees("Fall in flat10")
    expect(screen.page.get_by_label("flat11: Protected")).to_be_visible()
    expect(screen.page.get_by_label("flat2: Offline")).to_be_visible()
    desk.kill()
    screen.sees("No contact with the desk", screen.bar)
    screen.sees("Fall in flat10")
