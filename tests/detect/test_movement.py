import numpy as np
import pytest

from floorwatch import synthesis
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate
from floorwatch.detect.movement import Movements
from tests.support import sounds


def walks(times_s, seeds):
    sound, movements = sounds.hiss(12), Movements(FrontEnd())
    for at_s, seed in zip(times_s, seeds, strict=False):
        synthesis.add(sound, 0.1 * sounds.thud(seed), round(at_s * 8000))
    return any(movements.add(event).walk_began_s is not None for event in Gate(FrontEnd()).whole(sound))


@pytest.mark.parametrize("pace_s", [0.5, 0.7, 1.1])
def test_a_walk(pace_s):
    assert walks(np.cumsum(np.random.default_rng(0).normal(pace_s, 0.03, 8)), range(8))


def test_a_clock_and_knocking_are_no_walk():
    assert not walks(np.arange(1, 11, 0.5), [0, 1] * 10)
    assert not walks([start + knock * 0.2 for start in np.arange(1, 11, 1.2) for knock in range(3)], range(99))
