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
        self._length = 0
        # A column for each recent sample on a rail: its place; whether it was flat on the upper; and on the lower.
        self._marks = np.zeros((3, 0), np.int64)

    def push(self, block: Floats, highest: float, lowest: float) -> Floats:
        """The caller has the block's extremes already."""
        last, self._last = self._last, block[-1]
        upper, lower = (self._rails[:, 0] * ON_THE_RAIL).tolist()
        earlier, before, self._length = self._marks, self._length, self._length + len(block)
        if highest < upper and -lowest < lower:
            return block
        places = np.flatnonzero((block >= upper) | (block <= -lower))
        values = block[places]
        sides = np.array((values, -values))
        rails = np.maximum.accumulate(np.maximum(np.minimum(sides, 1), self._rails), axis=1)
        on_rail, self._rails = sides >= rails * np.float32(ON_THE_RAIL), rails[:, -1:]
        flat = on_rail & (values == np.where(places > 0, block[places - 1], last))
        own = on_rail.any(axis=0)
        places = places[own]
        marks = np.hstack((earlier, np.vstack((places + before, flat[:, own]))))
        self._marks = marks[:, np.searchsorted(marks[0], self._length - self._size) :]
        if not marks[1:].any(axis=1).all():
            return block
        lasts = np.arange(earlier.shape[1], marks.shape[1])
        firsts = np.searchsorted(marks[0], marks[0, lasts] - self._size, "right")
        totals = np.cumsum(marks[1:], axis=1)
        # Flat on one side alone is an offset or digital silence.
        both_flat = (totals[:, lasts] - totals[:, firsts] + marks[1:, firsts] > 0).all(axis=0)
        block = block.copy()
        block[places] *= self._gains[(lasts - firsts + 1) * both_flat]
        return block
