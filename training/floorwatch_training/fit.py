"""From examples to the encoder that the box runs: the members, and then the student that learns from them."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from floorwatch.arrays import Floats
from floorwatch.synthesis import Random
from floorwatch_training.augment import through_floor
from floorwatch_training.descent import descend
from floorwatch_training.examples import Examples
from floorwatch_training.losses import total_loss
from floorwatch_training.network import Autoencoder, Encoder, Joined
from floorwatch_training.pairs import Batches
from floorwatch_training.recipe import Recipe, Student

DETAIL_EXAMPLES = 4000


def fit(examples: Examples, recorded: Examples, recipe: Recipe, checkpoints: Path | None = None) -> nn.Module:
    """Carries on from whatever is in the folder `checkpoints`."""
    members = [_member(examples, recipe, number, checkpoints) for number in range(recipe.network.members)]
    literals = [
        _member(recorded, brief, number, checkpoints) for number, brief in enumerate(_literal(recipe), len(members))
    ]
    sample = examples.log_mels[:: 1 + len(examples.log_mels) // DETAIL_EXAMPLES]
    joined = Joined(members, literals, torch.from_numpy(sample).float()).eval()
    return _student(joined, examples, recorded, recipe, recipe.student, checkpoints) if recipe.student else joined


def embed(encoder: nn.Module, log_mels: np.ndarray) -> Floats:
    with torch.no_grad():
        parts = [encoder(part.float()) for part in torch.split(torch.from_numpy(log_mels), 256)]
    embeddings: Floats = torch.cat(parts).numpy()
    return embeddings


def _literal(recipe: Recipe) -> list[Recipe]:
    """Augmentation hides cues that are real, such as the deep bass of a heavy body. Members that are trained briefly on
    the sounds as recorded keep them: one that also hears them through the floor, and one that does not."""
    schedule = recipe.schedule.model_copy(update={"steps": max(1, recipe.schedule.steps // 3)})
    chances = dict.fromkeys((recipe.data.through_floor, 0)) if recipe.network.literal_weight else {}
    data = [recipe.data.model_copy(update={"through_floor": chance}) for chance in chances]
    return [recipe.model_copy(update={"schedule": schedule, "data": each}) for each in data]


def _member(examples: Examples, recipe: Recipe, number: int, checkpoints: Path | None) -> Encoder:
    batches, front = Batches(examples, recipe), recipe.front_end
    naming_head = 1 + batches.class_count if recipe.loss.naming else 0

    def loss_of(network: Autoencoder, rng: Random) -> Tensor:
        batch = batches.draw(rng)
        log_mels = through_floor(examples.log_mels[batch.examples], front, recipe.data.through_floor, rng)
        falls = torch.from_numpy(examples.is_fall[batch.examples])
        return total_loss(network, torch.from_numpy(log_mels).float(), falls, batch, recipe.loss)

    make = partial(Autoencoder, recipe.network, front, naming_head)
    return descend(make, loss_of, recipe.schedule, (recipe.seed, number), f"encoder-{number + 1}", checkpoints).encoder


def _student(
    teacher: Joined, examples: Examples, recorded: Examples, recipe: Recipe, student: Student, checkpoints: Path | None
) -> Encoder:
    seed = recipe.seed, recipe.network.members + len(_literal(recipe))
    rng, front, schedule = np.random.default_rng(seed), recipe.front_end, student.schedule
    count = len(examples.log_mels) * student.recorded_share / (1 - student.recorded_share)
    drawn = [
        recorded.log_mels[rng.choice(np.flatnonzero(recorded.is_fall == fall), round(count * share))]
        for fall, share in ((True, schedule.fall_share), (False, 1 - schedule.fall_share))
    ]
    log_mels = through_floor(np.concatenate((examples.log_mels, *drawn)), front, recipe.data.through_floor, rng)
    targets = torch.from_numpy(embed(teacher, log_mels))
    own = {"layers": student.layers, "dense": student.dense, "latent": targets.shape[1]}
    shape = recipe.network.model_copy(update=own | {"dropout": 0, "unit_length": False, "twin_head": 0})

    def loss_of(network: Encoder, rng: Random) -> Tensor:
        chosen = rng.integers(len(targets), size=2 * schedule.batch)
        errors: Tensor = network(torch.from_numpy(log_mels[chosen]).float()) - targets[chosen]
        return (errors.square().sum(1) + 1e-4).sqrt().mean()

    return descend(partial(Encoder, shape, front), loss_of, schedule, seed, "student", checkpoints)
