"""From examples to the networks that the box runs: the encoder and the judge."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwatch.arrays import Floats
from floorwatch.detect.model import Opinion
from floorwatch.synthesis import Random
from floorwatch_training.augment import recoloured
from floorwatch_training.descent import descend
from floorwatch_training.examples import Examples, is_impact, is_mixed, is_step
from floorwatch_training.losses import total_loss
from floorwatch_training.network import Autoencoder, Embedder, Encoder, Jury
from floorwatch_training.pairs import Batches
from floorwatch_training.recipe import Judge, Network, Recipe

DETAIL_EXAMPLES = 4000
ANSWERS = len(Opinion._fields)
CLASS_WEIGHT = 0.3  # telling a door from a drawer teaches the judge more about both than calling them no fall
DOUBT = 0.002  # in every answer that the judge is taught


def fit_encoder(examples: Examples, recipe: Recipe, checkpoints: Path | None = None) -> nn.Module:
    """Carries on from whatever is in the folder `checkpoints`."""
    batches, front = Batches(examples, recipe), recipe.front_end
    naming_head = 1 + batches.class_count if recipe.loss.naming else 0

    def loss_of(network: Autoencoder, rng: Random) -> Tensor:
        batch = batches.draw(rng)
        log_mels = torch.from_numpy(recoloured(examples.log_mels[batch.examples], front, recipe.data, rng))
        return total_loss(network, log_mels, torch.from_numpy(examples.is_fall[batch.examples]), batch, recipe.loss)

    make = partial(Autoencoder, recipe.network, front, naming_head)
    encoder = descend(make, loss_of, recipe.schedule, (recipe.seed, 0), "encoder", checkpoints).encoder
    sample = examples.log_mels[:: 1 + len(examples.log_mels) // DETAIL_EXAMPLES]
    return Embedder(encoder, torch.from_numpy(sample).float()).eval()


def fit_judge(examples: Examples, recipe: Recipe, judge: Judge, checkpoints: Path | None = None) -> nn.Module:
    """Its questions "an impact?" and "a step?" have many recorders on both sides, which "a fall?" never has."""
    data, front = recipe.data, recipe.front_end
    names, classes = np.unique(examples.labels, return_inverse=True)
    answers = np.array([(is_impact(name, data), is_step(name, data)) for name in names])[classes]
    answers = np.column_stack((examples.is_fall, answers)).astype(np.float32).clip(DOUBT, 1 - DOUBT)
    known = np.array([(1, *[not is_mixed(name, data)] * 2) for name in names], np.float32)[classes]

    def loss_of(network: Encoder, rng: Random) -> Tensor:
        chosen = rng.integers(len(classes), size=2 * judge.schedule.batch)
        said = network(torch.from_numpy(recoloured(examples.log_mels[chosen], front, data, rng)))
        right, weights = torch.from_numpy(answers[chosen]), torch.from_numpy(known[chosen])
        loss = ANSWERS * functional.binary_cross_entropy_with_logits(said[:, :ANSWERS], right, weights)
        return loss + CLASS_WEIGHT * functional.cross_entropy(said[:, ANSWERS:], torch.from_numpy(classes[chosen]))

    shape = Network(
        views=("level", "under-peak", "over-before"),
        depth_db=60,
        layers=judge.layers,
        shrink_by="stride",
        batch_norm=True,
        time_pooling="mean-max-impact",
        dense=(128,),
        dropout=0.15,
        latent=ANSWERS + len(names),
    )
    make = partial(Encoder, shape, front)
    numbers = range(1, judge.members + 1)
    members = [descend(make, loss_of, judge.schedule, (recipe.seed, n), f"judge-{n}", checkpoints) for n in numbers]
    return Jury(members, ANSWERS).eval()


def embed(network: nn.Module, log_mels: np.ndarray) -> Floats:
    with torch.no_grad():
        parts = [network(part.float()) for part in torch.split(torch.from_numpy(log_mels), 256)]
    embeddings: Floats = torch.cat(parts).numpy()
    return embeddings
