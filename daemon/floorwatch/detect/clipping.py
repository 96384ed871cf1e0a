"""Gives an overloaded input back its dynamics, and leaves any other untouched.

Clipping makes a fall no louder than the sounds around it. But the louder the sound was, the more of its samples lie on
the rails, so that share says how far beyond them the samples would have gone.
"""

from functools import cache
from statistics import NormalDist

import numpy as np

from floorwatch.arrays import Floats

WINDOW_S = 0.03
ON_THE_RAIL = 0.98
LEAST_RAIL = 0.002  # below this, equal samples are the steps of a 16-bit card
MOST_CLIPPED = 0.97


def _beyond(share: float) -> float:
    """The mean size of the clipped samples of a noise, in rails, when this share of it is clipped."""
    rail = NormalDist().inv_cdf(1 - share / 2)
    return NormalDist().pdf(rail) / (share / 2) / rail


@cache
def _gains(size: int) -> Floats:
    """For each count of clipped samples in a window of this size."""
    return np.array([1, *(_beyond(min(count / size, MOST_CLIPPED)) for count in range(1, size + 1))], np.float32)


class Declipper:
    """Takes mono blocks of any size, before any resampling blurs the rails. It delays nothing."""

    def __init__(self, rate_hz: int) -> None:
        self._size = size = max(4, round(WINDOW_S * rate_hz))
        self._gains = _gains(size)
        # The rails are the furthest that the stream has gone: a preamplifier may clip well under full scale.
        self._rails = np.full((2, 1), LEAST_RAIL, np.float32)  # upwards and downwards
        self._last = np.float32(0)
        self._marks = np.zeros((3, size), bool)  # lately: on either rail; flat on the upper; flat on the lower

    def push(self, block: Floats, highest: float, lowest: float) -> Floats:
        """The caller has the block's extremes already."""
        last, self._last = self._last, block[-1]
        upper, lower = (self._rails[:, 0] * ON_THE_RAIL).tolist()
        if highest < upper and -lowest < lower:
            self._marks = np.pad(self._marks[:, len(block) :], ((0, 0), (0, min(len(block), self._size))))
            return block
        places = np.flatnonzero((block >= upper) | (block <= -lower))
        values = block[places]
        sides = np.array((values, -values))
        rails = np.maximum.accumulate(np.maximum(np.minimum(sides, 1), self._rails), axis=1)
        on_rail, self._rails = sides >= rails * np.float32(ON_THE_RAIL), rails[:, -1:]
        flat = on_rail & (values == np.where(places > 0, block[places - 1], last))
        marks = np.pad(self._marks, ((0, 0), (0, len(block))))
        marks[:, places + self._size] = np.vstack((on_rail.any(axis=0), flat))
        self._marks = marks[:, -self._size :].copy()
        if not marks[1:].any(axis=1).all():
            return block
        places, totals = places[on_rail.any(axis=0)], np.cumsum(marks, axis=1, dtype=np.int32)
        counts = totals[:, places + self._size] - totals[:, places]
        # Flat on one side alone is an offset or digital silence.
        block = block.copy()
        block[places] *= self._gains[counts[0] * (counts[1:] > 0).all(axis=0)]
        return block
