import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.detect.detector import Detector
from floorwatch.detect.hum import HumFilter
from tests.support import sounds


def filtered(sound, cuts=()):
    hum = HumFilter(8000)
    return np.concatenate([*(hum.push(block) for block in np.split(sound, cuts)), hum.push(sound[:0], last=True)])


@given(hz=st.sampled_from([50, 60]), off_hz=st.floats(-0.3, 0.3), harmonics=st.integers(1, 12))
def test_hum_goes_from_the_first_sample_and_the_fall_stays(hz, off_hz, harmonics):
    sound = sounds.scene(5, falls=[1, 3.5])
    left = filtered(sound + sounds.hum(5, hz + off_hz, harmonics)) - sound
    assert left.reshape(10, -1).std(axis=1).max() < 0.15 * 10 ** (-40 / 20)


def test_sound_without_hum_is_untouched():
    sound = sounds.scene(8, falls=[1, 5], thuds=[3, 3.5, 4])
    assert np.array_equal(filtered(sound), sound)


@given(st.lists(st.integers(0, 40_000), max_size=30))
def test_block_size_changes_nothing(cuts):
    sound = sounds.scene(5, falls=[3]) + sounds.hum(5, 50.07, 5) * (np.arange(40_000) > 5000)
    assert np.array_equal(filtered(sound, sorted(cuts)), filtered(sound))


def test_a_hum_that_stops_leaves_no_echo():
    sound = sounds.hiss(6) + sounds.hum(6) * (np.arange(48_000) < 20_000)
    assert filtered(sound)[20_160:].std() < 0.002


@pytest.mark.parametrize("hz", [50, 60])
def test_a_fall_and_faint_steps_are_heard_under_loud_hum(profile, hz):
    sound = sounds.scene(6, falls=[4], thuds=[1, 2]) + sounds.hum(6, hz, 3)
    detector = Detector(profile, 8000)
    assert [(round(v.event.offset_s), v.sure) for v in detector.push(sound)] == [(1, False), (2, False), (4, True)]
    meter = detector.meter()
    assert (meter.hum_db, meter.floor_db) == pytest.approx((-16.5, -63), abs=2)
