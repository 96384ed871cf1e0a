"""`floorwatch-train evaluate CORPUS`: which model is measured on which clips."""

from pathlib import Path

from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch_training.calibration import calibrated
from floorwatch_training.corpus import Clip, Corpus
from floorwatch_training.evaluation import retraining
from floorwatch_training.evaluation.protocol import Results, Unheard, evaluate
from floorwatch_training.evaluation.splits import by_source
from floorwatch_training.recipe import Evaluation, Recipe
from floorwatch_training.train import train_splits


def of_recipe(corpus: Corpus, recipe: Recipe, work: Path, retrain_shots: int = 0) -> Results:
    """Trains a model for each fold, and measures it on the sources that it left out."""
    folds = by_source(corpus, recipe.data.set_aside)
    models = calibrated(train_splits(folds, recipe, work), folds, recipe)
    results = _evaluate([Unheard(models[fold.name], fold.test) for fold in folds], corpus, recipe)
    for fold in folds if retrain_shots else ():
        results.rooms += retraining.compare(fold, models[fold.name], recipe, work, retrain_shots)
    return results


def of_model(corpus: Corpus, recipe: Recipe, folder: Path, *, set_aside: bool) -> Results:
    """On the sources that its manifest does not list as trained on: either the set-aside ones, or all the others."""
    model = Model(folder)
    heard = set(model.manifest.made_from.get("data", {}).get("clips", ())) - {"unnamed"}
    clips = [c for c in corpus.clips if c.source not in heard and (c.source in recipe.data.set_aside) == set_aside]
    if not clips:
        raise FloorwatchError(f"no source is left to measure on; {folder} was trained on: {', '.join(sorted(heard))}")
    return _evaluate([Unheard(model, clips)], corpus, recipe)


def _evaluate(tests: list[Unheard], corpus: Corpus, recipe: Recipe) -> Results:
    roles = _roles(recipe.evaluation, [clip for test in tests for clip in test.clips])
    return evaluate(tests, roles, [clip for clip in corpus.clips if clip.source not in recipe.data.set_aside])


def _roles(roles: Evaluation, clips: list[Clip]) -> Evaluation:
    """In a corpus that has none of the recipe's home sources, every clip without a fall is home sound."""
    return roles if any(clip.source in roles.home for clip in clips) else roles.model_copy(update={"home": ()})
