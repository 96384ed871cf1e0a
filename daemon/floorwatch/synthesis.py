"""A rough physical model of things hitting a floor. It drives the demo and adds to training; it proves nothing."""

import numpy as np

from floorwatch.arrays import Floats

Random = np.random.Generator


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def contact(rng: Random, rate_hz: int, *, corner_hz: float, spread_s: float, decay_s: float) -> Floats:
    """One second at unit peak. A softer body has a lower corner and a longer spread; the decay is to -60 dB."""
    times_s = np.arange(rate_hz, dtype=np.float32) / rate_hz
    hz = np.maximum(np.fft.rfftfreq(rate_hz, 1 / rate_hz), 1)
    gain = (1 + (hz / corner_hz) ** 2) ** -rng.uniform(0.5, 0.95) / (1 + (rng.uniform(30, 60) / hz) ** 4) ** 0.5
    noise = np.fft.irfft(gain * (rng.standard_normal(len(hz)) + 1j * rng.standard_normal(len(hz))), rate_hz)
    direct = np.exp(-times_s / spread_s) + rng.uniform(0.1, 0.6) * np.exp(-6.9 * times_s / decay_s)
    sound = noise * direct * (1 - np.exp(-3 * times_s / spread_s))
    return np.asarray(sound / np.abs(sound).max(), np.float32)


def fall(rng: Random, rate_hz: int, length: int, impact: int) -> Floats:
    """The trunk lands at sample `impact`; knees and hands come before it, and shoulders, head and limbs after."""
    sound, decay_s = np.zeros(length, np.float32), log_uniform(rng, 0.25, 0.9)
    trunk = contact(
        rng, rate_hz, corner_hz=log_uniform(rng, 70, 250), spread_s=log_uniform(rng, 0.02, 0.07), decay_s=decay_s
    )
    add(sound, trunk, impact - rate_hz // 40)
    for _ in range(rng.integers(2, 6)):
        limb = contact(
            rng, rate_hz, corner_hz=log_uniform(rng, 90, 600), spread_s=log_uniform(rng, 0.008, 0.04), decay_s=decay_s
        )
        delay_s = rng.normal(0.03, 0.15)
        add(sound, limb * log_uniform(rng, 0.15, 0.9) * np.exp(-abs(delay_s) * 2), impact + round(delay_s * rate_hz))
    return sound


def add(sound: Floats, part: Floats, at: int) -> None:
    """Mix in as much of `part` as fits."""
    room = sound[max(at, 0) : max(at + len(part), 0)]
    room += part[max(-at, 0) :][: len(room)]
