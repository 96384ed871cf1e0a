"""From a sound at the card to a phone, and from its buttons back, with no broker."""

import json
import random
import subprocess
import sys
import time

import pytest

from tests.support import sounds
from tests.support.parts import FLOORWATCH, Box, wait_for
from tests.support.services import TOPIC, Pushover


@pytest.fixture
def box(tmp_path):
    yield (box := Box(tmp_path))
    box.kill()
    assert not box.log_file.exists() or "Traceback" not in box.log, box.log


def webhook(name, service, more=""):
    return f'[[contact]]\nname = "{name}"\nwebhook = "{service.url}/S3cretPath"\n{more}\n'


def alarms(box):
    return box.room()["state"]["alarms"]


def test_a_fall_calls_within_two_seconds_though_another_contact_hangs(box, card, new_service):
    hung, ben, carl = new_service(), new_service(), new_service()
    hung.fault = "hang"
    box.configure(more=webhook("Anna", hung) + webhook("Ben", ben) + webhook("Carl", carl, "after_s = 2")).listen()
    assert box.status()["protected"]
    impact_at = card.play(sounds.scene(2, falls=[0.6])) + 0.6
    (call,) = wait_for(lambda: ben.taken)
    print(f"the first call arrived {call['at'] - impact_at:.2f} s after the impact")
    assert call["at"] - impact_at <= 2
    assert (call["event"], call["contact"], call["node"], call["room"]) == ("raised", "Ben", "flat12", "bedroom")
    assert call["seq"] > 0
    assert wait_for(lambda: carl.taken)[0]["at"] - call["at"] >= 1.9
    box.run("take", call["id"][:4], "--by", "Ben")
    assert wait_for(lambda: carl.events("taken"))[0]["title"] == "Ben is on the way: flat12"
    story = [(action["action"], action["by"]) for action in box.events()[0]["actions"]]
    assert story == [("called", "Ben"), ("called", "Carl"), ("on the way", "Ben")]


def test_a_daemon_that_is_stopped_during_the_wait_calls_before_it_goes(box, card, new_service):
    program = "import floorwatch.outputs.speaker.speaker as s; s.play = lambda *_: None; import floorwatch.__main__"
    box.configure(more=webhook("Anna", anna := new_service()) + '[speaker]\ndevice = "any"\ncancel_s = 60')
    box.start(command=[sys.executable, "-c", program])
    wait_for(lambda: box.room()["hearing"])
    card.play(sounds.scene(3, falls=[1.6]))
    assert wait_for(lambda: alarms(box))[0]["cancel_until"] and not anna.taken
    box.stop()
    assert len(anna.events("raised")) == 1


def test_a_box_with_nobody_to_wake_says_so_and_its_heartbeat_stops(box, card, new_service):
    outside = new_service()
    box.configure(more=f'[heartbeat]\nurl = "{outside.url}/ping"\nevery_s = 1').listen()
    doctor = box.run("doctor")
    assert (doctor.returncode, "FAIL  contacts" in doctor.stdout, outside.gets) == (1, True, [])
    assert "NOT PROTECTED" in box.run("status").stdout
    assert box.run("test-heartbeat").returncode == 0
    outside.body = b"OK (not found)"
    assert "knows no such address" in box.run("test-heartbeat").stderr


def test_secrets_come_from_files_and_credentials_and_show_nowhere(box, pushover, new_service, tmp_path):
    refusing, sms = new_service(), new_service()
    refusing.fault = 403
    (credentials := tmp_path / "credentials").mkdir()
    (credentials / "token").write_text(Pushover.TOKEN)
    (tmp_path / "hook").write_bytes(f"\ufeff{refusing.url}/S3cretPath\r\n".encode())
    box.environment["CREDENTIALS_DIRECTORY"] = str(credentials)
    contacts = pushover.contact("Anna").replace(f'token = "{Pushover.TOKEN}"', 'token_file = "token"')
    contacts += pushover.contact("Ben", user="S3cretButWrong")
    contacts += '[[contact]]\nname = "Carl"\nwebhook_file = "hook"\n[[contact]]\nname = "Dora"\nwebhook_file = "lost"\n'
    contacts += f'[[contact]]\nname = "Emil"\napprise = "{sms.url.replace("http", "json")}/S3cretPath"\n'
    box.configure(more=contacts).start()
    box.run("call-for-help")
    wait_for(lambda: pushover.ringing() and sms.taken and "status 403" in box.log)
    assert sms.taken[0]["title"] == pushover.taken[0]["title"] == "HELP: flat12, bedroom"
    shown = box.run("doctor").stdout + box.run("status").stdout + json.dumps([box.status(), box.events()]) + box.log
    for words in ("contact Ben: Pushover refuses the user", "contact Carl: the webhook answers", "lost: No such file"):
        assert words in shown
    assert "S3cret" not in shown
    assert b"S3cret" not in (box.state / "events.db").read_bytes()


