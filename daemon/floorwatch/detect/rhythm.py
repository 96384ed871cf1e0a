"""Looks for an even beat in the seconds around an impact.

It reads the low band's envelope and not the gate's events, since a real floor rings from one step to the next, and
most steps then never open the gate.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from floorwatch.arrays import Floats, Indices
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Event

BEATS = 5
PACE_S = 0.38, 1.25  # from a hurry to a frail person's shuffle
PACES = 30
POINTS = 12  # at which each beat's envelope is read
SMOOTH_S = 0.18  # longer than a period of a floor's ringing, and shorter than the pause between steps
WANDER = 0.2  # of the pace: how far a beat may come from where it is expected
DEPTH_DB = 35.0
LEAST_LIKENESS = 0.45


@dataclass(frozen=True, slots=True)
class Rhythm:
    """BEATS evenly paced beats. The impact is the last, or the last but one."""

    times_s: NDArray[np.float64]  # from the impact
    levels_db: Floats
    contrasts_db: Floats  # how far each beat rises out of the lull before it
    likeness: float  # up to 1: how closely the envelope repeats from one beat to the next
    rumble: float  # the share of the low band's power under about 25 Hz, which only a floor carries


def find_rhythm(event: Event, front: FrontEnd) -> Rhythm | None:
    """The beats at the pace at which the envelope repeats best. None if it hardly repeats at any."""
    low, means = event.trail
    heard = low > 0
    rumble = np.square(means - means.sum() / max(1, np.count_nonzero(heard))) * heard
    grid = _grid(front, len(low))
    power = np.convolve(low + rumble, grid.taper, "same")
    envelope = 10 * np.log10(np.maximum(power, power.max() * 10 ** (-DEPTH_DB / 10) + 1e-30))
    likeness = _likeness(envelope[grid.points]) * (grid.points[:, POINTS // 4] >= np.argmax(heard))
    best = int(np.argmax(likeness))
    if likeness[best] < LEAST_LIKENESS:
        return None
    pace = round(grid.paces[best])

    def peak_near(hop: int) -> int:
        start = min(max(0, hop - round(pace * WANDER)), len(envelope) - 1)
        return start + int(np.argmax(envelope[start : start + 2 * round(pace * WANDER) + 1]))

    impact = len(low) - front.after_hops
    beats = [peak_near(impact)]
    if grid.later[best]:
        beats.append(peak_near(beats[0] + pace))
    while len(beats) < BEATS:
        beats.insert(0, peak_near(beats[0] - pace))
    lulls = np.array([envelope[max(0, beat - pace * 2 // 3) : beat + 1].min() for beat in beats])
    deep, shallow = (float(each[beats[0] : beats[-1] + 1].sum()) for each in (rumble, low))
    times_s = (np.array(beats) - impact) * front.hop_s
    return Rhythm(
        times_s, envelope[beats], envelope[beats] - lulls, float(likeness[best]), deep / (deep + shallow + 1e-30)
    )


def _likeness(shapes: Floats) -> Floats:
    """Takes a row for each pace. High if each beat is like the next two, and unlike its own other half or third."""
    shapes = shapes @ _detrender()
    spectra = np.fft.rfft(shapes, 2 * BEATS * POINTS, norm="ortho")
    sums = (spectra.real**2 + spectra.imag**2) @ _lag_cosines()
    one, two, half, third = (sums[:, 1:] / (sums[:, :1] + 1e-9)).T
    likeness: Floats = (one + two / 2) / 1.5 - np.maximum(0, np.maximum(half, third))
    return likeness


@cache
def _detrender() -> Floats:
    """Takes off the mean of the beat around each point, since a walker comes nearer and goes away."""
    places = np.arange(BEATS * POINTS)
    near = np.clip(POINTS / 2 + 0.5 - np.abs(places - places[:, None]), 0, 1)
    return np.asarray(np.eye(len(places)) - near / near.sum(axis=0), np.float32)


@cache
def _lag_cosines() -> Floats:
    """From a power spectrum to the autocorrelation at no lag, one beat, two, a half and a third."""
    size, lags = BEATS * POINTS, np.array([0, POINTS, 2 * POINTS, POINTS // 2, POINTS // 3])
    cosines = np.cos(np.pi * np.outer(np.arange(size + 1), lags) / size)
    cosines[[0, -1]] /= 2
    return np.asarray(cosines * size / (size - lags), np.float32)


@dataclass(frozen=True)
class _Grid:
    """Each pace that is tried, in hops, with the hops at which its beats are read."""

    paces: NDArray[np.float64]
    later: Indices  # 1 if a beat follows the impact
    points: Indices
    taper: Floats


@cache
def _grid(front: FrontEnd, hops: int) -> _Grid:
    paces = np.tile(np.geomspace(*PACE_S, PACES) / front.hop_s, 2)
    later = np.repeat([0, 1], PACES)
    fits = (later + 0.2) * paces < front.after_hops
    paces, later = paces[fits], later[fits]
    beats = np.arange(BEATS * POINTS) / POINTS - (BEATS - 0.5) + later[:, None]
    points = np.round(hops - front.after_hops + beats * paces[:, None]).astype(np.intp).clip(0, hops - 1)
    taper = np.hanning(round(SMOOTH_S / front.hop_s) + 2)[1:-1]
    return _Grid(paces, later, points, np.asarray(taper / taper.sum(), np.float32))
