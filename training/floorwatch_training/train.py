"""From a corpus and a recipe to a model folder."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch_training import templates
from floorwatch_training.corpus import Corpus
from floorwatch_training.examples import Examples, as_recorded, augmented
from floorwatch_training.export import to_onnx, write_model
from floorwatch_training.fit import fit
from floorwatch_training.network import Encoder
from floorwatch_training.recipe import Recipe


@dataclass(frozen=True)
class Trained:
    encoder: Encoder
    bank: Bank
    rule: Rule
    examples: Examples


def learn(corpus: Corpus, recipe: Recipe, checkpoint: Path | None = None) -> Trained:
    rng, front = np.random.default_rng(recipe.seed), recipe.front_end
    kept = templates.kept_for_bank(corpus.clips, recipe, rng)
    seen = Corpus(tuple(clip for clip in corpus.clips if clip not in kept), corpus.responses)
    examples = augmented(seen, front, recipe.data, rng) if recipe.data.augment else as_recorded(seen.clips, front)
    encoder = fit(examples, recipe, checkpoint)
    if recipe.bank.kind == "balanced":
        bank = templates.balanced_bank(encoder, as_recorded(corpus.clips, front), kept, rng)
    else:
        bank = templates.drawn_bank(encoder, examples, recipe, rng)
    return Trained(encoder, bank, templates.rule_for(bank, recipe), examples)


def train(corpus: Corpus, recipe: Recipe, folder: Path) -> Model:
    """Does only what is left to do: a checkpoint or a finished model of the same data and recipe is taken up."""
    corpus = Corpus(tuple(c for c in corpus.clips if c.source not in recipe.data.never_train_on), corpus.responses)
    made_from = _provenance(corpus, recipe)
    try:
        if (finished := Model(folder)).manifest.made_from == made_from:
            return finished
    except FloorwatchError:
        pass
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / f"checkpoint-{hashlib.sha256(repr(made_from).encode()).hexdigest()[:12]}.pt"
    trained = learn(corpus, recipe, checkpoint)
    onnx = to_onnx(trained.encoder, recipe.front_end, trained.examples.log_mels[:64])
    write_model(folder, onnx, trained.bank, recipe.front_end, trained.rule, made_from)
    checkpoint.unlink(missing_ok=True)
    return Model(folder)


def _provenance(corpus: Corpus, recipe: Recipe) -> dict[str, Any]:
    digest = hashlib.sha256()
    for clip in corpus.clips:
        digest.update(f"{clip.label} {clip.room} {clip.impact_s}".encode() + clip.path.read_bytes())
    for path in corpus.responses:
        digest.update(path.read_bytes())
    sources = Counter(clip.source or "unnamed" for clip in corpus.clips)
    data = {"sha256": digest.hexdigest(), "clips": dict(sources), "falls": sum(c.is_fall for c in corpus.clips)}
    return {"data": data, "recipe": recipe.model_dump(mode="json")}
