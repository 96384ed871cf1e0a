"""Who is called when, on the pure home."""

import pytest

from floorwatch.home import events
from floorwatch.home.contacts.calls import Call, Hush, Probe, Result
from floorwatch.home.rules import ContactRule
from tests.support.flat import DEAF, HEARING, Flat

DOWN = Result("its server is down")


def ntfy(name, after_s=0):
    return ContactRule(name, after_s, "ntfy", "buttons", 60, 250)


def pushover(name, after_s=0):
    return ContactRule(name, after_s, "pushover", "receipt", 1500, 322)


def family(*contacts, **rules):
    return Flat(contacts=contacts or (ntfy("Anna"), ntfy("Ben", 180)), **{"broker": False} | rules)


def failing(*names, result=DOWN):
    return lambda request: result if request.contact in names else Result(receipt="r")


def counts(flat):
    return [len(flat.delivered(rule.name)) for rule in flat.rules.contacts]


def test_the_first_call_is_made_with_the_alarm_and_says_where_when_and_what_followed():
    flat = family()
    flat.fall("bed"), flat.fall("hall")
    (first,) = flat.delivered()
    assert (first.contact, first.urgency, first.title) == ("Anna", "siren", "FALL: flat12, bed")
    flat.wait(61)
    second = flat.delivered()[1]
    assert (second.title, second.buttons) == ("FALL: flat12, bed and hall", first.buttons)
    assert "1 min ago. Nothing has been heard since." in second.text
    flat.press(first, "resolve")
    assert not flat.open()


def test_later_contacts_are_called_after_their_time_across_a_restart():
    flat = family()
    flat.fall()
    flat.wait(100)
    flat.restart(off_s=10)
    flat.wait(68)
    assert counts(flat) == [3, 0]
    flat.wait(3)
    assert counts(flat) == [4, 1]


@pytest.mark.parametrize(("result", "within_s"), [(DOWN, 0), (None, 5)])
def test_a_later_contact_is_called_at_once_if_the_earlier_fail_or_hang(result, within_s):
    flat = family()
    flat.service = failing("Anna", result=result)
    flat.fall()
    flat.wait(within_s)
    assert counts(flat) == [0, 1]


def test_an_outage_is_outlasted_with_back_off_and_a_closed_alarm_never_calls():
    flat = family()
    flat.service = failing("Anna", "Ben")
    closed = flat.fall()
    flat.wait(5)
    flat.fall()
    flat.wait(3600)
    assert not flat.home.protection.protected
    assert len([call for call in flat.all(Call) if call.contact == "Anna"]) < 2 * 3600 / 29
    flat.send("ack", id=closed)
    flat.restart()
    flat.service = failing()
    flat.wait(30)
    assert {call.change.id for call in flat.delivered()} == set(flat.open())
    assert counts(flat) == [1, 1] and flat.home.protection.protected


def test_taking_quiets_the_phones_for_ten_minutes_and_the_others_are_told():
    flat = family(ntfy("Anna"), pushover("Ben"), ntfy("Carl", 300))
    flat.fall()
    flat.press(flat.delivered("Anna")[0], "take")
    assert [hush.contact for hush in flat.all(Hush)] == ["Ben"]
    assert flat.delivered("Ben", "update")[0].title == "Anna is on the way: flat12"
    flat.restart()
    flat.wait(590)
    assert counts(flat) == [1, 1, 0]
    flat.wait(10)
    assert counts(flat) == [2, 2, 1]
    assert "Anna was on the way" in flat.delivered()[-1].text
    flat.press(flat.delivered("Anna", "update")[0], "false_alarm")
    flat.wait(86400, step_s=60)
    assert (counts(flat), flat.last(events.Closed).outcome) == ([2, 2, 1], "false_alarm")
    assert flat.delivered("Carl", "update")[0].title == "False alarm: flat12"
    assert not flat.home.contacts.calling.callouts


def test_a_code_works_once_for_its_own_alarm_and_contact():
    flat = family(ntfy("Anna"), ntfy("Ben"))
    alarm = flat.fall()
    call = flat.delivered("Anna")[0]
    for contact, code in (("Ben", call.buttons["resolve"]), ("Anna", "guess"), ("Anna", ""), ("Anna", "é\ud800")):
        flat.told(flat.home.contact_answer(contact, code, flat.now))
    assert not flat.all(events.Closed)
    flat.press(call, "take")
    flat.wait(601)
    flat.press(call, "take")
    flat.press(call, "resolve")
    flat.send("reopen", id=alarm)
    later = flat.fall()
    for button in call.buttons:
        flat.press(call, button)
    assert (len(flat.all(events.Taken)), flat.open()) == (1, [alarm, later])
    assert "opened again" in flat.delivered("Anna")[-2].text


def test_silencing_is_no_answer_and_closing_takes_a_second_step():
    flat = family(pushover("Anna"), ntfy("Ben", 180))
    flat.fall()
    flat.press(flat.delivered()[0], "silence")
    flat.wait(181)
    _, offer = flat.delivered("Anna")
    assert (offer.urgency, len(flat.delivered("Ben")), flat.all(events.Taken)) == ("quiet", 1, [])
    flat.wait(420)
    assert flat.delivered("Anna")[2].urgency == "siren"
    flat.press(offer, "resolve")
    assert (flat.last(events.Closed).by, flat.last(Hush).for_good) == ("Anna", True)


def test_a_ringing_phone_is_hushed_even_if_the_box_dies_first():
    flat = family(pushover("Anna"))
    flat.service = lambda request: None
    flat.send("ack", id=flat.fall())
    assert not flat.all(Hush)  # it would overtake the call
    flat.service = failing()
    flat.restart()
    assert flat.all(Hush) and not flat.delivered()


