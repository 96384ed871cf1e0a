"""Takes mains hum out of a stream, harmonics and all, and leaves a stream without hum untouched.

Hum is the one sound that repeats exactly. It is measured in the quiet moments of the last 1.6 s, and its continuation
is subtracted from what comes next. Unlike a notch filter, that delays nothing and does not make an impact ring.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from floorwatch.arrays import Flags, Floats

MAINS_HZ = (50, 60)
DRIFT_HZ = 0.6  # of a weak grid and a cheap card's clock together
NEAR_ENOUGH_HZ = 0.002
HARMONICS = 40
SPAN = 8  # frames of 0.1 s between measurements; a frame holds whole cycles of either frequency
PIECES = 5  # in a frame
LEAST_REPEATS = 9  # frames that resemble the next, in two spans, before a measurement is worth its cost
WORTH_REMOVING = 1.0  # of the power of all else


class HumFilter:
    """Takes mono blocks of any size. It holds back the stream's first span, and at most 20 ms after that."""

    def __init__(self, rate_hz: int) -> None:
        self._rate_hz, self._piece = rate_hz, rate_hz // 50
        self._frame = PIECES * self._piece
        self._span = SPAN * self._frame
        self._sound: Floats = np.zeros(0, np.float32)  # from the start of a span
        self._given = 0
        self._hz = 0.0
        self._hum: Floats | None = None  # over the present span

    @property
    def power(self) -> float:
        """Of the hum that is being taken out."""
        return 0.0 if self._hum is None else float(self._hum @ self._hum) / self._span

    @property
    def held(self) -> Floats:
        """What has been pushed and not yet given back."""
        return self._sound[self._given :]

    def push(self, block: Floats, *, last: bool = False) -> Floats:
        sound, span = np.concatenate((self._sound, block)), self._span
        self._sound = sound
        if not self._given:
            if len(sound) < span and not last:
                return sound[:0]
            self._hum = self._measure(sound[:span], ahead=False)
        start, stop = self._given, len(sound) if last else len(sound) // self._piece * self._piece
        ends = range((start // span + 1) * span, stop + 1, span)
        repeats = _repeats(self._frames(sound[: ends[-1]])).tolist() if ends else []
        cleaned = sound[start:stop].copy()
        for end in ends:
            self._subtract(cleaned, start, end - span)
            frame = end // self._frame
            if self._hum is not None or sum(repeats[max(0, frame - 2 * SPAN) : frame - 1]) >= LEAST_REPEATS:
                self._hum = self._measure(sound[max(0, end - 2 * span) : end], ahead=True)
        self._subtract(cleaned, start, stop // span * span)
        forgotten = max(0, stop // span - 1) * span
        self._sound, self._given = sound[forgotten:], stop - forgotten
        return cleaned

    def _subtract(self, cleaned: Floats, cleaned_start: int, span_start: int) -> None:
        if self._hum is None:
            return
        part = cleaned[max(0, span_start - cleaned_start) : span_start + self._span - cleaned_start]
        pieces = part[: len(part) // self._piece * self._piece].reshape(-1, self._piece)
        hum = self._hum[max(0, cleaned_start - span_start) :][: len(part)]
        part[pieces.size :] -= hum[pieces.size :]
        # Subtracting a hum that has stopped would make one.
        pieces -= hum[: pieces.size].reshape(pieces.shape) * (pieces.var(axis=1, keepdims=True) > self.power / 4)

    def _frames(self, sound: Floats) -> Floats:
        return sound[: len(sound) // self._frame * self._frame].reshape(-1, self._frame)

    def _measure(self, sound: Floats, *, ahead: bool) -> Floats | None:
        """The hum over the span that follows `sound`, or over its own first span. None if there is too little."""
        frames = self._frames(sound)
        if _repeats(frames).sum() < (self._hum is None):
            return None
        frames = frames - frames.mean(axis=1, keepdims=True)
        times_s = np.arange(len(frames) + SPAN, dtype=np.float64) * (self._frame / self._rate_hz)
        guesses_hz = MAINS_HZ if self._hum is None else (self._hz,)
        fits = [_Fit(frames, times_s[: len(frames)], hz, self._rate_hz) for hz in guesses_hz]
        fit = max(fits, key=lambda each: each.clearness)
        if min(abs(fit.true_hz - hz) for hz in MAINS_HZ) > DRIFT_HZ or fit.clearness < 2 * WORTH_REMOVING:
            return None
        if abs(fit.true_hz - fit.hz) > NEAR_ENOUGH_HZ:
            fit = _Fit(frames, fit.times_s, round(fit.true_hz, 3), self._rate_hz)
        self._hz = fit.hz
        hum = fit.at(times_s[-SPAN:] if ahead else times_s[:SPAN])
        return hum if hum @ hum > WORTH_REMOVING * fit.rest * len(hum) else None


class _Fit:
    """The harmonics of about `hz` in each frame. Quiet frames count most, so an impact does not disturb it."""

    def __init__(self, frames: Floats, times_s: NDArray[np.float64], hz: float, rate_hz: int) -> None:
        self.hz, self.times_s = hz, times_s
        self._waves, solver = _harmonics(hz, rate_hz, frames.shape[1])
        parts = frames @ self._waves.T @ solver
        rests = frames - parts @ self._waves
        others, whole = (np.einsum("ij,ij->i", each, each).astype(float) / each.shape[1] for each in (rests, frames))
        weights = (whole > 1e-16) / (others + 1e-7 * whole + 1e-30)  # digital silence says nothing
        self._weights = weights = weights / max(weights.sum(), 1e-30)
        self.rest = float(weights @ others) + 1e-30
        self._phasors = parts.view(np.complex64)
        self._orders = np.arange(1, self._phasors.shape[1] + 1)
        strengths = weights @ np.abs(self._phasors) ** 2
        self.clearness = float(strengths.sum()) / self.rest
        self.true_hz = self._frequency(int(np.argmax(strengths[:8])))

    def _frequency(self, index: int) -> float:
        """From how one harmonic's phase turns: roughly between neighbouring frames, then finely over all."""
        weights, times_s, order = self._weights, self.times_s, index + 1
        turning = self._phasors[:, index] * np.exp(-2j * np.pi * order * self.hz * times_s)
        rough = np.angle(np.minimum(weights[1:], weights[:-1]) @ (turning[1:] * turning[:-1].conj())) / times_s[1]
        turning *= np.exp(-1j * rough * times_s)
        phases, spread_s = np.angle(turning * np.conj(weights @ turning)), times_s - weights @ times_s
        fine = weights @ (phases * spread_s) / max(weights @ spread_s**2, 1e-9)
        return self.hz + float(rough + fine) / (2 * np.pi * order)

    def at(self, times_s: NDArray[np.float64]) -> Floats:
        """The hum in frames that start at these times, of only those harmonics that hold steady."""
        turns = 2j * np.pi * self.true_hz * self._orders
        still = self._phasors * np.exp(-np.outer(self.times_s, turns))
        mean = self._weights @ still
        mean *= np.abs(mean) ** 2 > 2 * self._weights @ np.abs(still - mean) ** 2
        phasors = (mean * np.exp(np.outer(times_s, turns))).astype(np.complex64)
        return np.asarray(phasors.view(np.float32) @ self._waves).ravel()


@lru_cache(6)
def _harmonics(hz: float, rate_hz: int, size: int) -> tuple[Floats, Floats]:
    """A cosine and a negative sine for each harmonic, and the matrix that turns products with them into a fit."""
    orders = np.arange(1, min(HARMONICS, int(0.45 * rate_hz / hz)) + 1)
    angles = (2 * np.pi * (np.outer(orders * hz / rate_hz, np.arange(size)) % 1)).astype(np.float32)
    waves = np.stack((np.cos(angles), -np.sin(angles)), axis=1).reshape(-1, size)
    waves -= waves.mean(axis=1, keepdims=True)
    return waves, np.linalg.inv(waves @ waves.T).astype(np.float32)


def _repeats(frames: Floats) -> Flags:
    """Which frames are much like the next in their bass, as hum makes them."""
    step = max(1, frames.shape[1] // 50)
    low = np.einsum("ijk->ij", frames[:, : 50 * step].reshape(len(frames), 50, step))
    low -= low.mean(axis=1, keepdims=True)
    powers = np.einsum("ij,ij->i", low, low)
    return np.asarray(np.einsum("ij,ij->i", low[1:], low[:-1]) > 0.3 * (powers[1:] + powers[:-1]))
