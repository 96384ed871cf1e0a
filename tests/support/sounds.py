"""Synthetic sounds for testing plumbing. They say nothing about accuracy."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from floorwatch import demo, synthesis
from floorwatch.detect.detector import Detector

REPO = Path(__file__).parents[2]
SHARED = REPO.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs the shared recordings")
RATE = 8000


def hiss(seconds, level=0.0007, seed=0, rate=RATE):
    return level * np.random.default_rng(seed).standard_normal(round(seconds * rate), np.float32)


def hum(seconds, hz=50, harmonics=1, level=0.15):
    turns = 2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE
    wave = sum(np.sin(order * turns + order**2) / order for order in range(1, harmonics + 1))
    return (wave * level / wave.std()).astype(np.float32)


def thud(seed=0, corner_hz=250):
    return synthesis.contact(np.random.default_rng(seed), RATE, corner_hz=corner_hz, spread_s=0.008, decay_s=0.15)


def fall(seed=demo.FALL_SEED):
    """Two seconds, with the impact at 0.5 s."""
    return 0.6 * synthesis.fall(np.random.default_rng(seed), RATE, 2 * RATE, RATE // 2)


def scene(seconds, falls=(), thuds=(), rate=RATE, seed=demo.FALL_SEED):
    sound = hiss(seconds)
    for at in falls:
        synthesis.add(sound, fall(seed), round((at - 0.5) * RATE))
    for index, at in enumerate(thuds):
        synthesis.add(sound, 0.04 * thud(index), round(at * RATE))
    return sound if rate == RATE else soxr.resample(sound, RATE, rate)


def walk(seconds, start_s, steps=10, pace_s=0.55, level=0.1, seed=0):
    """Someone comes nearer and goes away again, over silence."""
    sound, rng = np.zeros(round(seconds * RATE), np.float32), np.random.default_rng(seed)
    for number in range(steps):
        step = thud(seed + number) * level * (0.5 + np.sin(np.pi * (number + 0.5) / steps) / 2) * rng.uniform(0.75, 1)
        synthesis.add(sound, step, round((start_s + pace_s * (number + rng.normal(0, 0.045))) * RATE))
    return sound


def never_sure(profile):
    """A room in which every fall is a suspect."""
    model = copy.copy(profile.model)
    model.rule = model.rule.model_copy(update={"sure": 1})
    return replace(profile, model=model)


def doubtful(profile):
    """A sound that only just alarms, as most false alarms do."""
    for seed in range(300):
        sound = scene(4, falls=[2], seed=seed)
        if any(v.fall and v.score < profile.threshold + 0.04 for v in Detector(profile, RATE).run([sound])):
            return sound
    pytest.fail("no synthetic sound scores near the threshold")


def write(path, sound, rate=RATE, *more, **options):
    soundfile.write(path, sound, rate, *more, **options)
    return path


def fridge(time):
    """Sounds just like a fall, and nearly the same each time."""
    sound = hiss(4, seed=time)
    synthesis.add(sound, fall() + 0.2 * fall(100 + time), round(1.5 * RATE))
    return sound
