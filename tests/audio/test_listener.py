import numpy as np
import pytest

from floorwatch.audio.listener import RoomListener
from tests.support import sounds

RATE = sounds.RATE


def listening(profile):
    heard = []
    listener = RoomListener("bed", profile, lambda room, verdict, at: heard.append((verdict, at)))
    listener.start(RATE)
    return listener, heard


def feed(listener, sound, start_s=0):
    for second, block in enumerate(sound.reshape(-1, RATE), start_s + 1):
        listener.hear(block, second)
        listener.tick(second)
    return [problem.code for problem in listener.problems(second)]


def test_an_empty_block_is_nothing(profile):
    listener, heard = listening(profile)
    listener.hear(np.zeros(0, np.float32), 0)
    assert (feed(listener, sounds.scene(4, falls=[2])), heard[0][0].fall) == ([], True)


def test_sound_on_both_sides_of_a_loss_is_not_joined(profile):
    listener, heard = listening(profile)
    listener.hear(sounds.scene(3, falls=[2.4]), 3)
    listener.hear(sounds.scene(4, falls=[2]), 17, after_loss=True)
    assert [at for verdict, at in heard if verdict.fall] == pytest.approx([2.4, 15], abs=0.2)


def test_a_waiting_suspect_is_raised_when_the_room_goes_deaf(profile):
    listener, heard = listening(sounds.never_sure(profile))
    feed(listener, sounds.scene(5, falls=[2]))
    assert heard[0][0].waiting and not any(verdict.fall for verdict, _ in heard)
    assert feed(listener, np.zeros(10 * RATE, np.float32), 5) == ["dead_sensor"]
    assert heard[-1][0].fall


@pytest.mark.parametrize("mains_hz", [50, 60])
@pytest.mark.parametrize("hum_level", [0.003, 0.1])
def test_a_cut_cable_is_a_problem_within_a_minute_and_hum_over_a_room_is_none(profile, mains_hz, hum_level):
    times_s = np.arange(55 * RATE) / RATE
    hum = hum_level * sum(np.sin(2 * np.pi * (mains_hz + 0.03) * n * times_s) / n for n in (1, 2, 3, 5))
    cut, live = ((hum + sounds.hiss(55, level)).astype(np.float32) for level in (2e-5, 7e-4))
    assert feed(listening(profile)[0], cut) == ["dead_sensor"]
    listener, _ = listening(profile)
    assert feed(listener, live) == []
    assert feed(listener, (hum + sounds.hiss(55, 1.5e-4)).astype(np.float32), 55) == ["dead_sensor"]
