"""The energy gate: finds the impacts in a stream and cuts a window of sound around each.

A hop is an impact when it is the loudest nearby and stands well above the floor of its own window. That depends on
the window alone, so the gate needs no warm-up, no earlier sound can blind it, and block size changes nothing.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect import silence
from floorwatch.detect.frontend import FrontEnd

SILENT_DB = -170.0
TRAIL_S = 7.0  # long enough for six steps of a slow walk


@dataclass(frozen=True, slots=True)
class Event:
    """One impact. Levels are in dB of full scale, over 60 ms."""

    offset_s: float
    audio: Floats  # the window, at the front end's rate, with the impact at its `impact_sample`
    level_db: float
    low_db: float  # below about 350 Hz
    floor_db: float
    # (2, hops): the low band's power and the mean of each hop, for TRAIL_S up to the window's end
    trail: Floats = field(default_factory=lambda: np.zeros((2, 0), np.float32))

    @property
    def loudness_db(self) -> float:
        """Of both bands together, as the gate weighs them."""
        return (self.level_db + self.low_db) / 2

    @property
    def prominence_db(self) -> float:
        """A level that does not depend on the gain."""
        return self.level_db - self.floor_db


@dataclass(frozen=True, slots=True)
class Meter:
    """The latest sound, in dB of full scale; `SILENT_DB` stands for digital silence."""

    level_db: float
    floor_db: float
    threshold_db: float
    hum_db: float = SILENT_DB  # of the mains hum that was taken out first


class Gate:
    """Takes mono blocks of any size at the front end's rate."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        # A cold start is a stream that has been digitally silent so far.
        self._samples: Floats = np.zeros(front.impact_sample, np.float32)
        self._powers: Floats = np.zeros((2, front.before_hops), np.float32)  # whole band, low band
        self._trail_hops = max(round(TRAIL_S / front.hop_s), front.window_hops)
        self._trail: Floats = np.zeros((2, self._trail_hops - front.after_hops), np.float32)
        self._first_hop = -front.before_hops
        self.awaited_s = math.inf  # the sound still needed to complete the next impact's window, as far as is known

    @property
    def decided_s(self) -> float:
        """No later event will lie before this time."""
        return (self._first_hop + self._front.before_hops) * self._front.hop_s

    def push(self, block: Floats) -> list[Event]:
        """The events whose windows this block completes."""
        front = self._front
        self._samples = np.concatenate((self._samples, block))
        start, stop = self._powers.shape[1] * front.hop, len(self._samples) // front.hop * front.hop
        measured = self._measure(self._samples[start:stop])
        self._powers = np.concatenate((self._powers, measured[:2]), axis=1)
        self._trail = np.concatenate((self._trail, measured[1:]), axis=1)
        windows = self._powers.shape[1] - front.window_hops + 1
        if windows <= 0:
            return []
        events = self._find(windows)
        self._samples = self._samples[windows * front.hop :]
        self._powers, self._trail = self._powers[:, windows:], self._trail[:, windows:]
        self._first_hop += windows
        return events

    def flush(self) -> list[Event]:
        """End the stream: the events too near its end to have a full window."""
        return self.whole(np.zeros(0, np.float32))

    def whole(self, sound: Floats) -> list[Event]:
        """Every event still to come, given all the rest of the stream."""
        return self.push(np.concatenate((sound, np.zeros(self._front.after_hops * self._front.hop, np.float32))))

    def meter(self, span_s: float = 0.25) -> Meter:
        """The loudest level of the last `span_s` (at most a window), and what would open the gate now."""
        levels = self._levels()[0]
        floor_db = decibels(self._floor(levels[None])[0])
        recent = levels[-max(2, round(span_s / self._front.hop_s)) :]
        return Meter(decibels(recent.max()), floor_db, floor_db + self._front.rise_db)

    def _measure(self, samples: Floats) -> Floats:
        """Each hop's power, its power in the low band, and its mean."""
        front = self._front
        hops = samples.reshape(-1, front.hop)
        offsets = np.einsum("ij->i", hops) / np.float32(front.hop)
        centred = hops - offsets[:, None]
        # A fall keeps its low band to itself when a vacuum cleaner fills the rest.
        step = front.low_band_samples
        low = np.einsum("ijk->ij", centred.reshape(-1, front.hop // step, step))
        low_power = np.vecdot(low, low) / (front.hop * step)
        return np.array((silence.powers(centred, offsets), low_power, offsets))

    def _levels(self) -> Floats:
        """Both bands' power over three hops; 0 where nothing was heard."""
        powers = self._powers
        heard = None if powers[0].all() else silence.heard(powers[0])
        if heard is not None:
            powers = powers * heard
        levels: Floats = powers / np.float32(3)
        levels[:, 1:-1] = (powers[:, :-2] + powers[:, 1:-1] + powers[:, 2:]) / np.float32(3)
        return levels if heard is None else levels * heard

    def _floor(self, levels: Floats) -> Floats:
        """Each row's floor, leaving out what was not heard."""
        ordered = np.sort(levels)
        count = levels.shape[1]
        unheard = int(np.searchsorted(ordered[0], 0, "right"))
        return ordered[:, min(count - 1, unheard + int((count - unheard) * self._front.floor_quantile))]

    def _find(self, windows: int) -> list[Event]:
        front = self._front
        levels = self._levels()
        amplitudes = np.sqrt(levels[:, front.before_hops - front.peak_hops :])
        loudness = amplitudes[0] * amplitudes[1]
        nearby = _running_max(loudness, front.peak_hops)
        middle = loudness[front.peak_hops : -front.peak_hops]
        peaks = (middle > nearby[: len(middle)]) & (middle >= nearby[front.peak_hops + 1 :])
        rise = 10 ** (front.rise_db / 10)
        events, self.awaited_s = [], math.inf
        for start in np.flatnonzero(peaks).tolist():
            # The window's outer hops depend on sound beyond it, which a small block has not brought yet.
            edge = silence.EDGE + 1
            floor, low_floor = self._floor(levels[:, start + edge : start + front.window_hops - edge]).tolist()
            level, low = levels[:, start + front.before_hops].tolist()
            if level < floor * rise and low < low_floor * rise:
                continue
            audio = self._samples[start * front.hop :][: front.window_samples]
            if start >= windows:
                self.awaited_s = (front.window_samples - len(audio)) / front.rate_hz
                break
            offset_s = (self._first_hop + start + front.before_hops) * front.hop / front.rate_hz
            trail = self._trail[:, start : start + self._trail_hops].copy()
            events.append(Event(offset_s, audio.copy(), decibels(level), decibels(low), decibels(floor), trail))
        return events


def excerpt(sound: Floats, impact_s: float, front: FrontEnd, *, margin: int = 0) -> Floats:
    """The window that the gate would cut for an impact at `impact_s`, with `margin` more samples on each side."""
    start = round(impact_s * front.rate_hz) - front.impact_sample - margin
    window = np.zeros(front.window_samples + 2 * margin, np.float32)
    part = sound[max(start, 0) : max(start + len(window), 0)]
    window[max(-start, 0) :][: len(part)] = part
    return window


def _running_max(values: Floats, width: int) -> Floats:
    """The maximum of every `width` consecutive values, by doubling."""
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        values = np.maximum(values[:-step], values[step:])
        covered += step
    return values


def decibels(power: float) -> float:
    return max(SILENT_DB, 10 * math.log10(power)) if power > 0 else SILENT_DB
