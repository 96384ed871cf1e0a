"""The template bank and its k-nearest-neighbour score."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from floorwatch.arrays import Floats

FALL = "fall"


class Rule(BaseModel):
    """How distances become a score from 0 to 1; a score at or above `threshold` is a fall.

    `margin` weighs the mean distance to the k nearest other sounds against that to the k nearest falls.
    `vote` is the share of falls among the k nearest templates; with a threshold of 1/k it is the paper's rule.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["margin", "vote"] = "margin"
    k: int = Field(5, ge=1)
    threshold: float = Field(0.5, gt=0, le=1)

    @property
    def odds(self) -> float:
        """A sound alarms while the falls are at most this many times as far from it as the other sounds."""
        return 1 / self.threshold - 1 if self.kind == "margin" else 1

    def from_margin(self, value: float) -> float:
        """A room's own sounds are always weighed by margin. Under a vote, an even margin is the threshold."""
        return value if self.kind == "margin" else min(1, 2 * value * self.threshold)


class Bank:
    """Embeddings (n, size), each with the label of the sound that it came from."""

    def __init__(self, embeddings: Floats, labels: list[str]) -> None:
        order = sorted(range(len(labels)), key=lambda index: labels[index] != FALL)
        self.embeddings = np.ascontiguousarray(embeddings[order], np.float32)
        self.labels = [labels[index] for index in order]
        self.falls = self.labels.count(FALL)  # they come first
        self._lengths = np.einsum("ij,ij->i", self.embeddings, self.embeddings)

    def distances(self, embedding: Floats) -> Floats:
        """Euclidean, to every template."""
        squares = self._lengths - self.embeddings @ (2 * embedding) + embedding @ embedding
        distances: Floats = np.sqrt(np.maximum(squares, 0))
        return distances

    def compare(self, embedding: Floats, rule: Rule) -> tuple[float, float, float]:
        """The score, and the mean distances to the k nearest falls and to the k nearest other sounds."""
        distances = self.distances(embedding)
        to_falls, to_others = (
            mean_of_least(distances[: self.falls], rule.k),
            mean_of_least(distances[self.falls :], rule.k),
        )
        if rule.kind == "margin":
            return margin(to_falls, to_others), to_falls, to_others
        k = min(rule.k, len(distances))
        return int(np.count_nonzero(np.argpartition(distances, k - 1)[:k] < self.falls)) / k, to_falls, to_others

    def score(self, embedding: Floats, rule: Rule) -> float:
        return self.compare(embedding, rule)[0]


def margin(to_falls: float, to_others: float) -> float:
    return to_others / max(to_falls + to_others, 1e-9)


def mean_of_least(distances: Floats, k: int) -> float:
    k = min(k, len(distances))
    return float(np.partition(distances, k - 1)[:k].sum()) / k
