"""Knows the same thing landing on the same spot, such as one fridge door, however like a fall it sounds.

Each spot reaches the sensor by its own echoes, so such sounds repeat their waveform. A body never lands twice alike.
Only the phases are compared: the sensor's colour and the floor's resonances, which all sounds share, then drop out.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from floorwatch.arrays import Floats
from floorwatch.detect.frontend import FrontEnd

Fingerprints = NDArray[np.uint8]  # a phase from 1 to 255 for each frequency, or 0 where the impact was not heard

BEFORE_S, LENGTH_S, FREQUENCIES = 0.08, 0.384, 768  # which reach 2 kHz
OVER_BACKGROUND = 4.0  # in power, or a steady hum would make all sounds alike
BASS = 96  # of those frequencies, which reach 250 Hz
LEAST_HEARD, LEAST_HEARD_BASS = 200, 20  # fewer frequencies can agree by chance
SAME_THING = 0.5  # of likeness. People who fell on one mattress reached 0.22
SAME_BASS = 0.72
SAME_RECORDING = 0.9
_TURNS = np.append(0, np.exp(2j * np.pi * np.arange(255) / 255)).astype(np.complex64)


def fingerprint(window: Floats, front: FrontEnd) -> Fingerprints:
    """Of an event's window. No gain changes it."""
    size, start = round(LENGTH_S * front.rate_hz), max(0, front.impact_sample - round(BEFORE_S * front.rate_hz))
    parts = np.zeros((2, size), np.float32)
    for part, sound in zip(parts, (window[start:][:size], window[:size]), strict=True):
        part[: len(sound)] = sound - sound.mean()
    impact, background = np.fft.rfft(parts * _taper(size), norm="ortho")[:, :FREQUENCIES]
    heard = np.abs(impact) ** 2 > np.convolve(np.abs(background) ** 2, [OVER_BACKGROUND / 3] * 3, "same")
    phases = np.zeros(FREQUENCIES, np.uint8)
    phases[: len(impact)] = (128.5 + np.angle(impact) * (255 / 2 / np.pi)).clip(1, 255) * heard
    return phases


def likeness(one: Fingerprints, others: Fingerprints) -> Floats:
    """To each row of `others`, from 0 to 1, at the delay that fits best.

    It is 0 unless the bass agrees closely, or a person who falls against a known door would pass for that door.
    """
    alike, chosen = np.zeros(len(others), np.float32), np.ones(len(others), bool)
    if np.count_nonzero(one[:BASS]) >= LEAST_HEARD_BASS:
        chosen = _agreement(one[:BASS], others[:, :BASS], LEAST_HEARD_BASS) >= SAME_BASS
    if chosen.any():
        alike[chosen] = _agreement(one, others[chosen], LEAST_HEARD)
    return alike


def recurrences(likenesses: Floats) -> int:
    """How many are the same thing at another time. A fall that is played twice from a file is still one fall."""
    return int(np.count_nonzero((likenesses >= SAME_THING) & (likenesses < SAME_RECORDING)))


def _agreement(one: Fingerprints, others: Fingerprints, least_heard: int) -> Floats:
    counts = [np.maximum(np.count_nonzero(each, axis=-1), least_heard) for each in (one, others)]
    delays = len(one) * 8 // 3
    sums = np.fft.ifft(_TURNS[others] * _TURNS[one].conj(), delays)
    return np.asarray(np.abs(sums).max(axis=1) * delays / np.sqrt(counts[0] * counts[1]), np.float32)


@cache
def _taper(size: int) -> Floats:
    edge = np.minimum(np.arange(size), np.arange(size)[::-1]) / (size / 8)
    return np.asarray(np.sin(np.minimum(edge, 1) * np.pi / 2) ** 2, np.float32)
