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
    If the model has a judge, it is asked about each sound that reaches `screen`, and has `judge_share` of the say.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["margin", "vote"] = "margin"
    k: int = Field(5, ge=1)
    threshold: float = Field(0.5, gt=0, le=1)
    sure: float | None = Field(None, gt=0, le=1)  # a fall that scores less is a suspect; without it, none is
    step: float = Field(0.04, gt=0, lt=0.5)  # of the threshold, for each step of sensitivity
    screen: float = Field(0, ge=0, le=1)
    judge_share: float = Field(0.5, ge=0, le=1)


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

    def least_distances(self, embeddings: Floats) -> Floats:
        """From each of many embeddings to its nearest template."""
        parts = np.array_split(embeddings, 1 + len(embeddings) // 256)
        least = np.concatenate([(self._lengths - 2 * part @ self.embeddings.T).min(axis=1) for part in parts])
        distances: Floats = np.sqrt(np.maximum(least + np.einsum("ij,ij->i", embeddings, embeddings), 0))
        return distances

    def score(self, embedding: Floats, rule: Rule) -> float:
        distances = self.distances(embedding)
        if rule.kind == "vote":
            k = min(rule.k, len(distances))
            return int(np.count_nonzero(np.argpartition(distances, k - 1)[:k] < self.falls)) / k
        to_falls = mean_of_least(distances[: self.falls], rule.k)
        to_others = mean_of_least(distances[self.falls :], rule.k)
        return to_others / max(to_falls + to_others, 1e-9)


def mean_of_least(distances: Floats, k: int) -> float:
    k = min(k, len(distances))
    return float(np.partition(distances, k - 1)[:k].sum()) / k
