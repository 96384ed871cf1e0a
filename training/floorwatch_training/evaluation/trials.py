"""One clip through the detector, and counts over many."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, computed_field
from scipy.stats import binomtest, chi2

from floorwatch.arrays import Floats
from floorwatch.detect.channels import judge_channels
from floorwatch.detect.gate import Event
from floorwatch.detect.hold import ONE_FALL_S
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict
from floorwatch_training.corpus import Clip, impact_s, samples
from floorwatch_training.evaluation.channels import RATE_HZ, Channel, unchanged

AT_IMPACT_S = 1.0  # an alarm further from the impact than this was raised by something else
TUMBLE_DB = 6.0


@dataclass(frozen=True)
class Trial:
    clip: Clip
    alarms: int  # in a fall clip, only those at the impact
    sure: bool  # one of them was raised at once
    score: float  # the best, likewise; 0 if the gate let nothing through


def play(sound: Floats, profile: RoomProfile) -> list[Verdict]:
    """As `floorwatch replay` would."""
    return list(judge_channels(profile, RATE_HZ, 1, np.array_split(sound[:, None], 1 + len(sound) // (30 * RATE_HZ))))


def hear(clip: Clip, profile: RoomProfile, channel: Channel = unchanged) -> list[Verdict]:
    return play(channel(samples(clip.path, RATE_HZ)), profile)


def is_the_fall(event: Event, clip: Clip) -> bool:
    """At the impact or, in a tumble, at an earlier one that is nearly as loud."""
    early_s = impact_s(clip) - event.offset_s
    if not AT_IMPACT_S < early_s < ONE_FALL_S:
        return abs(early_s) <= AT_IMPACT_S
    sound, size = samples(clip.path, RATE_HZ), RATE_HZ // 8
    earlier, loudest = (
        sound[max(0, round(at_s * RATE_HZ) - size // 2) :][:size].var() for at_s in (event.offset_s, impact_s(clip))
    )
    return bool(earlier >= loudest * 10 ** (-TUMBLE_DB / 10))


def run(clips: Iterable[Clip], profile: RoomProfile, channel: Channel = unchanged) -> list[Trial]:
    trials = []
    for clip in clips:
        verdicts = [v for v in hear(clip, profile, channel) if not clip.is_fall or is_the_fall(v.event, clip)]
        best = max((verdict.score for verdict in verdicts), default=0)
        trials.append(Trial(clip, sum(v.fall for v in verdicts), any(v.sure for v in verdicts), best))
    return trials


def is_person(clip: Clip) -> bool:
    """A fall that the manifest does not say anything else of is a person's."""
    return clip.is_fall and clip.actor in ("person", "")


def is_dummy(clip: Clip) -> bool:
    return clip.is_fall and clip.actor == "dummy"


class Share(BaseModel):
    count: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[object]) -> "Share":
        counted = [bool(outcome) for outcome in outcomes]
        return cls(count=sum(counted), of=len(counted))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        low, high = binomtest(self.count, self.of).proportion_ci(method="wilson") if self.of else (0, 1)
        return round(float(low), 4), round(float(high), 4)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.count}/{self.of} = {self.count / self.of:.1%} ({low:.1%} to {high:.1%})" if self.of else ""


class Rate(BaseModel):
    count: int
    hours: float

    def per(self, hours: float, unit: str) -> str:
        """With the exact Poisson interval, at 95%."""
        if not self.hours:
            return ""
        low, high = chi2.ppf(0.025, 2 * self.count) / 2 if self.count else 0, chi2.ppf(0.975, 2 * self.count + 2) / 2
        scale = hours / self.hours
        interval = f"({low * scale:.1f} to {high * scale:.1f})"
        return f"{self.count} in {self.hours:.2f} h = {self.count * scale:.1f} {unit} {interval}"


class Row(BaseModel):
    case: str
    found: Share
    false_alarms: Share


def tally(case: str, trials: Sequence[Trial]) -> Row:
    found, false = (Share.among(t.alarms for t in trials if t.clip.is_fall == fall) for fall in (True, False))
    return Row(case=case, found=found, false_alarms=false)
