import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate, excerpt
from tests.support import sounds

FRONT = FrontEnd()
LEVELS = {"_": 0, ".": 0.001, "s": 0.02, "L": 0.3}


def spelled(picture):
    """A tenth of a second for each mark: digital silence, quiet, soft and loud."""
    return sounds.hiss(len(picture) / 10, 1) * np.repeat([LEVELS[mark] for mark in picture], 800).astype(np.float32)


def marks(sound):
    return [int(event.offset_s * 10) for event in Gate(FRONT).whole(sound)]


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        ("....................", []),
        ("..........L.........", [10]),
        (".L..................", [1]),  # no warm-up
        ("...................L", [19]),
        ("..s....s....s...L.........", [2, 7, 12, 16]),  # steps do not blind it
        ("......L.s...........", [6]),  # a bounce belongs to its impact
        ("..L.....s...........", [2, 8]),
        ("__________..........", []),  # the step out of silence
        ("_____ssssssssss_____", []),  # silence is not the floor
        ("__________..L.......", [12]),
        ("____________________", []),
    ],
)
def test_impacts(picture, expected):
    assert marks(spelled(picture)) == expected


@given(st.text("._sL", min_size=1, max_size=40), st.integers(-14, 6))
def test_gain_changes_nothing(picture, octaves):
    assert marks(spelled(picture) * np.float32(2.0**octaves)) == marks(spelled(picture))


@given(st.text(".sL", min_size=1, max_size=40), st.floats(-0.5, 0.5))
def test_a_dc_offset_changes_nothing(picture, offset):
    assert marks(spelled(picture) + np.float32(offset)) == marks(spelled(picture))


@given(st.text("._sL", max_size=50), st.lists(st.integers(0, 40_000), max_size=60))
def test_block_size_changes_nothing(picture, cuts):
    sound, gate = spelled(picture), Gate(FRONT)
    events = [event for block in np.split(sound, sorted(cuts)) for event in gate.push(block)] + gate.flush()
    whole = Gate(FRONT).whole(sound)
    assert [(e.offset_s, e.level_db, e.floor_db) for e in events] == [
        (e.offset_s, e.level_db, e.floor_db) for e in whole
    ]
    assert all(np.array_equal(event.audio, excerpt(sound, event.offset_s, FRONT)) for event in events)


def test_it_opens_for_a_fall_no_louder_than_a_vacuum_cleaner():
    sound = sounds.scene(5, falls=[2])
    vacuum = np.diff(sounds.hiss(5, 1, seed=1), prepend=np.float32(0))
    assert {19, 20} & set(marks(sound + vacuum * (sound[15800:16600].std() / vacuum.std())))


def test_the_meter_reads_a_known_level():
    gate = Gate(FRONT)
    gate.push(sounds.hiss(3, 0.01))
    meter = gate.meter()
    assert meter.floor_db == pytest.approx(-40, abs=0.5)
    assert meter.threshold_db == meter.floor_db + FRONT.rise_db
