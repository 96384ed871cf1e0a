"""Scenes composed from left-out clips: long, busy ones, and short ones in which one sound follows another."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel

from floorwatch.arrays import Floats
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.synthesis import add
from floorwatch_training.corpus import Clip, impact_s, samples
from floorwatch_training.evaluation.channels import RATE_HZ
from floorwatch_training.evaluation.splits import deal
from floorwatch_training.evaluation.teaching import taught
from floorwatch_training.evaluation.trials import AT_IMPACT_S, Rate, Share, play

SNRS_DB = (20, 10, 0)
FADE = RATE_HZ // 10
FALL_EVERY_S = 8
AFTER_S = 46.0  # longer than a suspect waits


class Scenes(BaseModel):
    found: dict[int, Share] = {snr: Share(count=0, of=0) for snr in SNRS_DB}
    false_alarms: Rate = Rate(count=0, hours=0)

    def add(self, scene: Floats, falls: Sequence[Clip], profile: RoomProfile) -> None:
        self.false_alarms.count += sum(verdict.fall for verdict in play(scene, profile))
        self.false_alarms.hours += len(scene) / RATE_HZ / 3600
        for snr_db, share in self.found.items():
            mixed, times_s = with_falls(scene, falls, snr_db)
            alarms_s = np.array([verdict.event.offset_s for verdict in play(mixed, profile) if verdict.fall])
            share.count += sum(bool(np.any(np.abs(alarms_s - at_s) <= AT_IMPACT_S)) for at_s in times_s)
            share.of += len(times_s)


def join(clips: Sequence[Clip], rng: np.random.Generator) -> Floats:
    """One after another with no gaps, each within 6 dB of the same power, over a faint hiss."""
    parts = [samples(clips[index].path, RATE_HZ) for index in rng.permutation(len(clips))]
    scene = np.zeros(sum(map(len, parts)) + FADE, np.float32)
    at = 0
    for part in parts:
        ramp = (
            np.minimum(np.arange(len(part))[::-1], np.arange(len(part)) * (1 if len(part) > RATE_HZ else FADE)) / FADE
        )
        gain = 0.01 * 10 ** (rng.uniform(-6, 6) / 20) / max(float(part.std()), 1e-6)
        add(scene, ((part - part.mean()) * np.minimum(ramp, 1) * gain).astype(np.float32), at)
        at += max(len(part) - FADE, FADE)
    return scene[:at] + 1e-4 * rng.standard_normal(min(at, len(scene)), np.float32)


def with_falls(scene: Floats, falls: Sequence[Clip], snr_db: float) -> tuple[Floats, list[float]]:
    """The ratio is of the fall's power, over the second from 0.3 s before its impact, to the scene's over the
    three seconds around it. Also returns the times of the impacts."""
    mixed = scene.copy()
    spacing_s = max(FALL_EVERY_S, len(scene) // RATE_HZ // (len(falls) + 1))
    times_s = [float(at) for at in range(spacing_s, len(scene) // RATE_HZ - 2, spacing_s)][: len(falls)]
    for clip, at_s in zip(falls, times_s, strict=False):
        sound, impact, at = samples(clip.path, RATE_HZ), round(impact_s(clip) * RATE_HZ), round(at_s * RATE_HZ)
        loudest = sound[max(0, impact - 3 * RATE_HZ // 10) :][:RATE_HZ]
        gain = scene[at - 3 * RATE_HZ // 2 :][: 3 * RATE_HZ].std() / loudest.std() * 10 ** (snr_db / 20)
        add(mixed, sound * gain, at - impact)
    return mixed, times_s


def quiet_of(sound: Floats, seconds: float, rng: np.random.Generator) -> Floats:
    """Noise with the colour and level of the sound's own quietest moments: its room, with nothing going on."""
    size, length = RATE_HZ // 10, round(seconds * RATE_HZ)
    frames = np.resize(sound, max(size, len(sound) // size * size)).reshape(-1, size)
    powers = frames.var(axis=1)
    quietest = frames[np.argsort(np.where(powers > 0, powers, np.inf))[: 1 + len(frames) // 8]]
    spectra = np.abs(np.fft.rfft((quietest - quietest.mean(axis=1, keepdims=True)) * np.hanning(size))) ** 2
    gain = np.interp(np.fft.rfftfreq(length), np.fft.rfftfreq(size), np.sqrt(spectra.mean(axis=0)))
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) * gain, length)
    return np.asarray(noise * min(quietest.std(axis=1).mean(), peak(sound) / 10) / (noise.std() + 1e-20), np.float32)


def peak(sound: Floats) -> float:
    """The level of the loudest 60 ms, as an amplitude."""
    size = RATE_HZ * 6 // 100
    return float(np.resize(sound, max(size, len(sound) // size * size)).reshape(-1, size).std(axis=1).max()) + 1e-9


def followed_by(sound: Floats, later: Sequence[Clip], under_db: float, rng: np.random.Generator) -> Floats:
    """The sound, then AFTER_S of its room. Over that come the `later` clips one by one, `under_db` fainter."""
    after = quiet_of(sound, AFTER_S, rng) + sound.mean()
    at = RATE_HZ // 2
    for clip in later:
        part = samples(clip.path, RATE_HZ)
        fade = np.minimum(1, np.minimum(np.arange(len(part)), np.arange(len(part))[::-1]) / 40)
        add(
            after,
            np.asarray((part - part.mean()) * fade * peak(sound) / peak(part) * 10 ** (-under_db / 20), np.float32),
            at,
        )
        at += len(part)
    return np.concatenate((sound, after))


def under(sound: Floats, background: Floats, under_db: float, rng: np.random.Generator) -> Floats:
    """With a stretch of `background` throughout, whose loudest moment is `under_db` fainter than the sound's."""
    part = np.resize(background[rng.integers(max(1, len(background) - len(sound))) :], len(sound))
    return np.asarray(sound + part * peak(sound) / peak(part) * 10 ** (-under_db / 20), np.float32)


def rooms(model: Model, clips: Sequence[Clip]) -> Iterator[tuple[Floats, list[Clip], RoomProfile]]:
    """Each half of the groups makes a scene. With it come half the falls, and a room taught the other half's scene."""
    rng, plain = np.random.default_rng(0), RoomProfile(model)
    falls, others = [c for c in clips if c.is_fall], [c for c in clips if not c.is_fall]
    halves = deal(others, {clip: clip.group for clip in others}, 2)
    scenes = [join(half, rng) for half in halves] if all(halves) else []
    for half, scene in enumerate(scenes):
        yield scene, falls[half::2], taught(model, [("normal", play(scenes[1 - half], plain))])
