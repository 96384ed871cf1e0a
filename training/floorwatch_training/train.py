"""From recordings and a recipe to model folders. Only what is left to do is done."""

import contextlib
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.model import ENCODER, JUDGE, Model
from floorwatch.errors import FloorwatchError
from floorwatch_training import templates
from floorwatch_training.corpus import Clip, Corpus
from floorwatch_training.evaluation.splits import Split
from floorwatch_training.examples import Examples, as_recorded, augmented
from floorwatch_training.export import rewrite, to_onnx, write_model
from floorwatch_training.fit import fit_encoder, fit_judge
from floorwatch_training.parallel import on_every_core
from floorwatch_training.provenance import EXAMPLE_CODE, MODEL_CODE, code_digest, data_digest, short_digest
from floorwatch_training.recipe import Recipe
from floorwatch_training.svm import scorer_arrays

NEED_NO_TRAINING = {"rule", "calibration", "evaluation", "fusion"}  # of a recipe's keys


@dataclass(frozen=True)
class Trained:
    encoder: nn.Module
    bank: Bank
    rule: Rule
    examples: Examples


def learn(
    parts: Sequence[Corpus], recipe: Recipe, checkpoints: Path | None = None, work: Path | None = None
) -> Trained:
    """The encoder and its bank. Each part's variations are kept in `work`, for the other models that train on it."""
    rng, front = np.random.default_rng(recipe.seed), recipe.front_end
    clips = [clip for part in parts for clip in part.clips]
    kept = templates.kept_for_bank(clips, recipe, rng)
    seen = [Corpus(tuple(clip for clip in part.clips if clip not in kept), part.responses) for part in parts]
    examples = recorded = as_recorded([clip for clip in clips if clip not in kept], front)
    if recipe.data.augment:
        examples = Examples.joined([_variations(part, recipe, work) for part in seen])
    encoder = fit_encoder(examples, recipe, checkpoints)
    if recipe.bank.kind == "balanced":
        bank = templates.balanced_bank(encoder, as_recorded(clips, front), kept, rng)
    else:
        bank = templates.drawn_bank(encoder, examples, recorded, recipe, rng)
    return Trained(encoder, bank, templates.rule_for(bank, recipe), examples)


def train_splits(splits: Sequence[Split], recipe: Recipe, work: Path) -> dict[str, Model]:
    """Each into the folder of its name under `work`. A finished model of the same data, recipe and code is taken up."""
    jobs = [([trainable(part, recipe) for part in split.parts], recipe, work / split.name) for split in splits]
    jobs = [job for job in jobs if not _take_up(*job)]
    if recipe.data.augment and recipe.bank.kind == "drawn":
        on_every_core(_vary_only, [(part, recipe, work) for part in dict.fromkeys(p for job in jobs for p in job[0])])
    on_every_core(_train, jobs)
    return {split.name: Model(work / split.name) for split in splits}


def trainable(corpus: Corpus, recipe: Recipe) -> Corpus:
    left_out = (*recipe.data.never_train_on, *recipe.data.set_aside)
    return Corpus(
        tuple(c for c in corpus.clips if c.source not in left_out and c.name not in left_out), corpus.responses
    )


def _take_up(parts: Sequence[Corpus], recipe: Recipe, folder: Path) -> bool:
    with contextlib.suppress(FloorwatchError):
        finished, made_from = Model(folder), _made_from(parts, recipe)
        if _training_digest(finished.manifest.made_from) == _training_digest(made_from):
            rewrite(finished, folder, rule=templates.rule_for(finished.bank, recipe), made_from=made_from)
            return True
    return False


def _train(parts: Sequence[Corpus], recipe: Recipe, folder: Path) -> None:
    made_from, front = _made_from(parts, recipe), recipe.front_end
    checkpoints = folder / f"checkpoint-{_training_digest(made_from)}"
    trained = learn(parts, recipe, checkpoints, folder.parent)
    some = trained.examples.log_mels[:64]
    networks = {ENCODER: to_onnx(trained.encoder, front, some, "embedding")}
    if recipe.judge:
        judge = fit_judge(trained.examples, recipe, recipe.judge, checkpoints)
        networks[JUDGE] = to_onnx(judge, front, some, "opinion")
    scorers = scorer_arrays(trained.examples, recipe.seed)
    write_model(folder, networks, trained.bank, scorers, front, trained.rule, made_from)
    shutil.rmtree(checkpoints)


def _made_from(parts: Sequence[Corpus], recipe: Recipe) -> dict[str, Any]:
    clips = [clip for part in parts for clip in part.clips]
    sources = Counter(clip.source or "unnamed" for clip in clips)
    data = {"sha256": data_digest(parts), "clips": dict(sources), "falls": sum(clip.is_fall for clip in clips)}
    return {"data": data, "code": code_digest(MODEL_CODE), "recipe": recipe.model_dump(mode="json")}


def _training_digest(made_from: dict[str, Any]) -> str:
    recipe = {key: value for key, value in made_from.get("recipe", {}).items() if key not in NEED_NO_TRAINING}
    return short_digest(made_from.get("data"), made_from.get("code"), recipe)


def _variations(part: Corpus, recipe: Recipe, work: Path | None) -> Examples:
    data = data_digest([part])
    name = short_digest(data, code_digest(EXAMPLE_CODE), recipe.data, recipe.front_end, recipe.seed)
    if work and (file := work / f"examples-{name}.npz").exists():
        with np.load(file) as saved:
            clips = [Clip(label, Path(), label, label) for label in saved["labels"].tolist()]
            return Examples(saved["log_mels"], saved["origins"], clips)
    rng = np.random.default_rng((recipe.seed, int(data[:8], 16)))
    examples = augmented(part, recipe.front_end, recipe.data, recipe.data.examples, rng)
    if work:
        work.mkdir(parents=True, exist_ok=True)
        labels, partial = np.array([clip.label for clip in examples.clips]), work / f"partial-{name}.npz"
        np.savez(partial, log_mels=examples.log_mels, origins=examples.origins, labels=labels)
        partial.replace(work / f"examples-{name}.npz")
    return examples


def _vary_only(part: Corpus, recipe: Recipe, work: Path) -> None:
    _variations(part, recipe, work)  # too large to send back from a worker
