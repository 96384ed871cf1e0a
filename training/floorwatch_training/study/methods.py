"""The methods under comparison. Each hears the same gated events; a clip alarms if any of its events does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC, OneClassSVM

from floorwatch.arrays import Flags, Floats, Indices
from floorwatch.detect.features import LogMel
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate
from floorwatch_training.corpus import Clip, samples
from floorwatch_training.evaluation.trials import is_the_fall
from floorwatch_training.examples import as_recorded
from floorwatch_training.fit import embed
from floorwatch_training.recipe import Recipe, Strategy, load_recipe
from floorwatch_training.study.folds import FOLDS, Counts, Fold
from floorwatch_training.svm import fit_ubm, supervectors
from floorwatch_training.train import Trained, learn

# The paper's grids. Its nu runs past (0, 1], so ours keeps the valid part and goes two steps lower.
MIXTURES = (1, 2, 4, 8, 16, 32, 64)
CS = tuple(2.0**power for power in range(-5, 16, 2))
NUS = tuple(2.0**power for power in range(-9, 0, 2))
GAMMAS = tuple(2.0**power for power in range(-15, 4, 2))
MOST_EVENTS = 1000  # of other sounds, for an SVM


@dataclass(frozen=True)
class Heard:
    """The events of some clips; in a fall clip, only those at the impact."""

    clips: Sequence[Clip]
    log_mels: np.ndarray
    origins: Indices

    @classmethod
    def of(cls, clips: Sequence[Clip], front: FrontEnd) -> "Heard":
        log_mel = LogMel(front)
        events = [
            (index, event)
            for index, clip in enumerate(clips)
            for event in Gate(front).whole(samples(clip.path, front.rate_hz))
            if not clip.is_fall or is_the_fall(event, clip)
        ]
        return cls(clips, np.array([log_mel(event.audio) for _, event in events]), np.array([i for i, _ in events]))

    def count(self, alarms: Flags) -> Counts:
        alarmed = np.bincount(self.origins, alarms, len(self.clips)) > 0
        falls = np.array([clip.is_fall for clip in self.clips])
        return Counts(
            found=(alarmed & falls).sum(), falls=falls.sum(), flagged=(alarmed & ~falls).sum(), others=(~falls).sum()
        )


def paper_recipe(pairs: int, strategy: Strategy = "P-PAIRS") -> Recipe:
    recipe = load_recipe("paper")
    batch = min(recipe.schedule.batch, pairs)
    schedule = recipe.schedule.model_copy(update={"batch": batch, "steps": -(-pairs // batch)})
    return recipe.model_copy(
        update={"schedule": schedule, "loss": recipe.loss.model_copy(update={"strategy": strategy})}
    )


def original_siamese_recipe(recipe: Recipe) -> Recipe:
    """The encoder alone, with no pooling over time."""
    loss = recipe.loss.model_copy(update={"strategy": "P-N-PAIRS", "reconstruction": 0, "consistency": 0})
    return recipe.model_copy(
        update={"loss": loss, "network": recipe.network.model_copy(update={"time_pooling": "none"})}
    )


def by_bank(trained: Trained, embeddings: Floats) -> Flags:
    return np.array([trained.bank.score(embedding, trained.rule) >= trained.rule.threshold for embedding in embeddings])


def autoencoder(fold: Fold, recipe: Recipe, clips: Sequence[Clip]) -> tuple[Counts, Trained]:
    trained, heard = learn([fold.training()], recipe), Heard.of(clips, recipe.front_end)
    return heard.count(by_bank(trained, embed(trained.encoder, heard.log_mels))), trained


def original_siamese(fold: Fold, recipe: Recipe, clips: Sequence[Clip]) -> Counts:
    """No simulated falls. A fall is whatever lies within a radius of a shot; validation chooses the radius."""
    front = recipe.front_end
    trained = learn([fold.training(simulated=False)], original_siamese_recipe(recipe))
    shots = trained.bank.embeddings[: trained.bank.falls]
    validation, test = Heard.of(fold.validation, front), Heard.of(clips, front)
    known, unknown = (
        euclidean_distances(embed(trained.encoder, h.log_mels), shots).min(axis=1) for h in (validation, test)
    )
    radius = max(np.quantile(known, np.linspace(0, 1, 201)), key=lambda r: validation.count(known <= r).normalised_f1)
    return test.count(unknown <= radius)


def svms(fold: Fold, front: FrontEnd) -> dict[str, Counts]:
    """Each with the grid point that does best on validation."""
    rng = np.random.default_rng(fold.number)
    # The fully supervised SVM alone may train on four fifths of the deployment rooms' falls.
    real = [clip for clip in fold.test if clip.is_fall]
    lent = [clip for index, clip in enumerate(real) if index % FOLDS != fold.number]
    examples = as_recorded((*fold.training().clips, *lent), front)
    others = rng.permutation(np.flatnonzero(~examples.is_fall))[:MOST_EVENTS]
    examples = examples.subset(np.concatenate((others, np.flatnonzero(examples.is_fall))))
    falls, own = examples.is_fall, examples.origins < len(fold.training().clips)
    balanced = falls | (np.arange(len(falls)) < falls.sum())
    validation, test = Heard.of(fold.validation, front), Heard.of(fold.test, front)
    methods: dict[str, tuple[Flags, Sequence[float], Callable[[float], SVC | OneClassSVM], int]] = {
        "SVM": (balanced, CS, lambda c: SVC(C=c, kernel="precomputed", max_iter=100_000), 1),
        "One-shot SVM": (own, CS, lambda c: SVC(C=c, kernel="precomputed", max_iter=100_000), 1),
        "One-class SVM": (~falls, NUS, lambda nu: OneClassSVM(nu=nu, kernel="precomputed"), -1),
    }
    best: dict[str, tuple[float, Flags]] = {}
    for mixtures in MIXTURES:
        ubm = fit_ubm(examples.log_mels[own], mixtures, fold.number)
        vectors = [supervectors(ubm, part.log_mels).astype(float) for part in (examples, validation, test)]
        distances = [euclidean_distances(part, vectors[0], squared=True) for part in vectors]
        for gamma, (name, (chosen, grid, make, sign)) in product(GAMMAS, methods.items()):
            kernel, known = (
                np.exp(-gamma * distances[0][np.ix_(chosen, chosen)]),
                np.exp(-gamma * distances[1][:, chosen]),
            )
            for value in grid:
                svm = make(value).fit(kernel, falls[chosen])
                f1 = validation.count(sign * _decision(svm, known) > 0).normalised_f1
                if name not in best or f1 > best[name][0]:
                    best[name] = f1, sign * _decision(svm, np.exp(-gamma * distances[2][:, chosen])) > 0
    counts = {name: test.count(alarms) for name, (_, alarms) in best.items()}
    unseen = np.array([clip not in set(lent) for clip in fold.test])
    counts["SVM"] = Counts.of(
        [clip for clip, keep in zip(fold.test, unseen, strict=True) if keep],
        (np.bincount(test.origins, best["SVM"][1], len(fold.test)) > 0)[unseen],
    )
    return counts


def _decision(svm: SVC | OneClassSVM, kernel: np.ndarray) -> np.ndarray:
    return np.asarray(kernel[:, svm.support_] @ svm.dual_coef_[0] + svm.intercept_[0])
