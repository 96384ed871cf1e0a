import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.detect.fingerprint import SAME_THING, fingerprint, likeness, recurrences
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import excerpt
from floorwatch_training.corpus import impact_s, read_corpus, samples
from floorwatch_training.evaluation.channels import CHANNELS
from tests.support import sounds

FRONT = FrontEnd()


def print_of(sound, at_s=2):
    return fingerprint(excerpt(sound, at_s, FRONT), FRONT)


@given(st.sampled_from(list(CHANNELS.values())), st.integers(0, 999), st.floats(-0.02, 0.02))
def test_no_sensor_or_hum_makes_two_falls_alike(channel, seed, late_s):
    one, other = (channel(sounds.scene(4, falls=[2], seed=each)) for each in (seed, seed + 1))
    assert likeness(print_of(one), print_of(other, 2 + late_s)[None]) < SAME_THING


def test_the_same_thing_recurs_at_any_gain_and_the_same_recording_does_not():
    first = print_of(sounds.fridge(0))
    again = np.array([print_of(sounds.fridge(time) / time**2, 2.02) for time in range(1, 4)])
    assert recurrences(likeness(first, again)) == 3
    assert recurrences(likeness(first, print_of(sounds.fridge(0) + sounds.hiss(4, seed=9))[None])) == 0
    assert likeness(first, print_of(np.zeros(32000, np.float32))[None]) == 0


@sounds.needs_shared
@pytest.mark.parametrize("room", ["le2i_coffee", "esp32"])
def test_no_two_real_falls_in_one_room_are_alike(room):
    falls = [clip for clip in read_corpus(sounds.SHARED / "corpus").clips if clip.is_fall and clip.room == room]
    prints = np.array([print_of(samples(clip.path, 8000), impact_s(clip)) for clip in falls])
    assert max(likeness(one, prints[number + 1 :]).max() for number, one in enumerate(prints[:-1])) < SAME_THING
