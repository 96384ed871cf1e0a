"""The training loop. Each step is seeded by its number, so a resumed run ends where an unbroken one does."""

import math
import time
from pathlib import Path

import numpy as np
import torch
from tqdm import trange

from floorwatch.arrays import Floats
from floorwatch.errors import FloorwatchError
from floorwatch_training.examples import Examples
from floorwatch_training.losses import total_loss
from floorwatch_training.network import Autoencoder, Encoder, Joined
from floorwatch_training.pairs import Batches
from floorwatch_training.recipe import Recipe, Schedule

CHECKPOINT_EVERY_S = 30
DETAIL_EXAMPLES = 4000


def fit(examples: Examples, recorded: Examples, recipe: Recipe, checkpoints: Path | None = None) -> Joined:
    """Carries on from whatever is in the folder `checkpoints`."""
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    members = [
        _fit_member(examples, recipe, member, checkpoints and checkpoints / f"member-{member}.pt")
        for member in range(recipe.network.members)
    ]
    literal = None
    if recipe.network.literal_weight:
        # Augmentation hides cues that are real, such as the deep bass of a heavy body. This member keeps them.
        brief = recipe.schedule.model_copy(update={"steps": max(1, recipe.schedule.steps // 3)})
        briefly = recipe.model_copy(update={"schedule": brief})
        literal = _fit_member(recorded, briefly, len(members), checkpoints and checkpoints / "literal.pt")
    sample = examples.log_mels[:: 1 + len(examples.log_mels) // DETAIL_EXAMPLES]
    return Joined(members, literal, torch.from_numpy(sample).float()).eval()


def _fit_member(examples: Examples, recipe: Recipe, member: int, checkpoint: Path | None) -> Encoder:
    torch.manual_seed(int(np.random.default_rng((recipe.seed, member)).integers(2**31)))
    schedule = recipe.schedule
    network = Autoencoder(recipe.network, recipe.front_end)
    kind = torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adadelta
    optimiser = kind(network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay)
    batches, done = Batches(examples, recipe), 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    saved_at = time.monotonic()
    progress = trange(
        done, schedule.steps, initial=done, total=schedule.steps, desc=f"encoder {member + 1}", mininterval=5
    )
    for step in progress:
        rng = np.random.default_rng((recipe.seed, member, step + 1))
        torch.manual_seed(int(rng.integers(2**31)))
        batch = batches.draw(rng)
        log_mels = torch.from_numpy(examples.log_mels[batch.examples]).float()
        loss = total_loss(network, log_mels, torch.from_numpy(examples.is_fall[batch.examples]), batch, recipe.loss)
        if not loss.isfinite():
            raise FloorwatchError(f"training diverged at step {step}; lower schedule.learning_rate")
        optimiser.param_groups[0]["lr"] = _learning_rate(schedule, step)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if checkpoint and (time.monotonic() - saved_at >= CHECKPOINT_EVERY_S or step + 1 == schedule.steps):
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "steps": step + 1}
            torch.save(state, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            saved_at = time.monotonic()
    return network.encoder.eval()


def embed(encoder: Joined, log_mels: np.ndarray) -> Floats:
    with torch.no_grad():
        parts = [encoder(part.float()) for part in torch.split(torch.from_numpy(log_mels), 256)]
    embeddings: Floats = torch.cat(parts).numpy()
    return embeddings


def _learning_rate(schedule: Schedule, step: int) -> float:
    if schedule.optimiser == "adadelta":
        return schedule.learning_rate
    done = (step + 1) / schedule.steps
    return schedule.learning_rate * min(1, done / 0.05) * (1 + math.cos(math.pi * done)) / 2
