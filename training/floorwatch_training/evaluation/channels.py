"""Changes of gain and sensor to test with. They share no code with training's augmentation."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal

from floorwatch.arrays import Floats

RATE_HZ = 8000
Channel = Callable[[Floats], Floats]


def unchanged(sound: Floats) -> Floats:
    return sound


def quieter(sound: Floats) -> Floats:
    """30 dB down, on a 16-bit card."""
    return _sixteen_bits(sound * 10 ** (-30 / 20))


def floor_sensor(resonance_hz: float, quality: float, cutoff_hz: float) -> Channel:
    """A box that rings at one frequency, 15 dB above the rest, and passes little above the cutoff."""
    ring = signal.iirpeak(resonance_hz, quality, fs=RATE_HZ)
    low_pass = signal.butter(4, cutoff_hz, fs=RATE_HZ, output="sos")

    def channel(sound: Floats) -> Floats:
        return _sixteen_bits(signal.sosfilt(low_pass, sound + 4.6 * signal.lfilter(*ring, sound)) / 5.6)

    return channel


def hum(hz: float, harmonics: int) -> Channel:
    """Mains hum that peaks 12 dB under the sound's own peak."""

    def channel(sound: Floats) -> Floats:
        turns = 2 * np.pi * hz * np.arange(len(sound)) / RATE_HZ
        wave = np.sum([np.sin(order * turns + order**2) / order for order in range(1, harmonics + 1)], axis=0)
        return _sixteen_bits((sound / np.abs(sound).max() + wave / np.abs(wave).max() * 10 ** (-12 / 20)) / 2)

    return channel


def clipped(sound: Floats) -> Floats:
    """With 30 dB too much gain."""
    return _sixteen_bits(np.clip(sound / np.abs(sound).max() * 10 ** (30 / 20), -1, 1))


def automatic_gain(sound: Floats, range_db: float = 30) -> Floats:
    """It levels all that is within `range_db` of the sound's peak, ducks within 5 ms, and recovers within 0.2 s."""
    size, envelope, envelopes = RATE_HZ // 200, 0.0, []
    for peak in np.abs(sound[: len(sound) // size * size]).reshape(-1, size).max(axis=1).tolist():
        envelope = max(peak, envelope * (1 - 0.005 / 0.2))
        envelopes.append(envelope)
    gains = 0.5 / np.maximum(envelopes, max(envelopes) * 10 ** (-range_db / 20))
    return _sixteen_bits(np.clip(sound * np.interp(np.arange(len(sound)) / size - 1, range(len(gains)), gains), -1, 1))


def _sixteen_bits(sound: np.ndarray) -> Floats:
    return np.asarray(np.round(sound * 32768) / 32768, np.float32)


CHANNELS: dict[str, Channel] = {
    "50 Hz hum, 12 dB under the peak": hum(50, 1),
    "60.1 Hz hum with 9 harmonics, likewise": hum(60.1, 9),
    "Clipped by 30 dB": clipped,
    "Fast automatic gain, over 15 dB": partial(automatic_gain, range_db=15),
    "Fast automatic gain, over 30 dB": automatic_gain,
    "30 dB quieter": quieter,
    "Floor sensor, 90 Hz ring, 700 Hz cutoff": floor_sensor(90, 4, 700),
    "Floor sensor, 260 Hz ring, 1 kHz cutoff": floor_sensor(260, 6, 1000),
}