def test_pushover_rings_until_silenced_and_closes_on_a_second_step(box, pushover):
    box.configure(more=pushover.contact("Anna")).start().run("call-for-help")
    (call,) = wait_for(pushover.ringing)
    time.sleep(0.5)
    box.kill()
    call["acknowledged"] = 1
    box.start()
    (offer,) = wait_for(lambda: [m for m in pushover.taken if m["title"].startswith("Close")], 40)
    assert (offer["sound"], alarms(box)[0]["taken_by"], pushover.ringing()) == ("none", None, [])
    offer["acknowledged"] = 1
    wait_for(lambda: not alarms(box))
    box.run("reopen", box.events()[-1]["id"])
    wait_for(pushover.ringing)
    box.run("ack", "--all", alarms(box)[-1]["id"])
    wait_for(lambda: not pushover.ringing())


@pytest.mark.ntfy
def test_ntfy_buttons_answer_even_while_the_box_is_down_and_only_once(box, ntfy):
    box.configure(more=ntfy.start().contact("Anna") + ntfy.contact("Ben", TOPIC + "b")).start().run("call-for-help")
    (call,) = wait_for(ntfy.messages)
    assert (call["priority"], len(call["actions"])) == (5, 3)
    ntfy.http.post(call["actions"][0]["url"], content="a guess")
    ntfy.press(call, "On my way")
    wait_for(lambda: ntfy.messages(TOPIC + "b")[-1]["title"] == "Anna is on the way: flat12")
    box.kill()
    ntfy.press(call, "Resolved")
    box.start()
    wait_for(lambda: not alarms(box))
    box.run("reopen", box.events()[0]["id"])
    wait_for(lambda: "opened again" in ntfy.messages()[-1]["message"])
    ntfy.press(call, "False alarm")
    ntfy.press(ntfy.messages(TOPIC + "b")[-1], "On my way")
    assert wait_for(lambda: alarms(box)[0]["taken_by"]) == "Ben"


@pytest.mark.ntfy
def test_ntfy_with_access_rules_gets_a_test_answered_and_no_token_reaches_the_phone(box, ntfy):
    ntfy.start(f"auth-file: {ntfy.folder}/users.db\nauth-default-access: deny-all\n")

    def admin(command, *arguments):
        line = ["ntfy", command, "--config", ntfy.config, *arguments]
        done = subprocess.run(line, input="pw\npw\n", capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    admin("user", "add", "flat12")
    admin("access", "flat12", "anna*", "read-write")
    admin("access", "everyone", "anna-reply", "write-only")
    token = next(word for word in admin("token", "add", "flat12").split() if word.startswith("tk_"))
    box.configure(more=ntfy.contact("Anna", "anna", f', token = "{token}"')).start()
    command = [*FLOORWATCH, "test-contacts", "--loud", "--wait", "20", "--config", box.config]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as testing:
        (test,) = wait_for(lambda: ntfy.messages("anna", auth=("flat12", "pw")))
        assert test["priority"] == 5 and token not in json.dumps(test)
        ntfy.press(test, "I got it")
        assert testing.communicate(timeout=20)[0] == "Anna: delivered to ntfy\nAnna: answered\n"
    assert testing.returncode == 0


@pytest.mark.soak
def test_every_alarm_reaches_a_contact_and_none_calls_after_it_was_closed(box, card, new_service, count=200):
    """Both contacts fail at the alarm, in a random way, and the daemon is killed at a random moment."""
    rng, hook, pushover, closed_at, delays = random.Random(2), new_service(), new_service(Pushover), {}, []
    box.configure(more="[alarms]\nremind_s = 1\n" + webhook("Anna", hook) + pushover.contact("Ben", "after_s = 2"))
    box.listen()
    for _ in range(count // 4):
        hook.fault, pushover.fault = (rng.choice([None, "hang", 429, 500, 503]) for _ in range(2))
        card.play(sounds.scene(11.5, falls=[1.6, 4.4, 7.2, 10]))
        batch = {alarm["id"] for alarm in wait_for(lambda: len(alarms(box)) == 4 and alarms(box), 20)}
        time.sleep(rng.uniform(0.05, 0.5))
        if rng.random() < 0.5:
            box.kill()
            pushover.forgive()
            box.start()
        hook.fault = pushover.fault = None
        mended_at = time.monotonic()
        wait_for(lambda batch=batch: batch <= {call["id"] for call in hook.events("raised")}, 60)
        delays.append(time.monotonic() - mended_at)
        box.control.command("bedroom", "ack_all", id=alarms(box)[-1]["id"])
        closed_at |= dict.fromkeys(batch, time.monotonic())
        if rng.random() < 0.3:
            time.sleep(0.1)
            box.kill()
            pushover.forgive()
            box.start()
        wait_for(lambda: box.room()["hearing"])
    wait_for(lambda: not pushover.ringing(), 700)
    late = [call for call in hook.events("raised") if call["at"] > closed_at[call["id"]] + 0.1]
    assert (len(closed_at), late) == (count, [])
    print(f"{count} alarms; slowest call {max(delays):.1f} s after its service's return")
    assert not pushover.breaches
