"""Sets a model's thresholds from the falls that each fold's model never met."""

from collections.abc import Sequence

import numpy as np

from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch_training.evaluation.splits import Split
from floorwatch_training.evaluation.trials import is_dummy, is_person, run
from floorwatch_training.export import rewrite
from floorwatch_training.recipe import Recipe

LEAST_SUSPECTS = 0.05  # of score between the two thresholds


def calibrated(models: dict[str, Model], folds: Sequence[Split], recipe: Recipe) -> dict[str, Model]:
    """All of them, with the same thresholds. In a corpus without people's falls, every fall stands in for one."""
    if not (goal := recipe.calibration):
        return models
    trials = [t for fold in folds for t in run([c for c in fold.test if c.is_fall], RoomProfile(models[fold.name]))]
    people = [trial.score for trial in trials if is_person(trial.clip)] or [trial.score for trial in trials]
    dummies = [trial.score for trial in trials if is_dummy(trial.clip)] or [1.0]
    threshold = min(_reached_by(people, goal.people), _reached_by(dummies, goal.dummy))
    sure = min(_reached_by(people, goal.people * goal.people_sure), _reached_by(dummies, goal.dummy_sure))
    thresholds = {"threshold": threshold, "sure": min(1, round(max(sure, threshold + LEAST_SUSPECTS), 3))}
    return {
        name: rewrite(model, model.folder, rule=model.rule.model_copy(update=thresholds))
        for name, model in models.items()
    }


def _reached_by(scores: Sequence[float], share: float) -> float:
    return max(1, int(1000 * np.quantile(scores, 1 - share, method="lower"))) / 1000
