"""Fusion's labelled references: the scorers' opinions of events in scenes that their model never met."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from floorwatch.arrays import Flags, Floats
from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch.fusion.panel import References, opinions
from floorwatch.fusion.ranking import Array, choose_alpha, clarity
from floorwatch_training.corpus import Clip
from floorwatch_training.evaluation import scenes
from floorwatch_training.evaluation.trials import AT_IMPACT_S, play

MOST = 200  # of each kind


@dataclass(frozen=True)
class Opinions:
    """Of the events that could matter: each fall's best, and every near miss or alarm that is no fall."""

    raw: Array  # (n, scorers)
    is_fall: Flags

    @classmethod
    def joined(cls, parts: Sequence["Opinions"]) -> "Opinions":
        return cls(np.concatenate([part.raw for part in parts]), np.concatenate([part.is_fall for part in parts]))


def gather(model: Model, clips: Sequence[Clip]) -> Opinions:
    rows, falls = [], []
    for scene, its_falls, profile in scenes.rooms(model, clips):
        events = [(v, False) for v in play(scene, profile) if v.fall or v.near_miss]
        for snr_db in scenes.SNRS_DB:
            mixed, times_s = scenes.with_falls(scene, its_falls, snr_db)
            heard = [v for v in play(mixed, profile) if v.score >= profile.near_miss]
            for at_s in times_s:
                if near := [v for v in heard if abs(v.event.offset_s - at_s) <= AT_IMPACT_S]:
                    events.append((max(near, key=lambda verdict: verdict.score), True))
        rows += [opinions(verdict, profile) for verdict, _ in events]
        falls += [fall for _, fall in events]
    raw = np.array(rows).reshape(-1, 4)
    complete = ~np.isnan(raw).any(axis=1)
    return Opinions(raw[complete], np.array(falls, bool)[complete])


def calibrate(known: Opinions, threshold: float) -> References:
    """Half of the events choose alpha against the other half. The cut keeps as many falls as the k-NN finds."""
    if min(known.is_fall.sum(), (~known.is_fall).sum()) < 10:
        raise FloorwatchError("too few left-out sounds for fusion's references; set fusion = false in the recipe")
    rng = np.random.default_rng(0)
    falls, others = (rng.permutation(known.raw[chosen]) for chosen in (known.is_fall, ~known.is_fall))
    centre = (np.median(falls, axis=0) + np.median(others, axis=0)) / 2
    spread = np.sqrt((falls.var(axis=0) + others.var(axis=0)) / 2) + 1e-9
    scale = References(centre, spread, falls, others, alpha=1, cut=0)
    positives, negatives = scale.scaled(falls[: 2 * MOST]), scale.scaled(others[: 2 * MOST])
    development = np.concatenate((positives[1::2], negatives[1::2]))
    relevant = np.arange(len(development)) < len(positives[1::2])
    alpha = choose_alpha(development, relevant, positives[::2], negatives[::2])
    positives, negatives = positives[:MOST], negatives[:MOST]
    of_falls = clarity(scale.scaled(falls), positives, negatives, alpha=alpha)[0]
    cut = float(np.quantile(of_falls, np.mean(falls[:, 0] >= threshold)))
    return replace(scale, positives=positives, negatives=negatives, alpha=alpha, cut=cut)


def as_arrays(references: References) -> dict[str, Floats]:
    return {name: np.asarray(part, np.float32) for name, part in vars(references).items()}
