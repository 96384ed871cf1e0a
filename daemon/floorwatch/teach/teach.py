"""Teaching a room, with the checks that keep a lesson from blinding it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from floorwatch.detect.fingerprint import likeness, recurrences
from floorwatch.detect.model import Model, Sound
from floorwatch.detect.room import COMPARED, RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.store.lessons import MAX_SNIPPETS, Lesson, Lessons
from floorwatch.store.snippet import Snippet
from floorwatch.teach.gather import Candidate, Gathered
from floorwatch.teach.profile import load_profile, score_snippet

DB_PER_SCORE = 60.0  # in choosing the fall, 0.1 of score is worth 6 dB of level
DROWNED_DB = 3.0
SAME_SOUND = 0.002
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


def enroll(lessons: Lessons, model: Model, lesson: Lesson, gathered: Gathered) -> Outcome:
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
        Candidate(0, snippet, 0, f"sound {number}" if len(snippets) > 1 else "this sound")
        for number, snippet in enumerate(snippets, 1)
    ]
    return (_teach_normal if lesson.kind == "normal" else _teach_fall)(lessons, model, lesson, sounds)


def _teach_fall(lessons: Lessons, model: Model, lesson: Lesson, sounds: Sequence[Candidate]) -> Outcome:
    before = load_profile(lessons, model, lesson.room)
    lessons.add(lesson, [sound.snippet for sound in sounds], model)
    outcome = Outcome("")
    for sound in sounds:
        snippet = sound.snippet
        score = score_snippet(before, snippet)
        known = "would have raised an alarm" if score >= before.threshold else "would have been missed"
        outcome.taken += (
            f"Enrolled a fall in {lesson.room}: {sound.where}, {snippet.level_db:.0f} dB,"
            f" {snippet.prominence_db:.0f} dB over the background. Until now it {known} (score {score:.2f}). "
        )
        if score < before.near_miss:
            outcome.warnings.append(
                "it is unlike the falls that the model knows, so the room will now alarm more easily. Enrol the room's"
                " ordinary sounds too, and remove this fall if it was not recorded here."
            )
        if np.mean(np.abs(snippet.audio) > 0.98) > 0.005:
            outcome.warnings.append("it overloaded the input; lower the gain and enrol it again.")
        if before.unlike_its_shots(snippet.floor_db):
            outcome.warnings.append("its background is unlike that of the earlier falls; was it another gain or room?")
    return replace(outcome, taken=f"{outcome.taken}Its id is {lesson.id[:8]}.")


def _teach_normal(lessons: Lessons, model: Model, lesson: Lesson, sounds: Sequence[Candidate]) -> Outcome:
    profile = load_profile(lessons, model, lesson.room)
    learned = profile.normals.bank.embeddings if profile.normals else model.bank.embeddings[:0]
    kept, held_back, warnings = [], [], []
    all_heard = [Sound(model, sound.snippet.window(model.front)) for sound in sounds]
    for sound, heard in zip(sounds, all_heard, strict=True):
        prominence_db = sound.snippet.prominence_db
        embedding, score = heard.embedding, profile.lifted(heard, prominence_db)
        recurs = score >= profile.threshold and _recurs(heard, all_heard, profile)
        if score >= profile.beyond_teaching and not recurs:
            held_back.append(f"{sound.where}: it sounds just like a fall (score {score:.2f}), so it will still alarm.")
        elif score >= profile.threshold and profile.like_a_shot(heard, prominence_db) and not recurs:
            held_back.append(f"{sound.where}: it is so like the fall enrolled here that learning it would lose falls.")
        elif len(learned) >= MAX_SNIPPETS["normal"]:
            held_back.append(f"{sound.where}: the room is full; make room with `floorwatch enroll remove`.")
        elif (np.abs(learned - embedding).max(axis=1) > SAME_SOUND).all():
            kept.append(sound.snippet)
            if score >= profile.clear and not recurs:
                warnings.append(f"{sound.where}: it is much like a fall, so it will still alarm unless a walk follows.")
            learned = np.vstack((learned, embedding))
    if not kept:
        return Outcome("Nothing was learned." if held_back else "There was nothing new to learn.", held_back)
    lessons.add(lesson, kept, model)
    count = f"{len(kept)} ordinary sound{'s' * (len(kept) > 1)}"
    return Outcome(f"Learned {count} in {lesson.room}. Its id is {lesson.id[:8]}.", held_back, warnings[:SHOWN])


def _recurs(sound: Sound, with_it: Sequence[Sound], profile: RoomProfile) -> bool:
    """Whether the same thing has made another of this lesson's sounds, or of an earlier one's. A fall never does."""
    if profile.repeats_a_shot(sound):
        return False
    distances = np.linalg.norm([other.embedding for other in with_it] - sound.embedding, axis=1)
    nearest = np.array([with_it[index].fingerprint for index in np.argsort(distances)[:COMPARED]])
    earlier = profile.normals.compare(sound)[1] if profile.normals else 0
    return recurrences(likeness(sound.fingerprint, nearest)) + earlier > 0