def test_what_is_refused_is_not_repeated_soon():
    flat = family(pushover("Anna"))
    flat.service = failing("Anna", result=Result("wrong token", refused=True))
    flat.events.clear()
    flat.fall()
    flat.wait(590)
    assert len(flat.all(Call | Probe)) == 1


def test_news_that_is_refused_holds_back_the_same_news_of_other_alarms():
    flat = family(pushover("Anna"))
    last = [flat.fall() for _ in range(4)][-1]
    flat.service = lambda request: Result("no quota", refused=True) if isinstance(request, Call) else Result()
    flat.send("ack_all", id=last)
    flat.wait(60)
    assert (len([call for call in flat.all(Call) if call.purpose == "update"]), len(flat.all(Hush))) == (1, 4)


def test_the_wait_delays_only_the_phones_and_a_cancel_is_told_quietly():
    flat = family(speaker=True, cancel_s=30)
    flat.fall("bed"), flat.fall("hall")
    flat.wait(28)
    flat.hear(), flat.walk()
    assert flat.state().fall and not flat.delivered()
    flat.send("cancel")
    flat.wait(600)
    assert (flat.delivered(), [call.urgency for call in flat.delivered("Anna", "notice")]) == ([], ["quiet"])
    flat.fall()
    flat.wait(30)
    flat.press(flat.delivered()[0], "take")
    said = [(say.prompt, say.name) for say in flat.all(events.Say)]
    assert said == [("heard_wait", ""), ("cancelled", ""), ("heard_wait", ""), ("called", ""), ("coming", "Anna")]


def test_a_broken_speaker_help_or_a_restart_ends_the_wait():
    for end in (lambda f: f.told(f.home.speaker_report(f.now, works=False)), lambda f: f.send("help"), Flat.restart):
        flat = family(speaker=True, cancel_s=30)
        flat.fall()
        end(flat)
        assert any(call.title.startswith("FALL") for call in flat.delivered())


def test_the_speaker_does_not_say_that_help_was_called_when_it_was_not():
    flat = family(speaker=True)
    flat.service = failing("Anna", "Ben")
    flat.fall()
    flat.wait(120)
    assert [say.prompt for say in flat.all(events.Say)] == ["heard", "nobody"]


def test_a_test_goes_to_everyone_once_and_records_who_answered():
    flat = family()
    flat.send("test", loud=True)
    flat.wait(300)
    flat.restart()
    anna, ben = flat.delivered(purpose="test")
    flat.press(ben, "got_it")
    assert [bool(status.test_answered) for status in flat.home.contacts.statuses()] == [False, True]
    flat.press(anna, "got_it")
    assert (anna.urgency, flat.open(), len(flat.calls)) == ("siren", [], 2)


def notices(flat, contact="Anna"):
    return [(call.change.code, call.change.over, call.urgency) for call in flat.delivered(contact, "notice")]


def test_what_lasts_is_told_once_and_again_when_it_is_over_even_across_a_restart():
    flat = family(inactivity_hours=1)
    for report, seconds in ((DEAF, 10), (HEARING, 5), (DEAF, 3700)):
        flat.sensor("bed", report)
        flat.wait(seconds, step_s=5)
    flat.restart()
    flat.wait(60)
    flat.walk()
    assert notices(flat) == [
        ("deaf", False, "normal"),
        ("inactive", False, "siren"),
        ("deaf", True, "quiet"),
        ("inactive", True, "normal"),
    ]


def test_a_fall_in_a_pause_a_failing_contact_and_a_power_cut_are_told():
    flat = family()
    flat.service = failing("Ben")
    flat.send("pause", minutes=1)
    for _ in range(3):
        flat.wait(5)
        flat.fall()
    flat.wait(200)
    flat.service = failing()
    flat.wait(500)
    flat.restart(off_s=7200)
    assert [(code, over) for code, over, _ in notices(flat)] == [
        ("fall_in_pause", False),
        ("fall_in_pause", True),
        ("contact_failing", False),
        ("contact_failing", True),
        ("gap", False),
    ]
    assert not flat.delivered()


def test_a_weekly_check_is_silent_and_never_a_voice_call():
    flat = family(ntfy("Anna"), ContactRule("Ben", channel="apprise", can_be_quiet=False), inactivity_hours=0)
    flat.wait(15 * 86400, step_s=3600)
    assert (notices(flat), notices(flat, "Ben")) == ([("check", False, "silent")] * 2, [])


def test_nothing_spends_the_quota_that_a_new_alarm_needs():
    flat = family(ntfy("Anna"), ntfy("Ben"), ntfy("Carl"))
    flat.fall()  # and forgotten
    for _ in range(2 * 72):
        for report in (DEAF, HEARING):
            flat.sensor("hall", report)
            flat.wait(600, step_s=100)
        flat.send("test")
    times = [wall for wall, _ in flat.calls]
    assert max(sum(start <= wall < start + 86400 for wall in times) for start in times) <= 240
    repeats = [wall for wall, call in flat.calls if (call.contact, call.purpose) == ("Anna", "alarm")]
    assert max(later - earlier for earlier, later in zip(repeats, [*repeats[1:], flat.wall], strict=True)) < 3 * 3600
    new = flat.fall()
    assert [call.change.id for call in flat.delivered()[-3:]] == [new] * 3


def test_a_storm_makes_a_call_a_minute():
    flat = family(ntfy("Anna"))
    for _ in range(200):
        flat.fall()
        flat.wait(3)
    assert len(flat.delivered()) <= 5 + 10
    assert "Other alarms still open: 1" in flat.delivered()[-1].text
