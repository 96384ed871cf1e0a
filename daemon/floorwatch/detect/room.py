"""The decision in one room: the model's bank, with whatever the room has been taught.

Levels count only as prominence over the background, so no lesson depends on the gain it was recorded at.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect.bank import Bank
from floorwatch.detect.model import Model

if TYPE_CHECKING:
    from floorwatch.detect.detector import Verdict

SENSITIVITY_STEPS = range(-2, 3)
STEP = 0.04  # of the threshold
NEAR_MISS = 0.85  # of the threshold
CLEAR = 0.05  # this far over the model's threshold, a sound is a fall whatever has been taught as normal
OTHER_GAIN_DB = 20.0
NEAR, FAR = 1.6, 3.0  # in a shot's reaches: where its lift starts to fade, and has gone
AS_LOUD_DB, TOO_FAINT_DB = 10.0, 25.0  # under a shot's prominence: likewise


@dataclass(frozen=True, slots=True)
class Neighbour:
    label: str
    distance: float
    taught: bool  # from this room, not from the model's bank


@dataclass(frozen=True)
class Shot:
    """One enrolled fall. It lifts the scores of sounds like it, by as much as the model underrates it."""

    copies: Bank
    lift: float
    reach: float  # from its copies to the nearest sounds that are known not to be falls
    prominence_db: float
    floor_db: float

    def likeness(self, embedding: Floats, prominence_db: float) -> float:
        """From 0 to 1."""
        far = (float(self.copies.distances(embedding).min()) / self.reach - NEAR) / (FAR - NEAR)
        faint = (self.prominence_db - prominence_db - AS_LOUD_DB) / (TOO_FAINT_DB - AS_LOUD_DB)
        return min(1, max(0, 1 - far)) * min(1, max(0, 1 - faint))


@dataclass(frozen=True)
class Normals:
    """Sounds taught as normal. Each silences what lies within its reach, which ends short of the nearest known fall."""

    bank: Bank
    reaches: Floats

    def nearness(self, embedding: Floats) -> float:
        """Under 1 within the reach of any."""
        return float((self.bank.distances(embedding) / self.reaches).min())


@dataclass(frozen=True)
class RoomProfile:
    """Immutable, so one thread can build a new one while another decides with the old."""

    model: Model
    shots: tuple[Shot, ...] = ()
    normals: Normals | None = None
    sensitivity: int = 0
    decider: Callable[["Verdict", "RoomProfile"], bool] | None = None  # has the last word on near misses and alarms

    @property
    def threshold(self) -> float:
        return self.threshold_at(self.sensitivity)

    def threshold_at(self, sensitivity: int) -> float:
        return self.model.rule.threshold * (1 - STEP * sensitivity)

    @property
    def near_miss(self) -> float:
        return self.model.rule.threshold * NEAR_MISS

    @property
    def clear(self) -> float:
        return self.model.rule.threshold + CLEAR

    def unlike_its_shots(self, floor_db: float) -> bool:
        """Whether this background is so far from every shot's that the gain or the room must differ."""
        return min((abs(shot.floor_db - floor_db) for shot in self.shots), default=0) > OTHER_GAIN_DB

    def score(self, embedding: Floats, prominence_db: float) -> float:
        """From 0 to 1; higher is more like a fall."""
        score = unlifted = self.model.bank.score(embedding, self.model.rule)
        if self.shots:
            score = min(1, score + max(shot.lift * shot.likeness(embedding, prominence_db) for shot in self.shots))
        if self.normals and score >= self.near_miss and unlifted < self.clear:
            nearness = self.normals.nearness(embedding)
            if nearness < 1:
                return min(score, self.threshold_at(SENSITIVITY_STEPS[-1]) * nearness)
        return score

    def nearest(self, embedding: Floats, count: int = 5) -> list[Neighbour]:
        found = []
        normals = [self.normals.bank] if self.normals else []
        for bank in (self.model.bank, *normals, *(shot.copies for shot in self.shots)):
            distances, taught = bank.distances(embedding), bank is not self.model.bank
            found += [
                Neighbour(bank.labels[i], round(float(distances[i]), 3), taught) for i in np.argsort(distances)[:count]
            ]
        return sorted(found, key=lambda neighbour: neighbour.distance)[:count]
