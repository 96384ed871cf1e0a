"""How level weighs on a score. The events are made by hand, so only the rule is under test."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.detect.gate import Event
from floorwatch.detect.levels import RecentThuds, RoomLevels
from floorwatch.detect.room import Shot


def event(low_db, floor_db=-60, at_s=0):
    return Event(at_s, np.zeros(0, np.float32), low_db, low_db, floor_db)


def weighed(profile, score, heard, *, step=None, drop=None, before_db=np.inf):
    levels = RoomLevels()
    for _ in range(5 if step else 0):
        levels.add_step(step)
    shots = (Shot(None, 0, 1, drop.prominence_db, drop.floor_db, drop.low_db, None),) if drop else ()
    return replace(profile, shots=shots).weighed_by_level(score, heard, levels, before_db)


@pytest.mark.parametrize(
    ("heard", "room", "found"),
    [
        pytest.param(event(-40), {}, True, id="nothing is known"),
        pytest.param(event(-40), {"step": event(-40)}, False, id="as loud as a step"),
        pytest.param(event(-30), {"step": event(-40)}, True, id="louder than a step"),
        pytest.param(event(-50, -80), {"step": event(-40)}, True, id="the gain was lowered since the steps"),
        pytest.param(event(-40), {"before_db": 0}, False, id="like the thuds just before"),
        pytest.param(event(-25), {"drop": event(-10)}, True, id="softer than the sandbag"),
        pytest.param(event(-42), {"drop": event(-10)}, False, id="far fainter than the sandbag"),
        pytest.param(event(-42, -85), {"drop": event(-10)}, True, id="the gain was lowered since the drop"),
        pytest.param(event(-45), {"drop": event(-10), "step": event(-53)}, True, id="the sensor was moved"),
    ],
)
def test_a_doubtful_sound(profile, heard, room, found):
    assert (weighed(profile, profile.threshold + 0.01, heard, **room) >= profile.threshold) == found


@given(levels_db=st.lists(st.floats(-90, 0), min_size=7, max_size=7), sensitivity=st.integers(-2, 2))
def test_no_level_loses_a_sure_fall(profile, levels_db, sensitivity):
    room, (heard, step, drop) = (
        replace(profile, sensitivity=sensitivity),
        (event(*levels_db[n : n + 2]) for n in (0, 2, 4)),
    )
    assert weighed(room, room.sure, heard, step=step, drop=drop, before_db=levels_db[6]) >= room.threshold


def test_a_falls_own_stumble_and_old_thuds_do_not_count_against_it():
    thuds = RecentThuds()
    thuds.add(event(-30, at_s=10))
    assert [thuds.above_db(event(-27, at_s=at_s)) for at_s in (11, 15, 40)] == [np.inf, 3, np.inf]


def test_a_pet_that_trots_all_night_does_not_become_the_usual_step():
    levels = RoomLevels()
    for low_db in [-35] * 100 + [-55] * 1000:
        levels.add_step(event(low_db))
    assert levels.usual_step_db == -35
