"""Every method on every fold. Each result is saved as it comes, so a second run does only what is missing."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import BaseModel

from floorwatch_training.corpus import Corpus
from floorwatch_training.examples import as_recorded
from floorwatch_training.fit import embed
from floorwatch_training.parallel import on_every_core
from floorwatch_training.provenance import MODEL_CODE, code_digest, data_digest
from floorwatch_training.recipe import Recipe, Strategy
from floorwatch_training.study import methods, search
from floorwatch_training.study.folds import Counts, Fold, make_folds
from floorwatch_training.train import Trained

SVMS, SIAMESE, OURS = "SVMs", "Original Siamese", "floorwatch's recipe"
GRID = 90


class Latent(BaseModel):
    """A two-dimensional latent space: points by kind, and where the bank says fall."""

    points: dict[str, list[list[float]]]
    extent: tuple[float, float, float, float]
    region: list[list[bool]]


class Outcome(BaseModel):
    counts: dict[str, Counts]
    latent: Latent | None = None


def compare(corpus: Corpus, ours: Recipe, pairs: int, work: Path) -> tuple[dict[str, Counts], dict[str, Latent]]:
    """Counts summed over the folds, and the first fold's latent spaces."""
    recipes = {f"Autoencoder, {strategy}": methods.paper_recipe(pairs, strategy) for strategy in get_args(Strategy)}
    if best := search.winner("autoencoder", pairs, work):
        recipes["Autoencoder, searched"] = best
    recipes[SIAMESE] = search.winner("original-siamese", pairs, work) or methods.paper_recipe(pairs)
    recipes |= {SVMS: methods.paper_recipe(pairs), OURS: ours}
    work.mkdir(parents=True, exist_ok=True)
    data = data_digest([corpus]) + code_digest((*MODEL_CODE, methods.__name__, Fold.__module__))
    jobs = [(name, recipe, fold, work, data) for name, recipe in recipes.items() for fold in make_folds(corpus)]
    totals: dict[str, Counts] = defaultdict(Counts)
    spaces = {}
    for (name, *_), outcome in zip(jobs, on_every_core(run_method, jobs), strict=True):
        for method, counts in outcome.counts.items():
            totals[method] += counts
        if outcome.latent:
            spaces[name] = outcome.latent
    return totals, spaces


def run_method(name: str, recipe: Recipe, fold: Fold, work: Path, data: str) -> Outcome:
    key = hashlib.sha256(f"{name} {recipe.model_dump_json(exclude_defaults=True)} {data}".encode()).hexdigest()[:12]
    saved = work / f"fold-{fold.number + 1}-{key}.json"
    if saved.exists():
        return Outcome.model_validate_json(saved.read_bytes())
    if name == SVMS:
        outcome = Outcome(counts=methods.svms(fold, recipe.front_end))
    elif name == SIAMESE:
        outcome = Outcome(counts={name: methods.original_siamese(fold, recipe, fold.test)})
    else:
        counts, trained = methods.autoencoder(fold, recipe, fold.test)
        flat = fold.number == 0 and trained.bank.embeddings.shape[1] == 2
        outcome = Outcome(counts={name: counts}, latent=_latent(fold, recipe, trained) if flat else None)
    saved.with_suffix(".partial").write_text(outcome.model_dump_json())
    saved.with_suffix(".partial").replace(saved)
    return outcome


def _latent(fold: Fold, recipe: Recipe, trained: Trained) -> Latent:
    points = {}
    for part, clips in (("training", fold.training().clips), ("test", fold.test)):
        examples = as_recorded(clips, recipe.front_end)
        embeddings = embed(trained.encoder, examples.log_mels)
        shots = np.array([examples.clips[origin] in fold.shots for origin in examples.origins])
        points[f"{part}: other sounds"] = embeddings[~examples.is_fall][::4].tolist()
        points[f"{part}: falls"] = embeddings[examples.is_fall & ~shots].tolist()
        points[f"{part}: enrolled falls"] = embeddings[shots].tolist()
    everything = np.concatenate([each for each in points.values() if each])
    (left, bottom), (right, top) = everything.min(axis=0), everything.max(axis=0) + 1e-6
    grid = np.stack(np.meshgrid(np.linspace(left, right, GRID), np.linspace(bottom, top, GRID)), axis=-1)
    region = methods.by_bank(trained, grid.reshape(-1, 2).astype(np.float32)).reshape(GRID, GRID)
    return Latent(points=points, extent=(left, right, bottom, top), region=region.tolist())
