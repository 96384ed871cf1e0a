"""`floorwatch-train train`: the model, with a room's enrolment and fusion's references if they are asked for."""

import tempfile
from pathlib import Path

import soundfile

from floorwatch.detect.bank import FALL
from floorwatch.detect.model import Model
from floorwatch.teach.archive import Contents
from floorwatch_training import references
from floorwatch_training.corpus import Clip, Corpus
from floorwatch_training.evaluation.splits import Split, by_room
from floorwatch_training.export import rewrite
from floorwatch_training.recipe import Recipe
from floorwatch_training.templates import ENROLLED
from floorwatch_training.train import train_splits

WHOLE = "whole"


def build(corpus: Corpus, recipe: Recipe, out: Path, work: Path, enrolment: Contents) -> Model:
    """`work` keeps the checkpoints, and the models of the folds that give the references."""
    with tempfile.TemporaryDirectory() as folder:
        whole = Split(WHOLE, with_enrolment(corpus, enrolment, Path(folder)), ())
        folds = by_room(corpus) if recipe.fusion else []
        models = train_splits([whole, *folds], recipe, work)
    arrays = {}
    if folds:
        known = references.Opinions.joined([references.gather(models[fold.name], fold.test) for fold in folds])
        arrays = references.as_arrays(references.calibrate(known, models[WHOLE].rule.threshold))
    return rewrite(models[WHOLE], out, scorers=models[WHOLE].scorers | arrays)


def with_enrolment(corpus: Corpus, enrolment: Contents, folder: Path) -> Corpus:
    """The paper's route: the room's fall joins the simulated ones in training. Its sounds are written to `folder`."""
    clips = list(corpus.clips)
    for lesson, snippets in enrolment:
        for snippet in snippets:
            path = folder / f"enrolled-{len(clips)}.wav"
            soundfile.write(path, snippet.audio / max(1, abs(snippet.audio).max()), snippet.rate_hz, "PCM_32")
            label = FALL if lesson.kind == "fall" else "room_sound"
            clips.append(Clip(path.name, path, label, ENROLLED, ENROLLED, ENROLLED, impact_s=snippet.impact_s))
    return Corpus(tuple(clips), corpus.responses)
