"""The daemon's slow work with lessons, on a thread of its own."""

import contextlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from floorwatch.detect.fingerprint import fingerprint, likeness, recurrences
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.home.commands import DeleteClip, Label, Sensitivity
from floorwatch.home.events import Delegated
from floorwatch.home.setup_commands import RemoveLesson
from floorwatch.store import history
from floorwatch.store.database import StoreError
from floorwatch.store.lessons import Kind, Lesson, Lessons
from floorwatch.store.snippet import Snippet
from floorwatch.store.writer import Writer
from floorwatch.teach.profile import load_profile
from floorwatch.teach.teach import teach
from floorwatch.threads import Worker

REMEMBERED = 50  # false alarms, in the search for one that a new one repeats
OnProfile = Callable[[str, RoomProfile | Exception], None]


class Teacher:
    """Each public method returns at once. Its future gives the words that a person should see, or the failure.

    `on_profile` is called on the teacher's thread with each room's new profile, or with why there is none.
    """

    def __init__(self, lessons: Lessons, model: Model, writer: Writer, *, by_fusion: bool = False) -> None:
        self.lessons, self._model, self._writer, self._by_fusion = lessons, model, writer, by_fusion
        self._worker = Worker("teacher")
        self._rooms: Sequence[str] = ()
        self._on_profile: OnProfile = lambda *_: None
        self._stamp: object = None
        self._had_lessons: set[str] = set()
        self._looking: Future[None] | None = None

    def start(self, rooms: Sequence[str], on_profile: OnProfile) -> None:
        self._rooms, self._on_profile = rooms, on_profile
        self._worker.post(self._prepare)

    def look(self) -> None:
        """Takes up what `floorwatch enroll` has changed."""
        if not self._looking or self._looking.done():
            self._looking = self._worker.ask(self._reload)

    def run(self, job: Callable[[], str]) -> Future[str]:
        """Any job that changes lessons. The rooms get their new profiles before its future is done."""

        def then_reload() -> str:
            try:
                return job()
            finally:
                self._reload()

        return self._worker.ask(then_reload)

    def remove_lesson(self, command: RemoveLesson, work: Delegated) -> Future[str]:
        def job() -> str:
            if command.id not in {lesson.id for lesson in self.lessons.all(work.order.room)}:
                raise FloorwatchError("that lesson has been removed already")
            self.lessons.remove(command.id)
            self._note(work.order.room, command.id, "lesson removed", work.order.by)
            return "The lesson is removed."

        return self.run(job)

    def label(self, command: Label, work: Delegated) -> Future[str]:
        return self.run(lambda: self._label(work.order.room, work.event_id or command.id, command, work.order.by))

    def set_sensitivity(self, command: Sensitivity, work: Delegated) -> Future[str]:
        def job() -> str:
            self.lessons.set_sensitivity(work.order.room, command.step)
            self._note(work.order.room, None, f"sensitivity set to {command.step:+d}", work.order.by)
            return "The sensitivity is set."

        return self.run(job)

    def delete_clip(self, command: DeleteClip, work: Delegated) -> Future[str]:
        def job() -> str:
            self._writer.flush(5)
            with self._writer.database.transaction(write=True) as db:
                record = history.record(db, command.id)
                history.delete_clip(db, record.id)
            self._note(record.room, record.id, "sound deleted", work.order.by)
            kept = " The room keeps its own copy as a lesson, until you undo the label."
            return "The sound is deleted from the history." + kept * bool(self.lessons.snippets(record.id))

        return self.run(job)

    def _label(self, room: str, event_id: str, command: Label, by: str) -> str:
        self._writer.flush(5)
        with self._writer.database.transaction() as db:
            record = history.record(db, event_id)
            clip = history.clip(db, record.id)
        if record.room != room and record.room in self._rooms:  # otherwise the room has been renamed since
            raise FloorwatchError(f"that event was in {record.room}, not in {room}")
        label = None if command.label == "undo" else command.label
        if label:
            words = self._teach(room, record.id, "fall" if label == "real" else "normal", clip)
        else:
            self.lessons.remove(record.id)
            words = "The label is undone."
        with self._writer.database.transaction(write=True) as db:
            history.amend(db, record.id, label=label, note=command.note or record.note)
            history.add_action(db, time.time(), room, record.id, f"labelled {label}" if label else "label undone", by)
        return words

    def _teach(self, room: str, event_id: str, kind: Kind, clip: Snippet | None) -> str:
        """An earlier label's lesson stays until the new one takes its place, so a failure loses nothing."""
        sounds = [clip] if clip else self.lessons.snippets(event_id)[:1]  # a lesson outlasts its clip
        if not sounds:
            return "Labelled. It has no sound to learn from."
        if kind == "normal":
            sounds += self._last_time(room, sounds[0])
        lessons = Lessons(self.lessons.database.path.parent, replacing=event_id)
        outcome = teach(lessons, self._model, Lesson.new(room, kind, "label", event_id), sounds)
        if any(lesson.id == event_id and lesson.kind != kind for lesson in lessons.all()):  # the new one was held back
            lessons.shelve(event_id)
        return str(outcome)

    def _last_time(self, room: str, sound: Snippet) -> list[Snippet]:
        """The latest false alarm that the same thing made, if any. Together they show that it recurs."""
        with self._writer.database.transaction() as db:
            clips = history.false_clips(db, room, REMEMBERED)
        front = self._model.front
        own, *others = (fingerprint(each.window(front), front) for each in (sound, *clips))
        return [clip for clip, other in zip(clips, others, strict=True) if recurrences(likeness(own, other[None]))][:1]

    def _note(self, room: str, event_id: str | None, action: str, by: str) -> None:
        at = time.time()
        self._writer.write(lambda db: history.add_action(db, at, room, event_id, action, by))

    def _prepare(self) -> None:
        with contextlib.suppress(StoreError):  # made now so that the service owns it; `_reload` names any fault
            self.lessons.refresh(self._model)
        self._reload()

    def _reload(self) -> None:
        path = self.lessons.database.path
        try:
            status = path.stat()
            stamp: object = (status.st_ino, status.st_mtime_ns, status.st_size) if status.st_size else "missing"
        except OSError:
            stamp = "missing"
        if stamp == self._stamp:
            return
        self._stamp = stamp
        for room in self._rooms:
            try:
                if stamp == "missing" and room in self._had_lessons:
                    raise StoreError(path, "has been deleted", damaged=True)
                profile = load_profile(self.lessons, self._model, room, by_fusion=self._by_fusion)
            except Exception as error:  # the room goes on with what it had, which is at least the shipped bank
                self._on_profile(room, error)
                if not getattr(error, "damaged", True):  # a lock, say, which passes with no change to the file
                    self._stamp = None
            else:
                (self._had_lessons.add if profile.shots or profile.normals else self._had_lessons.discard)(room)
                self._on_profile(room, profile)
