"""The box's prompts, heard through made-up rooms. The falls are synthetic, so this tests the plumbing only."""

import numpy as np
import pytest

from floorwatch import synthesis
from floorwatch.audio.listener import RoomListener
from floorwatch.outputs.speaker import player, prompts
from tests.support import sounds

RATE = sounds.RATE


def through_a_room(sound, seed):
    """An echo of up to 0.7 s, and a sensor that favours the bass."""
    rng, times_s = np.random.default_rng(seed), np.arange(RATE) / RATE
    echo = rng.standard_normal(RATE) * np.exp(-6.9 * times_s / rng.uniform(0.15, 0.7))
    echo[0] = np.linalg.norm(echo) * rng.uniform(0.7, 2)
    heard = np.convolve(np.convolve(sound, echo), np.hanning(rng.integers(3, 20)))
    return (heard * np.abs(sound).max() / np.abs(heard).max()).astype(np.float32)


def verdicts(profile, played, seed, *, gain, fall_at_s=None):
    found, scene = [], sounds.scene(12, falls=[fall_at_s] if fall_at_s else [])
    synthesis.add(scene, gain * through_a_room(played, seed), round(2.2 * RATE))
    listener = RoomListener("bed", profile, lambda room, verdict, at: found.append(verdict))
    listener.own_sound.add(played, 2.0)
    listener.start(RATE)
    listener.hear(scene, 12.0)
    return found


@pytest.mark.parametrize("prompt", prompts.WORDS)
def test_a_prompt_is_no_sound_at_all_and_a_fall_during_it_is_heard(profile, prompt):
    played = player.read(prompts.SHIPPED / f"{prompt}.ogg", RATE)
    for seed in range(3):
        assert not verdicts(profile, played, seed, gain=0.8)
        assert any(v.fall or v.suspect for v in verdicts(profile, played, seed, gain=0.06, fall_at_s=2.6 + seed / 2))


def test_a_recording_with_a_thump_in_it_raises_no_alarm(profile):
    for seed in range(5):
        assert not verdicts(profile, sounds.fall(), seed, gain=1)
