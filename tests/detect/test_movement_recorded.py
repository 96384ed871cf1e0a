"""`footsteps` on scenes of 20 s made from real recordings. Run with -s for the figures."""

import numpy as np
import pytest
from scipy.signal import fftconvolve

from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate
from floorwatch.detect.movement import Movements
from floorwatch.synthesis import add
from floorwatch_training.corpus import read_corpus, samples
from tests.support import sounds

pytestmark = sounds.needs_shared
LENGTH = 20 * 8000


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(sounds.SHARED / "corpus")


def count_walks(name, scenes):
    found = []
    for scene in scenes:
        movements = Movements(FrontEnd())
        events = Gate(FrontEnd()).whole(0.3 * scene / np.abs(scene).max() + sounds.hiss(20, 0.001))
        found.append(any(movements.add(event).walk_began_s is not None for event in events))
    print(f"{name}: footsteps in {sum(found)} of {len(found)} scenes")
    return np.mean(found)


def arranged(corpus, clips, times_s, rng):
    """Single impacts from one group, at these times, in a real room."""
    group, scene = clips[rng.integers(len(clips))].group, np.zeros(LENGTH, np.float32)
    takes = [samples(clip.path, 8000) for clip in clips if clip.group == group]
    for at_s in times_s:
        add(scene, takes[rng.integers(len(takes))] * np.float32(10 ** (rng.normal(0, 2) / 20)), round(at_s * 8000))
    return fftconvolve(scene, samples(corpus.responses[rng.integers(len(corpus.responses))], 8000))[:LENGTH]


@pytest.mark.parametrize("label", ["speech", "music", "vacuum", "dog_bark", "clock_tick", "hammering"])
def test_other_sounds_are_rarely_footsteps(corpus, label):
    whole = [samples(clip.path, 8000) for clip in corpus.clips if clip.label == label]
    parts = [sound[start:][:LENGTH] for sound in whole for start in range(0, max(1, len(sound) - 40000), 40000)]
    assert count_walks(label, (np.resize(part, LENGTH) for part in parts)) <= 0.02


def test_knocking_is_rarely_footsteps(corpus):
    rng, knocks = np.random.default_rng(0), [c for c in corpus.clips if "impactwood" in c.group or "plank" in c.group]

    def bursts():
        gap_s, count = rng.uniform(0.15, 0.45), rng.integers(2, 5)
        starts_s = np.cumsum(count * gap_s + rng.uniform(0.8, 3, 12))
        return [start + knock * gap_s + rng.normal(0, 0.01) for start in starts_s for knock in range(count)]

    assert count_walks("knocking", (arranged(corpus, knocks, bursts(), rng) for _ in range(100))) <= 0.02


def test_walks_are_mostly_footsteps(corpus):
    rng, steps = np.random.default_rng(0), [clip for clip in corpus.clips if clip.label == "footstep"]
    paces = (np.cumsum(rng.uniform(0.45, 1.1) * rng.normal(1, 0.05, 10)) for _ in range(100))
    assert count_walks("walks of ten steps", (arranged(corpus, steps, pace, rng) for pace in paces)) >= 0.7
