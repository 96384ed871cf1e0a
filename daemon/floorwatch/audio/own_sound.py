"""Tells the box's own prompts from what happens in the room, so that it can keep listening while it speaks.

The box knows what it plays. A room and a sensor change a sound's colour, but not how each band rises and falls, so an
impact is the box's own if its bands follow the prompt's. A fall on top of a prompt fills the low bands with a course
of its own, and is kept.
"""

from collections import deque

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.verdict import Verdict

RATE_HZ = 8000
FRAME, HOP = 512, 160
BAND_EDGES = np.array([2, 8, 16, 28, 48, 80, 130, 230])  # in bins of 15.6 Hz
DELAY_S = -0.1, 0.7  # from playing to hearing, by our clocks: both cards' buffers, and a stream's
ECHO_S = 0.3
DECAYS = 0.0, 0.6, 0.85  # of power in one hop: from a dead room to a tiled one
OWN_FALL, OWN_SUSPECT = 0.9, 0.75  # the likeness from which each is the box's own


class OwnSound:
    """Shared by all rooms. Times are monotonic."""

    def __init__(self) -> None:
        self._played: deque[tuple[Floats, float]] = deque(maxlen=3)

    def add(self, sound: Floats, began_at: float) -> None:
        """`sound` is at RATE_HZ."""
        if len(sound):
            self._played.append((sound, began_at))

    def explains(self, verdict: Verdict, impact_at: float, front: FrontEnd) -> bool:
        """For an impact's first verdict. While the box speaks, all that could not be a fall is taken for its voice."""
        for sound, began_at in self._played:
            if DELAY_S[0] <= (offset_s := impact_at - began_at) <= len(sound) / RATE_HZ + DELAY_S[1] + ECHO_S:
                if not (verdict.fall or verdict.suspect):
                    return True
                heard = soxr.resample(verdict.event.audio, front.rate_hz, RATE_HZ)
                start_s = offset_s - front.impact_sample / front.rate_hz
                if likeness(heard, sound, start_s) >= (OWN_FALL if verdict.fall else OWN_SUSPECT):
                    return True
        return False


def likeness(heard: Floats, played: Floats, start_s: float) -> float:
    """Up to 1: how well `heard` follows `played` from `start_s` on, in its loudest bands, at the best delay."""
    first = round((start_s - DELAY_S[1]) * RATE_HZ)
    part = np.zeros(len(heard) + round((DELAY_S[1] - DELAY_S[0]) * RATE_HZ), np.float32)
    piece = played[max(first, 0) : max(first + len(part), 0)]
    part[max(-first, 0) :][: len(piece)] = piece
    course, powers = np.sqrt(_band_powers(heard)), _band_powers(part)
    course -= course.mean(axis=1, keepdims=True)
    weights = (course**2).sum(axis=1)
    best = 0.0
    for decay in DECAYS:
        echo = decay ** np.arange(30)
        echoed = np.sqrt([np.convolve(band, echo)[: len(band)] for band in powers])
        delayed = np.lib.stride_tricks.sliding_window_view(echoed, course.shape[1], axis=1)
        delayed = delayed - delayed.mean(axis=2, keepdims=True)
        products = np.einsum("bdt,bt->bd", delayed, course)
        correlations = products / np.sqrt((delayed**2).sum(axis=2) * weights[:, None] + 1e-30)
        best = max(best, float((weights @ correlations).max() / (weights.sum() + 1e-30)))
    return best


def _band_powers(sound: Floats) -> Floats:
    """(bands, frames)"""
    frames = np.lib.stride_tricks.sliding_window_view(sound - sound.mean(), FRAME)[::HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(FRAME))) ** 2
    bands: Floats = np.add.reduceat(power, BAND_EDGES, axis=1)[:, :-1].T
    return bands
