"""The training loop. Each step is seeded by its number, so a resumed run ends where an unbroken one does."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import trange

from floorwatch.errors import FloorwatchError
from floorwatch.synthesis import Random
from floorwatch_training.recipe import Schedule

CHECKPOINT_EVERY_S = 30
N = TypeVar("N", bound=nn.Module)


def descend(
    make: Callable[[], N],
    loss_of: Callable[[N, Random], Tensor],
    schedule: Schedule,
    seed: tuple[int, int],
    name: str,
    checkpoints: Path | None,
) -> N:
    """Trains a new network, or carries on from the checkpoint called `name` in the folder `checkpoints`."""
    torch.set_num_threads(1)  # so that the result does not depend on the number of cores
    torch.manual_seed(int(np.random.default_rng(seed).integers(2**31)))
    network, checkpoint, done = make(), checkpoints and checkpoints / f"{name}.pt", 0
    kind = torch.optim.AdamW if schedule.optimiser == "adamw" else torch.optim.Adadelta
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = kind(network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay)
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    saved_at = time.monotonic()
    progress = trange(done, schedule.steps, initial=done, total=schedule.steps, desc=name, mininterval=5)
    for step in progress:
        rng = np.random.default_rng((*seed, step + 1))
        torch.manual_seed(int(rng.integers(2**31)))
        loss = loss_of(network, rng)
        if not loss.isfinite():
            raise FloorwatchError(f"training diverged at step {step} of {name}; lower its learning_rate")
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
    return network.eval()


def _learning_rate(schedule: Schedule, step: int) -> float:
    if schedule.optimiser == "adadelta":
        return schedule.learning_rate
    done = (step + 1) / schedule.steps
    return schedule.learning_rate * min(1, done / 0.05) * (1 + math.cos(math.pi * done)) / 2
