"""Made-up sounds that fill the corpus's gaps: it has few falls of people, and little talk, snoring or music.

They only ever train. Falls and other impacts are built from the same pieces, so that being made up is no cue.
"""

import io
import subprocess
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr
from scipy import fft

from floorwatch import synthesis
from floorwatch.arrays import Floats
from floorwatch.errors import FloorwatchError
from floorwatch.synthesis import Random, add, log_uniform

LANGUAGES = ("en-us", "en-gb", "de", "fr", "es", "it", "nl", "pl", "pt", "sv", "fi", "hu")
VOICES = ("m1", "m2", "m3", "m4", "m5", "m6", "m7", "f1", "f2", "f3", "f4", "f5", "croak", "klatt", "klatt3", "whisper")
ONSETS = ("b", "p", "d", "t", "g", "k", "m", "n", "l", "r", "s", "f", "h", "v", "br", "st", "pl", "")
ENDINGS = ("", "", "", "n", "m", "t", "p", "s", "k", "l", "nd")


class Impacts:
    """Builds impacts `length` samples long, loudest at sample `impact`, from recorded `thuds` and modelled ones."""

    def __init__(self, rate_hz: int, length: int, impact: int, thuds: Sequence[Floats]) -> None:
        self._rate_hz, self._length, self._impact, self._thuds = rate_hz, length, impact, thuds

    def tumble(self, rng: Random) -> Floats:
        """A person: knee, hand, hip and shoulder land one by one, more softly than a dummy, and clothes rustle."""
        sound, source = np.zeros(self._length, np.float32), self._source(rng)

        def light(low_hz: float, high_hz: float) -> Floats:
            return self._contact(rng, source, low_hz, high_hz) * self._decay(log_uniform(rng, 0.03, 0.2))

        self._place(sound, self._contact(rng, source, 70, 450), 0, 1)
        spread_s, bare_floor = rng.uniform(0.1, 0.35), rng.random() < 0.35
        for _ in range(rng.integers(1, 7)):
            part = light(600, 3000) if bare_floor and rng.random() < 0.5 else self._contact(rng, source, 80, 900)
            delay_s = rng.normal(0.03, spread_s)
            self._place(sound, part, delay_s, log_uniform(rng, 0.15, 0.95) * np.exp(-abs(delay_s)))
        stumbles_s = -0.1 - np.cumsum(rng.uniform(0.15, 0.5, 3)) if rng.random() < 0.3 else ()
        settling_s = rng.uniform(0.3, 0.9, rng.integers(1, 4)) if rng.random() < 0.3 else ()
        for at_s in (*stumbles_s, *settling_s):
            self._place(sound, light(100, 1500), at_s, log_uniform(rng, 0.04, 0.35))
        rustle = dulled(self._rustle(rng), self._rate_hz, log_uniform(rng, 300, 8000), 1)
        return np.asarray(sound + rustle / np.abs(rustle).max() * log_uniform(rng, 0.015, 0.35), np.float32)

    def walk(self, rng: Random) -> Floats:
        """Like steps at a steady pace, from socks to hard shoes. Each has its heel, its toe and perhaps a scuff."""
        sound, source = np.zeros(self._length, np.float32), self._source(rng)
        pace_s, toe_s, toe = log_uniform(rng, 0.38, 0.9), rng.uniform(0.04, 0.18), rng.uniform(0, 0.8)
        corner_hz, decay_s = log_uniform(rng, 70, 4000), log_uniform(rng, 0.03, 0.3)
        scuff, scuff_hz = log_uniform(rng, 0.005, 0.25), log_uniform(rng, 400, 6000)
        swell = np.hanning(round(rng.uniform(0.1, 0.4) * self._rate_hz))
        for step in range(-3, 4):
            at_s, gain = step * pace_s + rng.normal(0, 0.02), log_uniform(rng, 0.4, 1) if step else 1
            for delay_s, share in ((0, 1), (toe_s * rng.uniform(0.8, 1.2), toe * rng.uniform(0.5, 1))):
                part = self._contact(rng, source, corner_hz / 1.3, corner_hz * 1.3) * self._decay(decay_s)
                self._place(sound, part, at_s + delay_s, gain * share)
            rub = rng.standard_normal(len(swell)) * swell * _wander(rng, len(swell), 20, 0.6)
            self._place(sound, dulled(rub, self._rate_hz, scuff_hz, 1), at_s + rng.normal(0, 0.03), gain * scuff)
        return sound

    def knocks(self, rng: Random) -> Floats:
        """A few quick, even blows of a fist or a knuckle."""
        sound, count, pace_s = np.zeros(self._length, np.float32), rng.integers(3, 7), rng.uniform(0.12, 0.33)
        part = self._contact(rng, self._source(rng), 90, 900) * self._decay(log_uniform(rng, 0.015, 0.12))
        for number in np.arange(count) - rng.integers(count):
            self._place(sound, part, number * pace_s + rng.normal(0, 0.008), rng.uniform(0.6, 1) if number else 1)
        return sound

    def repeated(self, sound: Floats, rng: Random) -> Floats:
        """One recorded impact, again and again at a walking pace: steps, or banging that must not pass for steps."""
        pace_s, again = rng.uniform(0.35, 0.9), np.zeros(self._length, np.float32)
        part = sound[self._impact - self._rate_hz // 16 :][: self._rate_hz // 2]
        part = part * np.minimum(1, np.minimum(np.linspace(0, 50, len(part)), np.linspace(3, 0, len(part))))
        for number in range(-rng.integers(4), rng.integers(2, 5)):
            gain = log_uniform(rng, 0.5, 1) if number else 1
            self._place(again, part.astype(np.float32), number * pace_s + rng.normal(-0.03, 0.02), gain)
        return again

    def _source(self, rng: Random) -> Floats | None:
        return self._thuds[int(rng.integers(len(self._thuds)))] if self._thuds and rng.random() < 0.6 else None

    def _contact(self, rng: Random, source: Floats | None, low_hz: float, high_hz: float) -> Floats:
        """Half a second at unit peak, dulled above a corner between the two frequencies."""
        corner_hz, size = log_uniform(rng, low_hz, high_hz), self._rate_hz // 2
        if source is None:
            spread_s, decay_s = log_uniform(rng, 0.008, 0.06), log_uniform(rng, 0.1, 0.7)
            return synthesis.contact(rng, self._rate_hz, corner_hz=corner_hz, spread_s=spread_s, decay_s=decay_s)[:size]
        part = np.interp(np.arange(size) * rng.uniform(0.75, 1.3), np.arange(len(source)), source, right=0)
        part = dulled(part * self._decay(log_uniform(rng, 0.06, 0.5)), self._rate_hz, corner_hz * 3, rng.uniform(0, 1))
        return np.asarray(part / (np.abs(part).max() + 1e-12), np.float32)

    def _decay(self, time_s: float) -> Floats:
        return np.asarray(np.exp(-np.arange(self._rate_hz // 2) / (time_s * self._rate_hz)), np.float32)

    def _place(self, sound: Floats, part: Floats, at_s: float, gain: float) -> None:
        add(sound, part * np.float32(gain), self._impact + round((at_s - 0.03) * self._rate_hz))

    def _rustle(self, rng: Random) -> Floats:
        times_s = (np.arange(self._length, dtype=np.float32) - self._impact) / self._rate_hz
        swell = np.exp(-np.abs(times_s - rng.normal(0.05, 0.1)) / rng.uniform(0.15, 0.6))
        return np.asarray(rng.standard_normal(self._length, np.float32) * swell * _wander(rng, self._length, 40, 0.6))


def talk(rng: Random, rate_hz: int) -> Floats:
    """Some twenty seconds of nonsense in one of espeak-ng's voices."""

    def word() -> str:
        syllables = (rng.choice(ONSETS) + rng.choice(list("aeiouao")) for _ in range(rng.integers(1, 4)))
        return "".join(syllables) + str(rng.choice(ENDINGS)) + str(rng.choice(["", "", "", "", ",", ".", "!", "?"]))

    voice = f"{rng.choice(LANGUAGES)}+{rng.choice(VOICES)}"
    manner = ["-v", voice, "-p", str(rng.integers(5, 80)), "-s", str(rng.integers(110, 230))]
    try:
        command = ["espeak-ng", "--stdout", *manner, " ".join(word() for _ in range(40))]
        wav = subprocess.run(command, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise FloorwatchError("made-up talk needs espeak-ng; install it, or set data.imitations.talk = 0") from error
    sound, made_at_hz = soundfile.read(io.BytesIO(wav), dtype="float32")
    sound = soxr.resample(sound, made_at_hz, rate_hz)
    return np.asarray(sound * _wander(rng, len(sound), 60, 0.5), np.float32)


def snoring(rng: Random, rate_hz: int) -> Floats:
    """Breaths, most of them with the flutter of a soft palate, through a throat's resonances."""
    sound, at = np.zeros(20 * rate_hz, np.float32), rate_hz
    while at < len(sound):
        size = round(log_uniform(rng, 0.25, 1.8) * rate_hz)
        flutter_hz = log_uniform(rng, 20, 170) * _wander(rng, size, 5, 0.12)
        pulses = np.exp(-(np.cumsum(flutter_hz / rate_hz) % 1) * rng.uniform(3, 25))
        air = rng.standard_normal(size) * (pulses + log_uniform(rng, 0.02, 1))
        breath = air * log_uniform(rng, 0.05, 1.5) + (pulses - pulses.mean()) * (rng.random() < 0.8)
        octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / rate_hz), 20) / 300)
        gain_db = np.interp(octaves, np.linspace(-4, 4, 14), rng.normal(0, 7, 14)) - octaves * rng.uniform(0, 7)
        breath = fft.irfft(fft.rfft(breath) * 10 ** (gain_db / 20), size)
        swell = np.sin(np.pi * np.linspace(0, 1, size) ** log_uniform(rng, 0.5, 2)) ** 2
        add(sound, np.asarray(breath * swell * _wander(rng, size, 8, 0.4) / breath.std(), np.float32), at)
        at += size + round(rng.uniform(0.1, 1.2) * rate_hz)
    return sound


def music(rng: Random, rate_hz: int) -> Floats:
    """A bass, chords and a tune of plucked or held notes, and often drums."""
    sound, beat = np.zeros(15 * rate_hz, np.float32), round(rng.uniform(0.2, 0.6) * rate_hz)
    times_s, key_hz = np.arange(rate_hz, dtype=np.float32) / rate_hz, log_uniform(rng, 36, 75)
    for octave, chance in ((0, 0.6), (1, 0.3), (2, 0.5), (2, 0.4), (3, 0.6)):
        if octave and rng.random() < 0.3:
            continue
        partials = rng.uniform(0.2, 1, 8) / np.arange(1, 9) ** rng.uniform(0.5, 2.5)
        shape = np.exp(-times_s / log_uniform(rng, 0.08, 1.5)) * (1 - np.exp(-times_s / log_uniform(rng, 0.002, 0.05)))
        shape *= log_uniform(rng, 0.15, 1) * np.minimum(1, (1 - times_s) * 20)
        pitches_hz = key_hz * 2 ** (octave + np.array([0, 3, 5, 7, 10]) / 12)
        notes = [_tone(hz * times_s, partials[: int(rate_hz / 2 / hz)]) * shape for hz in pitches_hz]
        for at in range(0, len(sound), beat):
            if rng.random() < chance:
                add(sound, notes[rng.integers(len(notes))] * np.float32(rng.uniform(0.5, 1)), at)
    if rng.random() < 0.6:
        sweep = np.cumsum(rng.uniform(40, 70) + rng.uniform(30, 150) * np.exp(-times_s / 0.02)) / rate_hz
        kick = np.sin(2 * np.pi * sweep) * np.exp(-times_s / log_uniform(rng, 0.04, 0.25)) * log_uniform(rng, 0.5, 4)
        snare = rng.standard_normal(rate_hz) * np.exp(-times_s / log_uniform(rng, 0.02, 0.1)) * rng.uniform(0, 0.6)
        for number, at in enumerate(range(0, len(sound), beat)):
            add(sound, np.asarray(snare if number % 2 else kick, np.float32), at)
    return sound


def machine(rng: Random, rate_hz: int) -> Floats:
    """Motors, buzzers and alarm clocks that switch on and off, and gusts of rumble."""
    size = 10 * rate_hz
    cycles = np.cumsum(log_uniform(rng, 25, 2000) * _wander(rng, size, 10, rng.choice([0, 0.02]))) / rate_hz
    tone = _tone(cycles, rng.uniform(0, 1, 6)[: int(size / 2 / cycles[-1])] ** 3)
    noise = dulled(rng.standard_normal(size), rate_hz, log_uniform(rng, 20, 1500), rng.uniform(0.5, 2.5))
    if rng.random() < 0.55:
        return np.asarray(noise * _wander(rng, size, int(rng.integers(8, 40)), rng.uniform(0.6, 1.2)), np.float32)
    switched = (np.arange(size) / rate_hz / log_uniform(rng, 0.15, 3)) % 1 < rng.uniform(0.3, 0.7)
    return np.asarray((tone / tone.std() + noise / noise.std() * log_uniform(rng, 0.01, 1)) * switched, np.float32)


def dulled(sound: np.ndarray, rate_hz: int, corner_hz: float, order: float) -> Floats:
    """With 6 dB an octave less above the corner, for each order."""
    gain = (1 + (fft.rfftfreq(len(sound), 1 / rate_hz) / corner_hz) ** 2) ** (-order / 2)
    return np.asarray(fft.irfft(fft.rfft(sound) * gain, len(sound)), np.float32)


def _tone(cycles: np.ndarray, partials: np.ndarray) -> Floats:
    turns = (2 * np.pi * (cycles % 1)).astype(np.float32)
    return np.asarray(sum(size * np.sin(turns * (number + 1)) for number, size in enumerate(partials)), np.float32)


def _wander(rng: Random, size: int, knots: int, spread: float) -> Floats:
    """A gain that drifts about 1."""
    places = np.linspace(0, knots - 1, size)
    return np.exp(np.interp(places, np.arange(knots), rng.normal(0, spread, knots)).astype(np.float32))


STREAMS = {"talk": talk, "snoring": snoring, "music": music, "machine": machine}
