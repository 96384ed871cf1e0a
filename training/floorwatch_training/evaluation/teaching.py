"""What enrolment and lessons do, through the same code and store as `floorwatch enroll`."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from floorwatch.detect.detector import Verdict
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.store.lessons import Kind, Lesson, Lessons
from floorwatch.teach.gather import Gathered
from floorwatch.teach.profile import load_profile
from floorwatch.teach.teach import enroll
from floorwatch_training.corpus import Clip
from floorwatch_training.evaluation.trials import Share, Trial, hear, run

ROOM = "room"
ORDINARY_CLIPS = 12
MOST_SHOTS, MOST_TESTED = 8, 60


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


def commissioning(model: Model, shot: Clip, ordinary: list[Clip]) -> list[tuple[Kind, list[Verdict]]]:
    plain = RoomProfile(model)
    lessons: list[tuple[Kind, list[Verdict]]] = [("fall", hear(shot, plain))]
    lessons += [("normal", hear(clip, plain)) for clip in ordinary]
    return lessons


def shots(clips: Sequence[Clip]) -> Iterator[tuple[Clip, list[Clip], list[Clip]]]:
    """For each choice of shot: the fall, the ordinary clips to enrol with it, and the clips left to test on."""
    rng = np.random.default_rng(0)
    falls, others = [c for c in clips if c.is_fall], [c for c in clips if not c.is_fall]
    for index in rng.permutation(len(falls))[:MOST_SHOTS]:
        ordinary = [others[i] for i in rng.permutation(len(others))[: min(ORDINARY_CLIPS, len(others) // 2)]]
        yield falls[index], ordinary, [clip for clip in clips if clip != falls[index] and clip not in ordinary]


def in_one_room(model: Model, clips: Sequence[Clip]) -> dict[str, list[Trial]]:
    """`clips` are from one room. For each way of teaching it, the trials of every choice of shot, pooled."""
    trials: dict[str, list[Trial]] = defaultdict(list)
    for shot, ordinary, rest in shots(clips):
        lessons = commissioning(model, shot, ordinary)
        trials["nothing enrolled"] += run(rest, RoomProfile(model))
        trials["one fall enrolled"] += run(rest, taught(model, lessons[:1]))
        trials["one fall and ordinary sound enrolled"] += run(rest, taught(model, lessons))
    return trials


def rooms(clips: Sequence[Clip]) -> Iterator[tuple[str, list[Clip]]]:
    """The rooms that have both falls to spare and other sound."""
    for room in sorted({clip.room for clip in clips if clip.is_fall}):
        its = [clip for clip in clips if clip.room == room]
        if 1 < sum(clip.is_fall for clip in its) < len(its):
            yield room, its


def mistaken_lessons(model: Model, falls: Sequence[Clip], *, enrolled: bool) -> Share:
    """One of a room's falls is taught as normal. Gives the share that was lost, of its other falls that were found."""
    plain, lost = RoomProfile(model), []
    order = [falls[index] for index in np.random.default_rng(0).permutation(len(falls))]
    for number, mistake in enumerate(order[:MOST_SHOTS]):
        shot = order[number - 1]
        lessons = commissioning(model, shot, []) if enrolled else []
        before = run([fall for fall in order[:MOST_TESTED] if fall not in (mistake, shot)], taught(model, lessons))
        after = taught(model, [*lessons, ("normal", hear(mistake, plain))])
        lost += [not trial.alarms for trial in run([each.clip for each in before if each.alarms], after)]
    return Share.among(lost)


def repeats_silenced(model: Model, clips: Sequence[Clip], count: int) -> Share:
    """A kind is one label in one group, from a source with several labels. Its first `count` alarms are taught."""
    plain, labels, silenced = RoomProfile(model), defaultdict(set), []
    kinds: dict[tuple[str, str, str], list[Clip]] = defaultdict(list)
    for trial in run([clip for clip in clips if not clip.is_fall], plain):
        clip = trial.clip
        labels[clip.source].add(clip.label)
        kinds[clip.source, clip.label, clip.group] += [clip] * bool(trial.alarms)
    for (source, *_), alarming in kinds.items():
        if len(alarming) > count and len(labels[source]) > 1:
            profile = taught(model, [("normal", [v for clip in alarming[:count] for v in hear(clip, plain)])])
            silenced += [not trial.alarms for trial in run(alarming[count:], profile)]
    return Share.among(silenced)
