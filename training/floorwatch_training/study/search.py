"""The fall paper's random search over its Table IV.

Our reading: a pool of 0 or 1 is no pooling; a dense layer has 1 to 4096 units, and the last is the latent space; the
drop rate is a share from 0 to 0.2. A network too large to decide in about half a millisecond is drawn again.
"""

from collections.abc import Iterator
from pathlib import Path

import optuna
import torch
from optuna.trial import BaseTrial, FixedTrial, TrialState
from torch.utils.flop_counter import FlopCounterMode

from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import Corpus
from floorwatch_training.network import Encoder
from floorwatch_training.provenance import MODEL_CODE, code_digest, data_digest, short_digest
from floorwatch_training.recipe import Layer, Network, Recipe
from floorwatch_training.study import methods
from floorwatch_training.study.folds import make_folds

MOST_OPERATIONS, MOST_WEIGHTS = 40e6, 2e6  # of the encoder, for one event
NETWORKS = ("autoencoder", "original-siamese")


def network(trial: BaseTrial) -> Network:
    def pair(name: str, low: int, high: int) -> tuple[int, int]:
        bands, frames = (max(1, trial.suggest_int(f"{name}_{axis}", low, high)) for axis in ("bands", "frames"))
        return bands, frames

    layers = [
        Layer(
            channels=trial.suggest_int(f"kernels_{i}", 1, 32),
            kernel=pair(f"kernel_{i}", 1, 8),
            shrink=pair(f"pool_{i}", 0, 3),
        )
        for i in range(trial.suggest_int("convolutions", 1, 3))
    ]
    *dense, latent = (
        trial.suggest_int(f"units_{i}", 1, 4096, log=True) for i in range(trial.suggest_int("dense", 1, 2))
    )
    return Network(
        layers=tuple(layers), dense=tuple(dense), latent=latent, dropout=trial.suggest_float("dropout", 0, 0.2)
    )


def too_large(recipe: Recipe) -> bool:
    front = recipe.front_end
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        encoder = Encoder(recipe.network, front)
        encoder(torch.zeros(1, front.frames, front.bands))
    return counter.get_total_flops() > MOST_OPERATIONS or sum(w.numel() for w in encoder.parameters()) > MOST_WEIGHTS


def run_search(corpus: Corpus, trials: int, pairs: int, work: Path, storage: str | None) -> Iterator[str]:
    """Carries on until the storage holds `trials` finished trials for each network."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    work.mkdir(parents=True, exist_ok=True)
    fold, base = make_folds(corpus)[0], methods.paper_recipe(pairs)
    for name in NETWORKS:
        study = optuna.create_study(
            study_name=f"{name}-{pairs}-{short_digest(data_digest([corpus]), code_digest(MODEL_CODE))}",
            storage=storage or f"sqlite:///{work / 'search.db'}",
            direction="maximize",
            load_if_exists=True,
        )
        while len(study.get_trials(states=[TrialState.COMPLETE])) < trials:
            trial = study.ask()
            study.sampler = optuna.samplers.RandomSampler(trial.number)  # so that no resumed search repeats itself
            recipe = base.model_copy(update={"network": network(trial)})
            if too_large(recipe if name == "autoencoder" else methods.original_siamese_recipe(recipe)):
                study.tell(trial, state=TrialState.PRUNED)
                continue
            try:
                if name == "autoencoder":
                    f1 = methods.autoencoder(fold, recipe, fold.validation)[0].normalised_f1
                else:
                    f1 = methods.original_siamese(fold, recipe, fold.validation).normalised_f1
            except FloorwatchError as error:
                yield f"{name} trial {trial.number}: {error}"
                f1 = 0
            study.tell(trial, f1)
            yield f"{name} trial {trial.number}: validation F1 {f1:.1%}"
        (work / f"best-{name}.json").write_text(network(FixedTrial(study.best_params)).model_dump_json(indent=1))
        yield f"best {name}: validation F1 {study.best_value:.1%} with {study.best_params}"


def winner(name: str, pairs: int, work: Path) -> Recipe | None:
    path = work / f"best-{name}.json"
    if not path.exists():
        return None
    return methods.paper_recipe(pairs).model_copy(update={"network": Network.model_validate_json(path.read_bytes())})
