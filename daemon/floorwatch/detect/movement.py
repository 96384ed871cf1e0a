"""Tells a person moving about from other sound, by the shape and rhythm of the gate's events."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Event

STEPS = 5
PACE_S = 0.36, 1.3  # from a hurry to a frail person's shuffle
UNEVEN = 1.45  # the longest interval of a walk over its shortest
CLOCKWORK_S = 0.021  # people are less punctual than one hop
LEVELS_DB = 14.0
THUDS, THUDS_WITHIN_S = 3, 30.0


def is_thud(event: Event, front: FrontEnd) -> bool:
    """Sudden, short, low and alone. Voices and music are held, ticks are high, and knocks come in bursts."""
    if event.low_db - event.level_db < -5:
        return False
    size = front.rate_hz // 50
    start = front.impact_sample - 14 * size
    if start < 0 or start + 29 * size > len(event.audio):
        return False
    power = event.audio[start : start + 29 * size].reshape(-1, size).var(axis=1)
    peak = power[12:17].max()
    return bool(max(power[:9].max(), power[23:].max()) < peak / 10 and np.count_nonzero(power > peak / 4) <= 6)


@dataclass(frozen=True, slots=True)
class Movement:
    about: bool  # several thuds: someone is up and doing things
    walk_began_s: float | None = None  # set when this event is a step of a walk


class Movements:
    """Takes one stream's events in order."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._run: deque[tuple[float, float]] = deque(maxlen=STEPS)
        self._thuds: deque[float] = deque(maxlen=THUDS)
        self._missteps = 0

    def add(self, event: Event) -> Movement:
        if not is_thud(event, self._front):
            self._missteps += 1
            if self._missteps > 1:
                self._run.clear()
            return Movement(about=False)
        self._missteps = 0
        self._run.append((event.offset_s, event.level_db))
        self._thuds.append(event.offset_s)
        gaps = [later - earlier for earlier, later in pairwise(self._thuds)]
        about = len(self._thuds) == THUDS and sum(gaps) <= THUDS_WITHIN_S and max(gaps) - min(gaps) > 3 * CLOCKWORK_S
        return Movement(True, self._run[0][0]) if self._is_walk() else Movement(about)

    def _is_walk(self) -> bool:
        if len(self._run) < STEPS:
            return False
        times_s, levels_db = np.array(self._run).T
        gaps = np.diff(times_s)
        paced = PACE_S[0] <= gaps.min() and gaps.max() <= min(PACE_S[1], gaps.min() * UNEVEN)
        # A clock's tick and tock may limp, but each pair takes the same time, and each is as loud as the last.
        clockwork = (
            np.abs(gaps[2:] - gaps[:-2]).min() < CLOCKWORK_S and np.abs(levels_db[2:] - levels_db[:-2]).max() < 2
        )
        return bool(paced and not clockwork and np.ptp(levels_db) <= LEVELS_DB)
