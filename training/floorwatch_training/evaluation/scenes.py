"""Long, busy scenes joined from left-out clips, with falls laid over them."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel

from floorwatch.arrays import Floats
from floorwatch.detect.detector import Detector, Verdict
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.synthesis import add
from floorwatch_training.corpus import Clip, impact_s, samples
from floorwatch_training.evaluation.channels import RATE_HZ
from floorwatch_training.evaluation.splits import deal
from floorwatch_training.evaluation.teaching import taught
from floorwatch_training.evaluation.trials import AT_IMPACT_S, Rate, Share

SNRS_DB = (20, 10, 0)
FADE = RATE_HZ // 10
FALL_EVERY_S = 8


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


def play(scene: Floats, profile: RoomProfile) -> Iterator[Verdict]:
    return Detector(profile, RATE_HZ).run(np.array_split(scene, 1 + len(scene) // (10 * RATE_HZ)))


def rooms(model: Model, clips: Sequence[Clip]) -> Iterator[tuple[Floats, list[Clip], RoomProfile]]:
    """Each half of the groups makes a scene. With it come half the falls, and a room taught the other half's scene."""
    rng, plain = np.random.default_rng(0), RoomProfile(model)
    falls, others = [c for c in clips if c.is_fall], [c for c in clips if not c.is_fall]
    halves = deal(others, {clip: clip.group for clip in others}, 2)
    scenes = [join(half, rng) for half in halves] if all(halves) else []
    for half, scene in enumerate(scenes):
        yield scene, falls[half::2], taught(model, [("normal", play(scenes[1 - half], plain))])
