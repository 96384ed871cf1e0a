"""Digital silence: stretches of constant samples, which no sensor gives and which say nothing about the room."""

import numpy as np

from floorwatch.arrays import Flags, Floats

EDGE = 2  # the step out of silence, with the resampler's ringing, spoils up to this many neighbours


def powers(centred: Floats, offsets: Floats) -> Floats:
    """The mean square of each row, whose own mean `offsets` was taken off; exactly 0 for digital silence."""
    power: Floats = np.vecdot(centred, centred) / np.float32(centred.shape[1])
    # A constant leaves the resampler with a ripple that grows with it.
    power[power < 1e-17 + 1e-10 * offsets * offsets] = 0
    return power


def heard(power: Floats) -> Flags:
    """Which rows are neither digital silence nor next to it."""
    return np.asarray(np.convolve(power == 0, np.ones(2 * EDGE + 1), "same") == 0)
