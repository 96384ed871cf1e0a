"""The daemon's slow work with lessons, on a thread of its own."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from floorwatch.alarms.commands import Label
from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch.listen.room import RoomListener
from floorwatch.service.inbox import Inbox
from floorwatch.store import history
from floorwatch.store.database import Database, StoreError
from floorwatch.store.lessons import Lesson, Lessons
from floorwatch.store.writer import Writer
from floorwatch.teach.gather import Gathered
from floorwatch.teach.profile import load_profile
from floorwatch.teach.teach import Outcome, enroll, teach

LOOK_S = 2.0  # for changes made by `floorwatch enroll`
MAX_JOBS = 50


class Teacher:
    """Each public method returns at once, with the words that a person should see once it is done."""

    def __init__(self, config: Config, model: Model, events: Database, writer: Writer, inbox: Inbox) -> None:
        self._model, self._events, self._writer, self._inbox = model, events, writer, inbox
        self._by_fusion = config.alarms.decide == "fusion"
        self.lessons = Lessons(config.state_dir)
        self._jobs: queue.SimpleQueue[tuple[Callable[[], str], Future[str]] | None] = queue.SimpleQueue()
        self._stamp: object = None
        self.loaded = threading.Event()

    def start(self, rooms: list[RoomListener]) -> None:
        threading.Thread(target=self._run, args=(rooms,), name="teacher", daemon=True).start()

    def close(self) -> None:
        self._jobs.put(None)

    def enroll(self, room: str, gathered: Gathered) -> Future[str]:
        lesson = Lesson.new(room, gathered.kind, "live")
        return self._submit(lambda: str(enroll(self.lessons, self._model, lesson, gathered)))

    def label(self, room: str, command: Label, by: str) -> Future[str]:
        return self._submit(lambda: self._label(room, command, by))

    def set_sensitivity(self, room: str, step: int) -> Future[str]:
        def job() -> str:
            self.lessons.set_sensitivity(room, step)
            return "The sensitivity is set."

        return self._submit(job)

    def delete_clip(self, event_id: str) -> Future[str]:
        def job() -> str:
            self._writer.flush(5)
            with self._events.transaction(write=True) as db:
                history.delete_clip(db, event_id)
            kept = " The room keeps its own copy as a lesson, until you undo the label." * bool(
                self.lessons.snippets(event_id)
            )
            return f"The sound is deleted from the history.{kept}"

        return self._submit(job)

    def _label(self, room: str, command: Label, by: str) -> str:
        self._writer.flush(5)
        with self._events.transaction() as db:
            record = history.record(db, command.id)
            clip = history.clip(db, record.id)
        if record.room != room:
            raise FloorwatchError(f"that event was in {record.room}, not in {room}")
        sounds = [clip] if clip else self.lessons.snippets(record.id)  # an earlier label's, once the clip has gone
        self.lessons.remove(record.id)
        outcome: Outcome | str = "Labelled. It has no sound to learn from."
        if command.label == "undo":
            outcome = "The label is undone."
        elif sounds:
            lesson = Lesson.new(room, "fall" if command.label == "real" else "normal", "label", record.id)
            outcome = teach(self.lessons, self._model, lesson, sounds)
        with self._events.transaction(write=True) as db:
            label = None if command.label == "undo" else command.label
            history.amend(db, record.id, label=label, note=(command.note or record.note) if label else None)
            history.add_action(db, time.time(), room, record.id, f"labelled {label}" if label else "label undone", by)
        return str(outcome)

    def _submit(self, job: Callable[[], str]) -> Future[str]:
        if self._jobs.qsize() >= MAX_JOBS:
            raise FloorwatchError("too many lessons are waiting; try again")
        done: Future[str] = Future()
        done.set_running_or_notify_cancel()
        self._jobs.put((job, done))
        return done

    def _run(self, rooms: list[RoomListener]) -> None:
        with contextlib.suppress(StoreError):  # made now so that the service owns it; `_reload` names any fault
            self.lessons.refresh(self._model)
        while True:
            self._reload(rooms)
            self.loaded.set()
            try:
                if (waiting := self._jobs.get(timeout=LOOK_S)) is None:
                    return
            except queue.Empty:
                continue
            job, done = waiting
            try:
                words = job()
                self._reload(rooms)
                done.set_result(words)
            except Exception as error:
                done.set_exception(error)

    def _reload(self, rooms: list[RoomListener]) -> None:
        try:
            status = self.lessons.database.path.stat()
            stamp: object = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            stamp = "missing"
        if stamp == self._stamp:
            return
        self._stamp = stamp
        for room in rooms:
            try:
                profile = load_profile(self.lessons, self._model, room.name, by_fusion=self._by_fusion)
            except Exception as error:  # the room goes on with what it had, which is at least the shipped bank
                room.notices.report("enrolment_damaged", f"{room.name}: its enrolments cannot be used ({error})")
                if not getattr(error, "damaged", True):
                    self._stamp = None
            else:
                room.notices.withdraw("enrolment_damaged")
                self._inbox.post(partial(setattr, room, "profile", profile))
