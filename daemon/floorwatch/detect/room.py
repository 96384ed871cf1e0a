"""The decision in one room: the model's bank, with whatever the room has been taught."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect.bank import Bank, margin, mean_of_least
from floorwatch.detect.model import Model

if TYPE_CHECKING:
    from floorwatch.detect.detector import Verdict

SENSITIVITY_STEPS = range(-2, 3)
STEP = 0.05  # of the threshold
NEAR_MISS = 0.8  # of the threshold
CLEAR = 0.15  # this far over the model's threshold, a sound is a fall whatever has been taught as normal
NORMAL_PULL = 0.8  # a taught sound counts as this much nearer than it is
SHOT_COPIES = 3  # an event is compared with this many of a shot's copies
AS_LOUD_DB, TOO_FAINT_DB = 10.0, 25.0  # under a shot's prominence, its pull starts to fade, and has gone


@dataclass(frozen=True, slots=True)
class Neighbour:
    label: str
    distance: float
    taught: bool  # from this room, not from the model's bank


@dataclass(frozen=True)
class Shot:
    """One enrolled fall."""

    copies: Bank
    pull: float  # fitted to the room
    prominence_db: float
    floor_db: float

    def distance(self, embedding: Floats, prominence_db: float) -> float:
        """A faint sound must be much more like the shot than a loud one, to count as near it."""
        faint = min(1, max(0, self.prominence_db - prominence_db - AS_LOUD_DB) / (TOO_FAINT_DB - AS_LOUD_DB))
        return mean_of_least(self.copies.distances(embedding), SHOT_COPIES) * (self.pull + faint * (2 - self.pull))


@dataclass(frozen=True)
class RoomProfile:
    """Immutable, so one thread can build a new one while another decides with the old."""

    model: Model
    shots: tuple[Shot, ...] = ()
    normals: Bank | None = None
    sensitivity: int = 0
    decider: Callable[["Verdict", "RoomProfile"], bool] | None = None  # has the last word on near misses and alarms

    @classmethod
    def untaught(cls, model: Model) -> Self:
        return cls(model)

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

    def compare(self, embedding: Floats, prominence_db: float) -> tuple[float, float, float]:
        """As `Bank.compare`, with the room's falls but before its ordinary sounds."""
        score, to_falls, to_others = self.model.bank.compare(embedding, self.model.rule)
        to_shots = min((shot.distance(embedding, prominence_db) for shot in self.shots), default=to_falls)
        if to_shots < to_falls:
            to_falls, score = to_shots, max(score, self.model.rule.from_margin(margin(to_shots, to_others)))
        return score, to_falls, to_others

    def score(self, embedding: Floats, prominence_db: float) -> float:
        """From 0 to 1; higher is more like a fall."""
        score, to_falls, to_others = self.compare(embedding, prominence_db)
        if self.normals and self.near_miss <= score < self.clear:
            to_normals = NORMAL_PULL * float(self.normals.distances(embedding).min())
            if to_normals < to_others:
                score = min(score, self.model.rule.from_margin(margin(to_falls, to_normals)))
        return score

    def nearest(self, embedding: Floats, count: int = 5) -> list[Neighbour]:
        found = []
        for bank in filter(None, (self.model.bank, self.normals, *(shot.copies for shot in self.shots))):
            distances = bank.distances(embedding)
            taught = bank is not self.model.bank
            found += [
                Neighbour(bank.labels[i], round(float(distances[i]), 3), taught) for i in np.argsort(distances)[:count]
            ]
        return sorted(found, key=lambda neighbour: neighbour.distance)[:count]
