"""Changes of gain and sensor to test with. They share no code with training's augmentation."""

from collections.abc import Callable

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


def _sixteen_bits(sound: np.ndarray) -> Floats:
    return np.asarray(np.round(sound * 32768) / 32768, np.float32)


CHANNELS: dict[str, Channel] = {
    "30 dB quieter": quieter,
    "Floor sensor, 90 Hz ring, 700 Hz cutoff": floor_sensor(90, 4, 700),
    "Floor sensor, 260 Hz ring, 1 kHz cutoff": floor_sensor(260, 6, 1000),
}
