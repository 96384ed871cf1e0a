"""The fall paper's five folds, on any corpus."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel

from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import Clip, Corpus
from floorwatch_training.evaluation.splits import deal
from floorwatch_training.templates import ENROLLED

FOLDS = 5


@dataclass(frozen=True)
class Fold:
    number: int
    simulated: list[Clip]  # the falls of one room
    shots: list[Clip]  # one fall from each other room
    others: list[Clip]  # the non-falls to train on
    validation: list[Clip]  # for every choice of a hyper-parameter
    test: list[Clip]
    corpus: Corpus

    def training(self, *, simulated: bool = True) -> Corpus:
        return Corpus((*(self.simulated if simulated else ()), *self.shots, *self.others), self.corpus.responses)


def make_folds(corpus: Corpus) -> list[Fold]:
    """Rooms whose falls are a dummy's take turns to supply the simulated falls.

    A fifth of the falls, and a sixth of the groups of other sounds, are set aside for validation and are in no test.
    """
    rng = np.random.default_rng(0)
    rooms = defaultdict(list)
    for clip in corpus.clips:
        if clip.is_fall:
            rooms[clip.room].append(clip)
    if len(rooms) < 2 or min(map(len, rooms.values())) < 2:
        raise FloorwatchError("the study needs a `room` column, and two rooms or more with two falls or more in each")
    laboratories = sorted(room for room, falls in rooms.items() if all(c.actor == "dummy" for c in falls)) or sorted(
        rooms
    )
    shuffled = {room: [falls[i] for i in rng.permutation(len(falls))] for room, falls in sorted(rooms.items())}
    aside = {clip for falls in shuffled.values() for clip in falls[len(falls) - len(falls) // 5 :]}
    # As in the paper, where one room is the only laboratory, its other sounds serve only for training.
    only_training = [c for c in corpus.clips if not c.is_fall and [c.room] == laboratories]
    others = [c for c in corpus.clips if not c.is_fall and [c.room] != laboratories]
    *parts, validation = deal(others, {clip: clip.group for clip in others}, FOLDS + 1)
    if not validation or not all(parts):
        raise FloorwatchError(f"the study needs at least {FOLDS + 1} groups of non-fall clips from one source")
    folds = []
    for number, part in enumerate(parts):
        laboratory = laboratories[number % len(laboratories)]
        shots, test, validating = [], list(part), list(validation)
        for room, falls in shuffled.items():
            if room != laboratory:
                usable = [clip for clip in falls if clip not in aside]
                shots.append(replace(shot := usable[number % len(usable)], source=ENROLLED))
                test += [clip for clip in usable if clip != shot]
                validating += [clip for clip in falls if clip in aside]
        training = only_training + [clip for other in parts if other is not part for clip in other]
        folds.append(Fold(number, rooms[laboratory], shots, training, validating, test, corpus))
    return folds


class Counts(BaseModel):
    found: int = 0
    falls: int = 0
    flagged: int = 0
    others: int = 0

    @classmethod
    def of(cls, clips: Iterable[Clip], alarms: Iterable[bool]) -> "Counts":
        counts = cls()
        for clip, alarm in zip(clips, alarms, strict=True):
            counts += cls(found=int(alarm), falls=1) if clip.is_fall else cls(flagged=int(alarm), others=1)
        return counts

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(**{name: value + getattr(other, name) for name, value in self})

    @property
    def normalised_f1(self) -> float:
        """The paper's: from a confusion matrix whose rows each sum to one."""
        recall, false = self.found / max(1, self.falls), self.flagged / max(1, self.others)
        return 2 * recall / (1 + recall + false)

    @property
    def precision(self) -> float:
        return self.found / max(1, self.found + self.flagged)
