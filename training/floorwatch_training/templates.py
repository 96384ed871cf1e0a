"""Chooses the template bank."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from floorwatch.detect.bank import Bank, Rule
from floorwatch.synthesis import Random
from floorwatch_training.corpus import Clip
from floorwatch_training.examples import Examples
from floorwatch_training.fit import embed
from floorwatch_training.recipe import Recipe

ENROLLED = "enrolled"  # the source of clips from the room that the model is made for


def kept_for_bank(clips: Sequence[Clip], recipe: Recipe, rng: Random) -> set[Clip]:
    """The simulated falls that the paper keeps out of the network's training, to serve only as templates."""
    falls = [clip for clip in clips if clip.is_fall and clip.source != ENROLLED]
    if recipe.bank.kind != "balanced" or len(falls) < 2:
        return set()
    count = min(len(falls) - 1, max(1, round(len(falls) * recipe.bank.held_out_falls)))
    return {falls[index] for index in rng.choice(len(falls), count, replace=False)}


def balanced_bank(encoder: nn.Module, examples: Examples, kept: set[Clip], rng: Random) -> Bank:
    """The paper's: the falls kept back and the enrolled ones, and as many templates of each other class."""
    clips = [examples.clips[origin] for origin in examples.origins]
    chosen = [i for i, clip in enumerate(clips) if clip in kept or (clip.is_fall and clip.source == ENROLLED)]
    chosen = chosen or np.flatnonzero(examples.is_fall).tolist()
    count, labels = len(chosen), np.array(examples.labels)
    for label in np.unique(labels[~examples.is_fall]):
        chosen += rng.permutation(np.flatnonzero(labels == label))[:count].tolist()
    return _bank(encoder, examples.subset(np.array(chosen)))


def drawn_bank(encoder: nn.Module, examples: Examples, recorded: Examples, recipe: Recipe, rng: Random) -> Bank:
    """A random draw from the training examples, in all their variety, and from the sounds as recorded."""
    sizes = recipe.bank
    draws = (
        (examples, True, sizes.falls),
        (examples, False, sizes.others),
        (recorded, True, sizes.recorded_falls),
        (recorded, False, sizes.recorded_others),
    )
    return _bank(
        encoder, *(pool.subset(rng.permutation(np.flatnonzero(pool.is_fall == fall))[:n]) for pool, fall, n in draws)
    )


def rule_for(bank: Bank, recipe: Recipe) -> Rule:
    """The paper's rule is one fall among the K nearest, where K is the number of fall templates."""
    return Rule(kind="vote", k=bank.falls, threshold=1 / bank.falls) if recipe.rule == "paper" else recipe.rule


def _bank(encoder: nn.Module, *parts: Examples) -> Bank:
    log_mels = np.concatenate([part.log_mels for part in parts])
    return Bank(embed(encoder, log_mels), [label for part in parts for label in part.labels])
