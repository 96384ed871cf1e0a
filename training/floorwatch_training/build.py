"""`floorwatch-train train`: the model, with thresholds and fusion's references from data that was left out."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import soundfile

from floorwatch.detect.bank import FALL
from floorwatch.detect.model import Model
from floorwatch.teach.archive import Contents
from floorwatch_training import references
from floorwatch_training.calibration import calibrated
from floorwatch_training.corpus import Clip, Corpus
from floorwatch_training.evaluation.splits import Split, by_source
from floorwatch_training.export import rewrite
from floorwatch_training.recipe import Recipe
from floorwatch_training.templates import ENROLLED
from floorwatch_training.train import train_splits

WHOLE = "whole"


def build(corpus: Corpus, recipe: Recipe, out: Path, work: Path, enrollment: Contents) -> Model:
    """`work` keeps the examples, the checkpoints and the models of the folds."""
    folds = by_source(corpus, recipe.data.set_aside) if recipe.fusion or recipe.calibration else []
    parts = tuple(Corpus(fold.test, corpus.responses) for fold in folds) or (corpus,)
    with tempfile.TemporaryDirectory() as folder:
        models = train_splits([*folds, Split(WHOLE, with_enrollment(parts, enrollment, Path(folder)))], recipe, work)
    models = calibrated(models, folds, recipe)
    arrays = {}
    if recipe.fusion:
        known = references.Opinions.joined([references.gather(models[fold.name], fold.test) for fold in folds])
        arrays = references.as_arrays(references.calibrate(known, models[WHOLE].rule.threshold))
    return rewrite(models[WHOLE], out, scorers=models[WHOLE].scorers | arrays)


def with_enrollment(parts: Sequence[Corpus], enrollment: Contents, folder: Path) -> tuple[Corpus, ...]:
    """The paper's route: the room's fall joins the simulated ones in training. Its sounds are written to `folder`."""
    clips = list(parts[0].clips)
    for lesson, snippets in enrollment:
        for snippet in snippets:
            path = folder / f"enrolled-{len(clips)}.wav"
            soundfile.write(path, snippet.audio / max(1, abs(snippet.audio).max()), snippet.rate_hz, "PCM_32")
            label = FALL if lesson.kind == "fall" else "room_sound"
            clips.append(Clip(path.name, path, label, ENROLLED, ENROLLED, ENROLLED, impact_s=snippet.impact_s))
    return Corpus(tuple(clips), parts[0].responses), *parts[1:]
