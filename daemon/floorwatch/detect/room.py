"""The decision in one room: the model's bank, with whatever the room has been taught."""

from dataclasses import dataclass

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect.model import Model


@dataclass(frozen=True, slots=True)
class Neighbour:
    label: str
    distance: float
    taught: bool  # from this room, not from the model's bank


@dataclass(frozen=True)
class RoomProfile:
    """Immutable, so one thread can build a new one while another decides with the old."""

    model: Model
    threshold: float

    @classmethod
    def untaught(cls, model: Model) -> "RoomProfile":
        return cls(model, model.rule.threshold)

    def score(self, embedding: Floats) -> float:
        """From 0 to 1; higher is more like a fall."""
        return self.model.bank.score(embedding, self.model.rule)

    def nearest(self, embedding: Floats, count: int = 5) -> list[Neighbour]:
        distances = self.model.bank.distances(embedding)
        return [Neighbour(self.model.bank.labels[i], float(distances[i]), False) for i in np.argsort(distances)[:count]]
