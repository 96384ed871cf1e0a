import numpy as np
import pytest

from floorwatch import synthesis
from floorwatch.detect.detector import Detector
from floorwatch_training.corpus import read_corpus, samples
from tests.support import sounds

TIMES_S = np.arange(60 * 8000) / 8000


def heard(profile, sound):
    return list(Detector(profile, 8000).run([sound.astype(np.float32)]))


def ticking(every_s, seeds):
    sound = np.zeros(len(TIMES_S), np.float32)
    for number, at_s in enumerate(np.arange(1, 59, every_s)):
        synthesis.add(sound, 0.1 * sounds.thud(seeds[number % len(seeds)]), round(at_s * 8000))
    return sound


@pytest.mark.parametrize("pace_s", [0.45, 0.7, 1.1])
def test_a_walk(profile, pace_s):
    verdicts = heard(profile, sounds.hiss(14) + sounds.walk(14, 1, pace_s=pace_s))
    steps = [verdict for verdict in verdicts if verdict.walking]
    assert len(steps) >= 3 and steps[-1].moving
    assert steps[0].walk_began_s == pytest.approx(1, abs=2.2 * pace_s)


@pytest.mark.parametrize("shift", range(0, 160, 20))
def test_an_even_stride_with_a_limp_is_a_walk(profile, shift):
    steps = sounds.scene(5, thuds=[0.5, 1.12, 1.7, 2.36, 2.95, 3.6, 4.2])
    assert any(v.moving and v.walking for v in heard(profile, np.concatenate((sounds.hiss(3 + shift / 8000), steps))))


def test_a_walk_on_a_floor_that_rings_until_the_next_step(profile):
    sound, rng = sounds.hiss(10), np.random.default_rng(0)
    for number in range(12):
        modes = (
            rng.uniform(0.3, 1) * np.sin(2 * np.pi * hz * TIMES_S[:16000] + rng.uniform(0, 7)) for hz in (13, 21, 34)
        )
        step = 0.04 * sum(modes) * np.exp(-TIMES_S[:16000] / 0.2)
        step[:8000] += 0.03 * sounds.thud(number, corner_hz=70)
        synthesis.add(sound, step, round((1 + 0.6 * number + rng.normal(0, 0.03)) * 8000))
    assert any(verdict.walking for verdict in heard(profile, sound))


@pytest.mark.parametrize(
    "machine",
    [
        pytest.param(ticking(0.5, [0, 1]), id="a clock"),
        pytest.param(ticking(1, [0]), id="a slow clock"),
        pytest.param(ticking(3.3, range(5)), id="a drip"),
        pytest.param(ticking(0.73, range(99)), id="an unbalanced washing machine"),
        pytest.param(0.05 * np.sin(2 * np.pi * 100 * TIMES_S) * (TIMES_S % 0.8 < 0.1), id="a pulsing power supply"),
    ],
)
def test_a_machine_is_no_movement(profile, machine):
    verdicts = heard(profile, sounds.hiss(60) + machine)
    assert len(verdicts) > 10
    assert not any(verdict.moving for verdict in verdicts)


def test_banging_on_one_spot_at_a_walking_pace_is_no_walk(profile):
    sound, rng = sounds.hiss(14), np.random.default_rng(0)
    for at_s in 1 + np.cumsum(rng.normal(0.6, 0.04, 16)):
        synthesis.add(sound, sounds.thud() * rng.uniform(0.04, 0.1), round(at_s * 8000))
    assert not any(verdict.walking for verdict in heard(profile, sound))


def test_irregular_thuds_are_movement_but_no_walk(profile):
    sound = sounds.hiss(20)
    for seed, (at_s, level) in enumerate(((2, 0.1), (6.3, 0.03), (17, 0.06))):
        synthesis.add(sound, level * sounds.thud(seed), round(at_s * 8000))
    assert [(v.moving, v.walking) for v in heard(profile, sound)][-1] == (True, False)


@sounds.needs_shared
def test_real_walks_on_a_geophone(profile):
    """On the half that the rule was tuned on. The other is kept for the model card."""
    clips = [clip for clip in read_corpus(sounds.SHARED / "corpus").clips if clip.source == "geophone"][::2]
    walked = {clip: any(v.walking for v in heard(profile, samples(clip.path, 8000))) for clip in clips}
    assert np.mean([walked[clip] for clip in clips if "walk" in clip.label]) >= 0.7
    assert not any(walked[clip] for clip in clips if "quiet" in clip.label)
