"""Teaching a room, with the checks that keep a lesson from blinding it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect.model import Model
from floorwatch.detect.room import NORMAL_PULL, RoomProfile
from floorwatch.enrol.gather import Gathered, Sound
from floorwatch.enrol.profile import copies, load_profile, normal_bank
from floorwatch.errors import FloorwatchError
from floorwatch.store.lessons import MAX_SNIPPETS, Lesson, Lessons
from floorwatch.store.snippet import Snippet

DB_PER_SCORE = 60.0  # in choosing the fall, 0.1 of score is worth 6 dB of level
DROWNED_DB = 3.0
BANK_LOSS = 0.01  # of the model's falls that all of a room's lessons together may lose
PROBES = 12  # fresh copies of each enrolled fall, none of which may be lost
OTHER_GAIN_DB = 20.0
SHOWN = 10


@dataclass
class Outcome:
    taken: str
    held_back: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [self.taken, *(f"Held back: {words}" for words in self.held_back[:SHOWN])]
        if len(self.held_back) > SHOWN:
            lines.append(f"Held back {len(self.held_back) - SHOWN} more.")
        return "\n".join([*lines, *(f"Warning: {words}" for words in self.warnings)])


def enrol(lessons: Lessons, model: Model, lesson: Lesson, gathered: Gathered) -> Outcome:
    """From a stream: its one fall, or its ordinary sounds. Raises FloorwatchError if it holds no fall."""
    sounds = gathered.sounds()
    if lesson.kind == "normal":
        outcome = _teach_normal(lessons, model, lesson, sounds)
        return replace(outcome, taken=f"Heard {gathered.events} events. {outcome.taken}")
    # The model may not know this sensor yet, so what it doubts can be the fall too, if nothing else is much louder.
    near_miss = RoomProfile(model).near_miss
    sounds = [s for s in sounds if s.score >= near_miss or s.rank >= gathered.loudest_db - DROWNED_DB]
    if not sounds:
        raise FloorwatchError("no impact was heard, so nothing was enrolled; check the gain, and drop the dummy again")
    return _teach_fall(lessons, model, lesson, [max(sounds, key=lambda sound: sound.rank + DB_PER_SCORE * sound.score)])


def teach(lessons: Lessons, model: Model, lesson: Lesson, snippets: Sequence[Snippet]) -> Outcome:
    """From sounds that have been chosen already: a label's clip, or an import."""
    sounds = [
        Sound(0, snippet, 0, f"sound {number}" if len(snippets) > 1 else "this sound")
        for number, snippet in enumerate(snippets, 1)
    ]
    return (_teach_normal if lesson.kind == "normal" else _teach_fall)(lessons, model, lesson, sounds)


def _teach_fall(lessons: Lessons, model: Model, lesson: Lesson, sounds: Sequence[Sound]) -> Outcome:
    before = load_profile(lessons, model, lesson.room)
    lessons.add(lesson, [sound.snippet for sound in sounds], model)
    outcome = Outcome("")
    for sound in sounds:
        snippet = sound.snippet
        score = before.score(model.encoder(snippet.window(model.front)), snippet.prominence_db)
        known = "would have raised an alarm" if score >= before.threshold else "would have been missed"
        outcome.taken += (
            f"Enrolled a fall in {lesson.room}: {sound.where}, {snippet.level_db:.0f} dB,"
            f" {snippet.prominence_db:.0f} dB over the background. Until now it {known} (score {score:.2f}). "
        )
        if np.mean(np.abs(snippet.audio) > 0.98) > 0.005:
            outcome.warnings.append("it overloaded the input; lower the gain and enrol it again.")
        if before.shots and min(abs(shot.floor_db - snippet.floor_db) for shot in before.shots) > OTHER_GAIN_DB:
            outcome.warnings.append("its background is unlike that of the earlier falls; was it another gain or room?")
    return replace(outcome, taken=f"{outcome.taken}Its id is {lesson.id[:8]}.")


def _teach_normal(lessons: Lessons, model: Model, lesson: Lesson, sounds: Sequence[Sound]) -> Outcome:
    taught, profile = lessons.taught(lesson.room, model), load_profile(lessons, model, lesson.room)
    bare = replace(profile, normals=None, sensitivity=0)
    own = [copies(fall, model, PROBES, seed=1) for fall in taught.falls]
    guards = {
        "the fall enrolled in this room": _KnownFalls(bare, np.concatenate([taught.normals[:0], *own]), 0),
        "falls that the model knows": _KnownFalls(bare, model.bank.embeddings[: model.bank.falls], BANK_LOSS),
    }
    for guard in guards.values():
        guard.accept(taught.normals)
    kept, embeddings, held_back = [], list(taught.normals), []
    for sound in sounds:
        embedding = model.encoder(sound.snippet.window(model.front))
        if (score := bare.score(embedding, sound.snippet.prominence_db)) >= bare.clear:
            held_back.append(
                f"{sound.where}: it sounds just like a fall (score {score:.2f}), so it will still raise an alarm."
            )
        elif lost := next((name for name, guard in guards.items() if guard.would_lose(embedding)), None):
            held_back.append(f"{sound.where}: learning it would lose {lost}.")
        elif len(embeddings) >= MAX_SNIPPETS["normal"]:
            held_back.append(f"{sound.where}: the room is full; make room with `floorwatch enroll remove`.")
        elif not (embeddings and _known_already(np.array(embeddings), embedding)):
            kept.append(sound.snippet)
            embeddings.append(embedding)
            for guard in guards.values():
                guard.accept(embedding[None])
    if not kept:
        return Outcome("Nothing new was learned." if held_back else "There was nothing new to learn.", held_back)
    lessons.add(lesson, kept, model)
    return Outcome(
        f"Learned {len(kept)} ordinary sound{'s' * (len(kept) > 1)} in {lesson.room}. Its id is {lesson.id[:8]}.",
        held_back,
    )


def _known_already(embeddings: Floats, embedding: Floats) -> bool:
    return bool(np.abs(embeddings - embedding).max(axis=1).min() < 0.01)


class _KnownFalls:
    """Falls that alarm with no lessons, and which of them the lessons so far have silenced."""

    def __init__(self, bare: RoomProfile, falls: Floats, loss: float) -> None:
        self._bare = bare
        distances = [bare.compare(fall, np.inf) for fall in falls]
        at_risk = [bare.threshold <= score < bare.clear for score, _, _ in distances]
        self._falls = normal_bank(falls[at_risk])
        self._to_falls = np.array([to_falls for _, to_falls, _ in distances])[at_risk]
        self._lost = np.zeros(len(self._to_falls), bool)
        self._allowed = int(loss * len(falls))

    def would_lose(self, normal: Floats) -> bool:
        return int((self._lost | self._silenced_by(normal)).sum()) > max(self._allowed, int(self._lost.sum()))

    def accept(self, normals: Floats) -> None:
        for normal in normals:
            self._lost |= self._silenced_by(normal)

    def _silenced_by(self, normal: Floats) -> np.ndarray:
        if not self._falls:
            return self._lost
        return NORMAL_PULL * self._falls.distances(normal) * self._bare.model.rule.odds < self._to_falls
