"""The fusion paper's comparison, with the box's own scorers. Each fold's references come from the other folds."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import numpy as np
from sklearn.linear_model import LogisticRegression

from floorwatch.arrays import Flags
from floorwatch.detect.room import RoomProfile
from floorwatch.fusion import ranking
from floorwatch.fusion.panel import SCORERS, References, decide
from floorwatch.fusion.ranking import Array
from floorwatch_training import references
from floorwatch_training.calibration import calibrated
from floorwatch_training.corpus import Corpus
from floorwatch_training.evaluation import scenes
from floorwatch_training.evaluation.splits import by_source
from floorwatch_training.evaluation.trials import Row, run, tally
from floorwatch_training.recipe import Recipe
from floorwatch_training.train import train_splits

NOISY_SHARE, NOISY_SCORERS, NOISE = 0.2, 2, 3.0  # in standard deviations


@dataclass
class Comparison:
    precision: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # for each fold
    with_noise: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    alphas: list[float] = field(default_factory=list)
    clips: list[Row] = field(default_factory=list)
    in_scenes: dict[str, scenes.Scenes] = field(default_factory=dict)


def compare(corpus: Corpus, recipe: Recipe, folder: Path) -> Comparison:
    folds, result, rng = by_source(corpus, recipe.data.set_aside), Comparison(), np.random.default_rng(0)
    models = calibrated(train_splits(folds, recipe, folder), folds, recipe)
    heard = [references.gather(models[fold.name], fold.test) for fold in folds]
    for fold, own in zip(folds, heard, strict=True):
        model = models[fold.name]
        known = references.calibrate(
            references.Opinions.joined([h for h in heard if h is not own]), model.rule.threshold
        )
        result.alphas.append(known.alpha)
        clean = known.scaled(own.raw)
        noisy = clean.copy()
        for scorer in rng.choice(len(SCORERS), NOISY_SCORERS, replace=False):
            noisy[:, scorer] += rng.normal(0, NOISE, len(noisy)) * (rng.random(len(noisy)) < NOISY_SHARE)
        for table, scores in ((result.precision, clean), (result.with_noise, noisy)):
            for name, precision in precisions(scores, own.is_fall, known).items():
                table[name].append(precision)

        model.scorers |= references.as_arrays(known)
        rooms = list(scenes.rooms(model, fold.test))
        for name, decider in (("k-NN", None), ("fusion", decide)):
            result.clips.append(tally(f"{fold.name}, {name}", run(fold.test, RoomProfile(model, decider=decider))))
            totals = result.in_scenes[f"{fold.name}, {name}"] = scenes.Scenes()
            for scene, falls, profile in rooms:
                totals.add(scene, falls, replace(profile, decider=decider))
    return result


def precisions(scores: Array, is_fall: Flags, known: References) -> dict[str, float]:
    positives, negatives = known.positives, known.negatives
    labels = np.arange(len(positives) + len(negatives)) < len(positives)
    learned = LogisticRegression(class_weight="balanced").fit(np.concatenate((positives, negatives)), labels)
    raw, weights = ranking.clarity(scores, positives, negatives, alpha=known.alpha)
    rankings = {f"{name} alone": scores[:, index] for index, name in enumerate(SCORERS)} | {
        "plain average": scores.mean(axis=1),
        "learned fixed weights": learned.decision_function(scores),
        "clarity": -raw,
        "clarity, unsmoothed": -ranking.raw_clarity(scores, weights, positives, negatives, alpha=np.inf),
        "weighted score": ranking.weighted_score(scores, weights),
    }
    for n in range(1, len(SCORERS)):
        for form in get_args(ranking.Form):
            rankings[f"{n}-best, {form}"] = ranking.n_best(
                scores, weights, positives, negatives, n=n, form=form, alpha=known.alpha
            )
    return {name: ranking.average_precision(order, is_fall) for name, order in rankings.items()}
