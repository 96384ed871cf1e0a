"""What enrolment and lessons do, through the same code and store as `floorwatch enroll`."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from floorwatch.detect.detector import Verdict
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.store.lessons import Kind, Lesson, Lessons
from floorwatch.teach.gather import Gathered
from floorwatch.teach.profile import load_profile
from floorwatch.teach.teach import enroll
from floorwatch_training.corpus import Clip
from floorwatch_training.evaluation.channels import Channel, unchanged
from floorwatch_training.evaluation.trials import Trial, at_impact, hear, run

ROOM = "room"
ORDINARY_CLIPS = 3
MOST_SHOTS = 8


@contextlib.contextmanager
def new_room(model: Model, lessons: Iterable[tuple[Kind, Iterable[Verdict]]]) -> Iterator[Lessons]:
    """A store after these enrolments. One that is refused leaves the room as it was."""
    with tempfile.TemporaryDirectory() as folder:
        store = Lessons(Path(folder))
        for kind, verdicts in lessons:
            gathered = Gathered(kind, model.front)
            for verdict in verdicts:
                gathered.add(verdict)
            with contextlib.suppress(FloorwatchError):
                enroll(store, model, Lesson.new(ROOM, kind, "evaluation"), gathered)
        yield store


def taught(model: Model, lessons: Iterable[tuple[Kind, Iterable[Verdict]]]) -> RoomProfile:
    with new_room(model, lessons) as store:
        return load_profile(store, model, ROOM)


def commissioning(
    model: Model, shot: Clip, ordinary: list[Clip], channel: Channel = unchanged
) -> list[tuple[Kind, list[Verdict]]]:
    plain = RoomProfile(model)
    lessons: list[tuple[Kind, list[Verdict]]] = [("fall", hear(shot, plain, channel))]
    lessons += [("normal", hear(clip, plain, channel)) for clip in ordinary]
    return lessons


def shots(clips: Sequence[Clip]) -> Iterator[tuple[Clip, list[Clip], list[Clip]]]:
    """For each choice of shot: the fall, the ordinary clips to enrol with it, and the clips left to test on."""
    rng = np.random.default_rng(0)
    falls, others = [c for c in clips if c.is_fall], [c for c in clips if not c.is_fall]
    for index in rng.permutation(len(falls))[:MOST_SHOTS]:
        ordinary = [others[i] for i in rng.permutation(len(others))[: min(ORDINARY_CLIPS, len(others) // 2)]]
        yield falls[index], ordinary, [clip for clip in clips if clip != falls[index] and clip not in ordinary]


def one_shot(model: Model, clips: Sequence[Clip], channel: Channel = unchanged) -> list[Trial]:
    """`clips` are from one room. The trials of every choice of shot, pooled."""
    trials = []
    for shot, ordinary, rest in shots(clips):
        trials += run(rest, taught(model, commissioning(model, shot, ordinary, channel)), channel)
    return trials


class Lessoned(BaseModel):
    """Totals over separate rooms, each with one lesson."""

    lessons: int = 0
    held_back: int = 0
    repeats_before: int = 0
    repeats_after: int = 0
    falls: int = 0
    found_before: int = 0
    found_after: int = 0


def one_false_alarm(model: Model, clips: Sequence[Clip], channel: Channel, totals: Lessoned) -> None:
    """A kind is one label in one group, from a source that has several labels. Its first false alarm is taught."""
    plain = RoomProfile(model)
    labels = defaultdict(set)
    kinds: dict[tuple[str, str, str], list[Verdict]] = defaultdict(list)
    for clip in clips:
        if not clip.is_fall:
            labels[clip.source].add(clip.label)
            kinds[clip.source, clip.label, clip.group] += hear(clip, plain, channel)
    falls = _falls(clips, plain, channel)
    for (source, *_), verdicts in kinds.items():
        alarms = [verdict for verdict in verdicts if verdict.fall]
        if len(alarms) > 1 and len(labels[source]) > 1:
            profile = taught(model, [("normal", alarms[:1])])
            _count(totals, profile, plain, falls)
            totals.repeats_before += len(alarms) - 1
            totals.repeats_after += sum(_alarms(profile, [verdict]) for verdict in alarms[1:])


def hidden_falls(model: Model, clips: Sequence[Clip], count: int, totals: Lessoned) -> None:
    """`count` of a room's falls are enrolled as normal by mistake, one after another. The rest are tested."""
    plain = RoomProfile(model)
    falls = _falls(clips, plain, unchanged)
    rng = np.random.default_rng(0)
    for _ in range(MOST_SHOTS if len(falls) > count else 0):
        mixed = [falls[index] for index in rng.permutation(len(falls))]
        _count(totals, taught(model, [("normal", fall) for fall in mixed[:count]]), plain, mixed[count:])


def _falls(clips: Sequence[Clip], profile: RoomProfile, channel: Channel) -> list[list[Verdict]]:
    return [at_impact(clip, hear(clip, profile, channel)) for clip in clips if clip.is_fall]


def _alarms(profile: RoomProfile, verdicts: list[Verdict]) -> bool:
    """Lessons change neither the gate nor the embeddings, so the same events are scored again."""
    return any(profile.score(v.embedding, v.event.prominence_db) >= profile.threshold for v in verdicts)


def _count(totals: Lessoned, profile: RoomProfile, plain: RoomProfile, falls: list[list[Verdict]]) -> None:
    totals.lessons += 1
    totals.held_back += profile.normals is None
    totals.falls += len(falls)
    totals.found_before += sum(_alarms(plain, fall) for fall in falls)
    totals.found_after += sum(_alarms(profile, fall) for fall in falls)
