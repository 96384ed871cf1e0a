"""Which examples meet in a batch, and which pairs of them count."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from floorwatch.arrays import Flags, Indices
from floorwatch.detect.bank import FALL
from floorwatch.errors import FloorwatchError
from floorwatch.synthesis import Random
from floorwatch_training.examples import Examples
from floorwatch_training.recipe import Recipe, Strategy

# The paper's four sets of pairs. P is alike and N unlike; F holds a fall and O only other sounds.
P_F, N_F, P_O, N_O = range(4)
SETS: dict[Strategy, tuple[int, ...]] = {
    "P-N-PAIRS": (P_F, N_F, P_O, N_O),
    "P-PAIRS": (P_F, P_O, N_O),
    "N-PAIRS": (N_F, P_O, N_O),
    "NO-PAIRS": (P_O, N_O),
}


@dataclass(frozen=True)
class Batch:
    examples: Indices  # the first twin's inputs, then the second's
    classes: Indices  # of each example
    left: Indices  # each pair's places in `examples`
    right: Indices
    sets: Indices

    @property
    def alike(self) -> Flags:
        return np.isin(self.sets, (P_F, P_O))


class Batches:
    def __init__(self, examples: Examples, recipe: Recipe) -> None:
        self._recipe, self._examples = recipe, examples
        names, self._classes = np.unique([FALL, *examples.labels], return_inverse=True)
        self.class_count = len(names)
        self._fall, self._classes = self._classes[0], self._classes[1:]
        self._members = [np.flatnonzero(self._classes == index) for index in range(len(names))]
        self._of_clip = defaultdict(list)
        for index, origin in enumerate(examples.origins.tolist()):
            self._of_clip[origin].append(index)
        self._others = np.flatnonzero(~examples.is_fall)
        present = np.flatnonzero([len(members) for members in self._members])
        self._combinations = np.array([(a, b) for a in present for b in present if a <= b])
        self._sets = self._sets_of(*self._combinations.T)
        self._usable = [each for each in SETS[recipe.loss.strategy] if each in self._sets]
        if not {N_F, N_O} & set(self._usable):
            raise FloorwatchError(f"{recipe.loss.strategy} needs at least two classes of sound besides falls")

    def draw(self, rng: Random) -> Batch:
        return self._drawn(rng) if self._recipe.loss.pairs == "drawn" else self._whole(rng)

    def _drawn(self, rng: Random) -> Batch:
        """The paper's way: as many alike pairs as unlike, and each combination of classes equally often."""
        size = self._recipe.schedule.batch
        alike = np.isin(self._sets, (P_F, P_O))
        usable = np.isin(self._sets, self._usable)
        chances = usable / np.where(alike, np.sum(usable & alike), np.sum(usable & ~alike))
        chosen = rng.choice(len(chances), size, p=chances / chances.sum())
        classes = self._combinations[chosen].T.ravel()
        examples = np.array([self._members[each][rng.integers(len(self._members[each]))] for each in classes])
        return Batch(examples, classes, np.arange(size), np.arange(size, 2 * size), self._sets[chosen])

    def _whole(self, rng: Random) -> Batch:
        """Each example with another from its clip; every pair in the batch counts, which costs no more encoding."""
        schedule = self._recipe.schedule
        size, falls = schedule.batch, max(2, round(schedule.batch * schedule.fall_share))
        first = np.concatenate((rng.choice(self._members[self._fall], falls), rng.choice(self._others, size - falls)))
        siblings = [self._of_clip[origin] for origin in self._examples.origins[first].tolist()]
        examples = np.concatenate((first, [each[rng.integers(len(each))] for each in siblings]))
        left, right = np.triu_indices(2 * size, 1)
        sets = self._sets_of(self._classes[examples[left]], self._classes[examples[right]])
        kept = np.isin(sets, self._usable)
        return Batch(examples, self._classes[examples], left[kept], right[kept], sets[kept])

    def _sets_of(self, left: Indices, right: Indices) -> Indices:
        with_fall = (left == self._fall) | (right == self._fall)
        return np.where(with_fall, np.where(left == right, P_F, N_F), np.where(left == right, P_O, N_O))
