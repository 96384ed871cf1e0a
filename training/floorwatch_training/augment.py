"""The same sound as another body, room, sensor and background might give it.

Falls and other sounds go through the same steps, so that no step's trace can become a cue.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import soxr
from scipy import fft

from floorwatch.arrays import Floats
from floorwatch.detect.features import band_edges_hz
from floorwatch.detect.frontend import FrontEnd
from floorwatch.synthesis import Random, add, log_uniform
from floorwatch_training.recipe import Data, Variations

SENSORS = 4000


def peak_power(sound: Floats, rate_hz: int) -> float:
    """Of the loudest 100 ms."""
    size = rate_hz // 10
    parts = sound[: len(sound) // size * size].reshape(-1, size)
    return float(np.einsum("ij,ij->i", parts, parts).max()) / size + 1e-20


def at_speed(sound: Floats, impact: int, speed: float) -> Floats:
    """As long as before, and with sample `impact` in its place."""
    stretched = soxr.resample(sound, speed, 1, "LQ")
    start, moved = round(impact / speed) - impact, np.zeros_like(sound)
    add(moved, stretched, -start)
    return moved


def through_floor(log_mels: np.ndarray, front: FrontEnd, chance: float, rng: Random) -> np.ndarray:
    """Some of them as a closed box on the floor would give them: ringing low, and with neither treble nor hiss."""
    chosen = np.flatnonzero(rng.random(len(log_mels)) < chance)
    octaves = np.log2(band_edges_hz(front)[1:-1] / 300)
    ranges = (0.7, 2.5), (10, 30), (-2.3, 1.5), (0.2, 0.9), (0, 18)
    cutoff, slope_db, ring, width, ring_db = (rng.uniform(low, high, (len(chosen), 1)) for low, high in ranges)
    gain_db = ring_db * np.exp(-(((octaves - ring) / width) ** 2)) - slope_db * np.maximum(octaves - cutoff, 0)
    coloured = log_mels[chosen] + gain_db[:, None].astype(np.float32)
    log_mels = log_mels.copy()
    log_mels[chosen] = np.maximum(coloured - coloured.max(axis=(1, 2), keepdims=True), -front.range_db)
    return log_mels


def recoloured(log_mels: np.ndarray, front: FrontEnd, data: Data, rng: Random) -> Floats:
    """A cheap last variation, so that an example is never met twice alike."""
    coloured = through_floor(log_mels.astype(np.float32), front, data.through_floor, rng)
    if data.recolour_db:
        knots = rng.normal(0, data.recolour_db, (len(log_mels), 1, 8)) * rng.random((len(log_mels), 1, 1))
        shares = np.maximum(0, 1 - np.abs(np.linspace(0, 7, front.bands) - np.arange(8)[:, None]))
        coloured += (knots @ shares).astype(np.float32)
        # Half of them also take on some of another's average spectrum, which is mostly that of its recorder.
        means, parts = coloured.mean(axis=1, keepdims=True), rng.uniform(-0.6, 0.6, (len(log_mels), 1, 1)).clip(0)
        coloured += (parts * (rng.permutation(means) - means)).astype(np.float32)
        coloured = np.maximum(coloured - coloured.max(axis=(1, 2), keepdims=True), -front.range_db)
    return coloured


class Augmenter:
    """Varies excerpts of `length` samples that have their impact at sample `impact`."""

    def __init__(
        self,
        chances: Variations,
        rate_hz: int,
        length: int,
        impact: int,
        responses: Sequence[Floats],
        backgrounds: Sequence[Floats],
    ) -> None:
        self._rate_hz, self._length, self._impact = rate_hz, length, impact
        self._chances = chances
        self._size = fft.next_fast_len(length + rate_hz // 4, real=True)
        self._times_s = ((np.arange(length) - impact) / rate_hz).astype(np.float32)
        self._hz = np.maximum(fft.rfftfreq(self._size, 1 / rate_hz), 5).astype(np.float32)
        self._octaves = np.log2(self._hz / 300)
        self._rooms = [self._spectrum(r[max(0, int(np.argmax(np.abs(r))) - 8) :][: rate_hz // 2]) for r in responses]
        self._backgrounds = backgrounds
        self._sensors: dict[int, Floats] = {}

    def __call__(self, sound: Floats, rng: Random, *, plain: bool = False) -> Floats:
        """A `plain` variation keeps the recording's own room and sensor."""
        chances = self._chances
        most = 1.08 if plain else chances.speed
        sound = at_speed(sound, self._impact, log_uniform(rng, 1 / most, most))
        if rng.random() < chances.cut:  # short clips have such edges, so falls must have them too
            sound[: self._impact - round(rng.uniform(0.05, 0.7) * self._rate_hz)] = 0
        if rng.random() < chances.cut:
            sound[self._impact + round(rng.uniform(0.3, 0.9) * self._rate_hz) :] = 0
        if not plain:
            spectrum = self._spectrum(sound) * self._any_sensor(rng)
            if self._rooms and rng.random() < chances.room:
                spectrum *= self._rooms[rng.integers(len(self._rooms))]
            sound = self._sound(spectrum)
        # The background is set against what the sensor hears of the sound, or a high-pass would bury most falls.
        sound /= np.sqrt(peak_power(sound, self._rate_hz))
        if self._backgrounds and rng.random() < chances.background:
            sound += self._background(rng) * 10 ** (-rng.uniform(5, 35) / 20)
        sound += self._hiss(rng) * 10 ** (-rng.uniform(17, 60) / 20)
        if rng.random() < chances.gain_control:
            sound = self._gain_control(sound, rng)
        if rng.random() < chances.clipping:
            limit = float(np.abs(sound).max()) * log_uniform(rng, 0.02, 0.7)
            sound = np.clip(sound, -limit, limit)
        if rng.random() < 0.05:  # the stream starts or ends here
            sound[self._times_s < -rng.uniform(0.05, 0.7)] = 0
        if rng.random() < 0.05:
            sound[self._times_s > rng.uniform(0.3, 0.9)] = 0
        return sound

    def _any_sensor(self, rng: Random) -> Floats:
        """Making one takes longer than using it, so they are kept and met again."""
        number = int(rng.integers(SENSORS))
        if number not in self._sensors:
            self._sensors[number] = self._sensor(rng)
        return self._sensors[number]

    def _spectrum(self, sound: Floats) -> np.ndarray:
        return np.asarray(fft.rfft(sound, self._size))

    def _sound(self, spectrum: np.ndarray) -> Floats:
        sound: Floats = fft.irfft(spectrum, self._size)[: self._length].astype(np.float32, copy=False)
        return sound

    def _sensor(self, rng: Random) -> Floats:
        """The gain at each frequency of some microphone in some enclosure."""
        knots = np.linspace(-4, 4, 9)
        gain_db = np.interp(self._octaves, knots, rng.normal(0, 3, 9) + knots * rng.normal(0, 2)).astype(np.float32)
        gain_db *= rng.random() < self._chances.colour
        if rng.random() < self._chances.modes:  # or the network learns the few rooms of its falls by their modes
            gain_db += np.interp(self._octaves, np.linspace(-4, 4, 40), rng.normal(0, 4.5, 40))
        if rng.random() < self._chances.resonance:
            gain_db += rng.uniform(5, 18) * np.exp(
                -(((self._octaves - rng.uniform(-2, 2)) / rng.uniform(0.2, 0.8)) ** 2)
            )
        if rng.random() < self._chances.high_pass:
            gain_db += np.minimum(self._octaves - rng.uniform(-2.6, 0.4), 0) * rng.uniform(6, 24)
        if rng.random() < self._chances.low_pass:
            gain_db -= np.maximum(self._octaves - rng.uniform(0.5, 3.2), 0) * rng.uniform(6, 30)
        gain: Floats = np.exp(gain_db * 0.1151)
        return gain

    def _background(self, rng: Random) -> Floats:
        source = self._backgrounds[int(rng.integers(len(self._backgrounds)))]
        part = np.resize(source[rng.integers(max(1, len(source) - self._length)) :][: self._length], self._length)
        part = part - part.mean()
        if rng.random() < 0.5:
            part = self._sound(self._spectrum(part) * self._any_sensor(rng))
        return part / np.float32(np.sqrt(peak_power(part, self._rate_hz)))

    def _hiss(self, rng: Random) -> Floats:
        noise = _noise(int(rng.integers(8)), self._rate_hz)
        return noise[rng.integers(len(noise) - self._length) :][: self._length]

    def _gain_control(self, sound: Floats, rng: Random) -> Floats:
        """Automatic gain ducks at once and recovers slowly; noise suppression lowers the quiet parts."""
        size = self._rate_hz // int(rng.choice([100, 200, 400]))
        parts = np.abs(sound[: len(sound) // size * size]).reshape(-1, size)
        levels = np.log((parts.max(axis=1) if rng.random() < 0.5 else parts.mean(axis=1)) + 1e-6)
        recovery = np.arange(len(levels)) * size / self._rate_hz / log_uniform(rng, 0.06, 1.2)
        held = np.maximum.accumulate(levels + recovery) - recovery
        strength = max(-1, rng.uniform(-1.7, 0.6))  # at -1, which is common, every sound comes out equally loud
        gain = np.exp((held - held.max()).clip(-rng.uniform(1.3, 3.8)) * strength)
        places = (np.arange(len(gain)) + rng.uniform(0, 2)) * size
        top = float(np.abs(sound).max()) * log_uniform(rng, 1, 4)  # what gets through before it ducks is clipped
        return np.asarray(np.clip(sound * np.interp(_indices(len(sound)), places, gain), -top, top), np.float32)


@cache
def _indices(length: int) -> np.ndarray:
    return np.arange(length, dtype=np.float64)


@cache
def _noise(colour: int, rate_hz: int) -> Floats:
    """Half a minute at unit power, from white (0) to brown (7)."""
    spectrum = fft.rfft(np.random.default_rng(colour).standard_normal(32 * rate_hz))
    noise = fft.irfft(spectrum / (1 + fft.rfftfreq(32 * rate_hz, 1 / rate_hz) / 60) ** (colour / 7))
    return np.asarray(noise / noise.std(), np.float32)
