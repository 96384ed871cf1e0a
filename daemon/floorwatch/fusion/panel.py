"""The box's four scorers, which fail in different ways, and their fusion. Only near misses and alarms come here."""

import logging
import math
from dataclasses import dataclass

import numpy as np

from floorwatch.detect.bank import mean_of_least
from floorwatch.detect.detector import Verdict
from floorwatch.detect.room import RoomProfile
from floorwatch.fusion.ranking import Array, clarity
from floorwatch.fusion.supervector import Svm, Ubm

log = logging.getLogger(__name__)

SCORERS = ("margin", "svm", "novelty", "level")
ENOUGH_NORMALS = 5
FURTHEST = 4.0  # so that no single scorer can outshout the rest without limit


@dataclass(frozen=True)
class Fused:
    clarity: float  # raw: near -1 for a clear fall
    weights: dict[str, float]  # of the scorers that spoke


@dataclass(frozen=True)
class References:
    """The scorers' opinions of labelled events, from models that had not heard them, on the shared scale."""

    centre: Array
    spread: Array
    positives: Array
    negatives: Array
    alpha: float
    cut: float  # a raw clarity at or below this is a fall

    def scaled(self, raw: Array) -> Array:
        """In standard deviations from half way between the typical fall and the typical other sound."""
        return np.clip((raw - self.centre) / self.spread, -FURTHEST, FURTHEST)

    def fuse(self, raw: Array) -> Fused:
        spoke = np.flatnonzero(~np.isnan(raw))
        found, weights = clarity(
            self.scaled(raw)[None, spoke], self.positives[:, spoke], self.negatives[:, spoke], alpha=self.alpha
        )
        return Fused(
            round(float(found[0]), 5), {SCORERS[i]: round(float(w), 3) for i, w in zip(spoke, weights[0], strict=True)}
        )


def opinions(verdict: Verdict, profile: RoomProfile) -> Array:
    """In the order of SCORERS, each higher for a fall. NaN is a scorer that does not know the room yet."""
    arrays = profile.model.scorers
    ubm = Ubm(arrays["priors"], arrays["means"], arrays["variances"])
    svm = Svm(arrays["vectors"], arrays["coefficients"], float(arrays["intercept"]), float(arrays["gamma"]))
    spectrum = svm.decide(ubm.supervector(profile.model.encoder.log_mel(verdict.event.audio)))
    normals = profile.normals and profile.normals.bank
    novelty = math.nan
    if normals and len(normals.labels) >= ENOUGH_NORMALS:
        novelty = mean_of_least(normals.distances(verdict.embedding), 3)
    return np.array(
        [verdict.score, spectrum, novelty, math.nan if verdict.above_usual_db is None else verdict.above_usual_db]
    )


def references(profile: RoomProfile) -> References | None:
    arrays = profile.model.scorers
    if "positives" not in arrays:
        return None
    centre, spread, positives, negatives = (
        arrays[k].astype(float) for k in ("centre", "spread", "positives", "negatives")
    )
    return References(centre, spread, positives, negatives, float(arrays["alpha"]), float(arrays["cut"]))


def fuse(verdict: Verdict, profile: RoomProfile) -> Fused | None:
    """None for a model that was trained without fusion."""
    known = references(profile)
    return known.fuse(opinions(verdict, profile)) if known else None


def decide(verdict: Verdict, profile: RoomProfile) -> bool:
    """A clear fall does not wait for the other scorers, and their failure leaves the decision to the k-NN."""
    if verdict.score >= profile.clear:
        return True
    try:
        if known := references(profile):
            return known.fuse(opinions(verdict, profile)).clarity <= known.cut + 0.1 * profile.sensitivity
    except Exception:
        log.exception("fusion failed")
    return verdict.score >= profile.threshold
