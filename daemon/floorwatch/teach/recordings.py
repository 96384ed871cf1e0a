"""Enrolment from files."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from floorwatch.audio.files import expand
from floorwatch.audio.judging import verdicts
from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch.store.lessons import Kind, Lesson, Lessons
from floorwatch.teach.archive import read_archive
from floorwatch.teach.gather import Gathered
from floorwatch.teach.profile import load_profile
from floorwatch.teach.teach import Outcome, enroll, teach


def enroll_recordings(
    lessons: Lessons, model: Model, room: str, kind: Kind, paths: Sequence[str], *, channel: int | None = None
) -> Iterator[Outcome | FloorwatchError]:
    """One fall from each file, or one lesson of ordinary sound from them all. A bad file does not stop the rest."""
    files = list(expand(paths))
    for together in [files] if kind == "normal" else [[file] for file in files]:
        profile, gathered, failures = load_profile(lessons, model, room), Gathered(kind, model.front), 0
        for file in together:
            try:
                for verdict in verdicts(file, profile, channel):
                    gathered.add(verdict, source=file)
            except FloorwatchError as error:
                failures += 1
                yield error
        if failures == len(together) and not gathered.events:
            continue
        origin = Path(together[0]).name + (f" and {len(together) - 1} more" if len(together) > 1 else "")
        try:
            yield enroll(lessons, model, Lesson.new(room, kind, origin), gathered)
        except FloorwatchError as error:
            yield FloorwatchError(f"{origin}: {error}")


def import_archive(lessons: Lessons, model: Model, room: str, path: Path) -> Iterator[str]:
    """Falls go first, so that they guard against the ordinary sounds. Importing twice adds nothing."""
    present = {lesson.id for lesson in lessons.all(room)}
    for lesson, snippets in sorted(read_archive(path), key=lambda entry: entry[0].kind != "fall"):
        new_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{lesson.id}/{room}"))
        if {lesson.id, new_id} & present:
            yield f"{room} has {lesson.id[:8]} already."
        elif snippets:
            yield str(teach(lessons, model, lesson.model_copy(update={"id": new_id, "room": room}), snippets))
            if lesson.room != room:
                yield f"Warning: it was recorded in {lesson.room}. Enrol a fall in {room} itself as well."
