"""From a corpus and a recipe to a model folder."""

import contextlib
import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch_training import templates
from floorwatch_training.corpus import Corpus
from floorwatch_training.evaluation.splits import Split
from floorwatch_training.examples import Examples, as_recorded, augmented
from floorwatch_training.export import rewrite, to_onnx, write_model
from floorwatch_training.fit import fit
from floorwatch_training.parallel import on_every_core
from floorwatch_training.recipe import Recipe
from floorwatch_training.svm import scorer_arrays


@dataclass(frozen=True)
class Trained:
    encoder: nn.Module
    bank: Bank
    rule: Rule
    examples: Examples


def learn(corpus: Corpus, recipe: Recipe, checkpoint: Path | None = None) -> Trained:
    rng, front = np.random.default_rng(recipe.seed), recipe.front_end
    kept = templates.kept_for_bank(corpus.clips, recipe, rng)
    seen = Corpus(tuple(clip for clip in corpus.clips if clip not in kept), corpus.responses)
    recorded = as_recorded(seen.clips, front)
    examples = augmented(seen, front, recipe.data, rng) if recipe.data.augment else recorded
    encoder = fit(examples, recorded, recipe, checkpoint)
    if recipe.bank.kind == "balanced":
        bank = templates.balanced_bank(encoder, as_recorded(corpus.clips, front), kept, rng)
    else:
        bank = templates.drawn_bank(encoder, examples, recorded, recipe, rng)
    return Trained(encoder, bank, templates.rule_for(bank, recipe), examples)


def train(corpus: Corpus, recipe: Recipe, folder: Path) -> Model:
    """Does only what is left to do: a checkpoint or a finished model of the same data and recipe is taken up."""
    corpus = trainable(corpus, recipe)
    sources = Counter(clip.source or "unnamed" for clip in corpus.clips)
    data = {"sha256": fingerprint(corpus), "clips": dict(sources), "falls": sum(c.is_fall for c in corpus.clips)}
    made_from = {"data": data, "recipe": recipe.model_dump(mode="json")}
    with contextlib.suppress(FloorwatchError):
        finished = Model(folder)
        if _but_for_rule(finished.manifest.made_from) == _but_for_rule(made_from):
            return rewrite(finished, folder, rule=templates.rule_for(finished.bank, recipe), made_from=made_from)
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / f"checkpoint-{hashlib.sha256(repr(made_from).encode()).hexdigest()[:12]}"
    trained = learn(corpus, recipe, checkpoint)
    onnx = to_onnx(trained.encoder, recipe.front_end, trained.examples.log_mels[:64])
    scorers = scorer_arrays(trained.examples, recipe.seed)
    write_model(folder, onnx, trained.bank, scorers, recipe.front_end, trained.rule, made_from)
    shutil.rmtree(checkpoint)
    return Model(folder)


def train_splits(splits: Sequence[Split], recipe: Recipe, folder: Path) -> dict[str, Model]:
    """Each into the folder of its name."""
    on_every_core(_train_only, [(split.train, recipe, folder / split.name) for split in splits])
    return {split.name: Model(folder / split.name) for split in splits}


def trainable(corpus: Corpus, recipe: Recipe) -> Corpus:
    left_out = recipe.data.never_train_on
    return Corpus(
        tuple(c for c in corpus.clips if c.source not in left_out and c.name not in left_out), corpus.responses
    )


def fingerprint(corpus: Corpus) -> str:
    digest = hashlib.sha256()
    for clip in corpus.clips:
        digest.update(f"{clip.label} {clip.group} {clip.room} {clip.impact_s}".encode() + clip.path.read_bytes())
    for path in corpus.responses:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _but_for_rule(made_from: dict[str, Any]) -> dict[str, Any]:
    """Another decision rule needs no new training."""
    return made_from | {"recipe": made_from.get("recipe", {}) | {"rule": None}}


def _train_only(corpus: Corpus, recipe: Recipe, folder: Path) -> None:
    train(corpus, recipe, folder)  # a loaded model cannot be sent back from a worker
