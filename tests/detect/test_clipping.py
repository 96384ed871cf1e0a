import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.detect.clipping import Declipper
from floorwatch.detect.detector import Detector
from tests.support import sounds


def declipped(sound, cuts=()):
    declipper = Declipper(8000)
    return np.concatenate([declipper.push(b, b.max(), b.min()) for b in np.split(sound, cuts) if len(b)])


@pytest.mark.parametrize("rail", [1, 0.05])
@pytest.mark.parametrize("over_db", [0, 10, 20])
def test_clipped_noise_gets_its_level_back(rail, over_db):
    sound = sounds.hiss(2, rail * 10 ** (over_db / 20))
    assert 20 * np.log10(declipped(sound.clip(-rail, rail)).std() / sound.std()) == pytest.approx(0, abs=2.5)


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (30, 0), (0.001, 0), (0.05, 0.4)])
def test_sound_that_is_not_clipped_is_untouched(gain, offset):
    sound = np.concatenate((np.zeros(8000, np.float32), sounds.scene(4, falls=[2])))
    sound = np.round((sound * gain + offset) * 32768) / 32768
    assert np.array_equal(declipped(sound), sound)


@given(st.lists(st.integers(0, 32_000), max_size=40))
def test_block_size_changes_nothing(cuts):
    sound = (sounds.scene(4, falls=[2]) * 50).clip(-1, 1)
    assert np.array_equal(declipped(sound, sorted(cuts)), declipped(sound))


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_fall_that_barely_stands_out_of_an_overloaded_input_is_found(profile, rate):
    sound = sounds.scene(4, falls=[2], rate=rate) + sounds.hiss(4, 0.01, seed=1, rate=rate)
    assert sum(v.fall for v in Detector(profile, rate).run([(sound * 55).clip(-1, 1)])) == 1
