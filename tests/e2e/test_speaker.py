"""The speaker plays into the very card that the box listens to."""

import time

from tests.support import sounds
from tests.support.parts import wait_for


def with_speaker(box, card, hook, device, more=""):
    with (box.config.parent / ".asoundrc").open("a") as asoundrc:
        server = card.environment["PULSE_SERVER"]
        asoundrc.write(
            f'pcm.mouth {{ type pulse server "{server}" device {card.name} hint {{ show on description "m" }} }}\n'
        )
    contact = f'[[contact]]\nname = "Anna"\nwebhook = "{hook.url}"\n'
    return box.configure(more=f'{contact}[speaker]\ndevice = "{device}"\ncancel_s = 30\n{more}').listen()


def test_the_box_speaks_waits_and_does_not_take_its_own_voice_for_anything(box, card, ear, new_service, tmp_path):
    (tmp_path / "voice").mkdir()
    sounds.write(tmp_path / "voice/Heard_wait.wav", sounds.scene(3, falls=[2]))  # the worst that a family could record
    with_speaker(box, card, hook := new_service(), "mouth", 'prompts = "voice"')
    card.play(sounds.scene(2, falls=[0.6]))
    assert wait_for(lambda: ear.last("/alarm"))["cancel_until"]
    time.sleep(2)
    wait_for(lambda: box.room()["meter"]["level_db"] > -30, what="the prompt")
    wait_for(lambda: ear.last("state")["alarms"][0]["after"], 20)
    assert [alarm["after"] for alarm in ear.last("state")["alarms"]] == ["still"]
    ear.send(command="cancel", by="the wall button")
    (told,) = wait_for(lambda: hook.taken)
    assert (told["code"], told["urgency"], box.events()[0]["outcome"]) == ("cancelled", "quiet", "cancelled")
    assert "speaker" not in ear.codes()


def test_a_speaker_that_hangs_ends_the_wait(box, card, new_card, new_service):
    other = new_card("other").start(noise=False)
    with_speaker(box, other, hook := new_service(), "mouth")
    other.freeze()
    card.play(sounds.scene(2, falls=[0.6]))
    wait_for(lambda: hook.events("raised"), 15)
    assert "the speaker does not work" in box.log


def test_a_broken_speaker_means_calling_at_once(box, card, ear, new_service):
    with_speaker(box, card, hook := new_service(), "absent")
    wait_for(lambda: "speaker" in ear.codes())
    card.play(sounds.scene(2, falls=[0.6]))
    wait_for(lambda: hook.events("raised"), 3)
    assert 'no output matches "absent"' in box.log
