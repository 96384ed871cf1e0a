"""What a live enrolment or a check took from the room, laid before a person. Nothing here teaches anything."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict
from floorwatch.errors import FloorwatchError
from floorwatch.ids import new_id
from floorwatch.store.snippet import Snippet
from floorwatch.teach.gather import Gathered
from floorwatch.teach.impact import is_impact
from floorwatch.teach.teach import DB_PER_SCORE

Step = Literal["enroll_fall", "enroll_normal", "check"]

DROPS_OFFERED = 3
FAINT_DB = 20.0  # over the background; a dummy anywhere in the room stands out by more
OVERLOADED = 0.005  # of the samples
LIKE_A_FALL = "It sounds like a fall. Keep it only if you know that it was neither a fall nor the dummy."


@dataclass(frozen=True)
class Proposed:
    """One sound. `doubts` are reasons to think that it is not what the step asked for."""

    snippet: Snippet
    where: str
    score: float
    doubts: list[str]
    found: bool = False  # it raised an alarm, or would have after the wait
    sure: bool = False


@dataclass(frozen=True)
class Proposal:
    step: Step
    sounds: list[Proposed]  # for a drop, the likeliest first
    id: str = field(default_factory=new_id)

    def chosen(self, numbers: list[int], *, despite_doubts: bool) -> list[Proposed]:
        """Raises FloorwatchError unless they make sense for the step. A check may have none: its drop went unheard."""
        if not set(numbers) <= set(range(len(self.sounds))):
            raise FloorwatchError("that sound is not among those that were heard")
        sounds = [self.sounds[number] for number in sorted(set(numbers))]
        if self.step != "enroll_normal" and len(sounds) > 1:
            raise FloorwatchError("choose the one sound that was the drop")
        if self.step != "check" and not sounds:
            raise FloorwatchError("no sound was chosen, so nothing was taught")
        if not despite_doubts and (doubts := [doubt for sound in sounds for doubt in sound.doubts]):
            raise FloorwatchError(f"nothing was kept, because of a doubt: {doubts[0]}")
        return sounds


class Collector:
    """Takes the verdicts of one step, in bounded memory, and then proposes the sounds that the step asked for."""

    def __init__(self, step: Step, profile: RoomProfile) -> None:
        self.step, self._profile, self._front = step, profile, profile.model.front
        self.heard = 0
        self._ordinary = Gathered("normal", self._front)
        self._drops: list[tuple[Verdict, float]] = []  # the likeliest first, each with its time in the step
        self._walks: dict[float, float] = {}  # when each began and ended, as the detector counts time

    def add(self, verdict: Verdict, at_s: float) -> None:
        """Only a suspect's first verdict belongs here: the installer's own steps will drop it."""
        self.heard += 1
        if verdict.walk_began_s is not None:
            self._walks[verdict.walk_began_s] = verdict.event.offset_s
        if self.step == "enroll_normal":
            self._ordinary.add(verdict, at_s=at_s)
        elif _alarmed(verdict) or is_impact(verdict.event.audio, self._front):
            self._drops = sorted([*self._drops, (verdict, at_s)], key=lambda drop: -_rank(drop[0]))[:DROPS_OFFERED]

    def propose(self) -> Proposal:
        if self.step != "enroll_normal":
            return Proposal(self.step, [self._drop(verdict, at_s) for verdict, at_s in self._drops])
        sounds = [
            Proposed(each.snippet, each.where, each.score, [LIKE_A_FALL] * (each.score >= self._profile.threshold))
            for each in self._ordinary.sounds()
        ]
        return Proposal(self.step, sounds)

    def _drop(self, verdict: Verdict, at_s: float) -> Proposed:
        event, snippet = verdict.event, Snippet.of(verdict.event, self._front)
        in_a_walk = any(began_s <= event.offset_s <= ended_s for began_s, ended_s in self._walks.items())
        teaching = self.step == "enroll_fall"  # in a check, a drop that is hard to hear is the very thing to find out
        doubts = {
            "It came in a run of steps, like a footstep.": in_a_walk and not verdict.sure,
            "It does not sound like a fall.": teaching and verdict.score < self._profile.near_miss,
            "It was faint for a drop.": teaching and snippet.prominence_db < FAINT_DB,
            "It overloaded the input. Lower the gain.": teaching and np.mean(np.abs(event.audio) > 0.98) > OVERLOADED,
        }
        reasons = [words for words, holds in doubts.items() if holds]
        return Proposed(snippet, f"at {at_s:.1f} s", verdict.score, reasons, _alarmed(verdict), verdict.sure)


def _alarmed(verdict: Verdict) -> bool:
    return verdict.fall or verdict.bounce or verdict.suspect


def _rank(verdict: Verdict) -> float:
    return verdict.event.loudness_db + DB_PER_SCORE * verdict.score
