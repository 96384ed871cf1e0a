"""Times in which a room's falls go out as tests: a pause, a live enrolment or a check. None outlasts a restart."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from pydantic import BaseModel

from floorwatch.alarms.messages import Window, WindowKind, utc
from floorwatch.detect.detector import Verdict
from floorwatch.errors import FloorwatchError
from floorwatch.listen.room import RoomListener
from floorwatch.listen.sensor import Habits
from floorwatch.service.commissioning import Check, Commissioning
from floorwatch.service.teacher import Teacher
from floorwatch.teach.gather import Gathered


class Result(BaseModel):
    """Of the latest enrolment or check."""

    kind: WindowKind
    ok: bool
    words: str


@dataclass
class _Open:
    shown: Window
    ends_at: float
    place: str
    gathered: Gathered
    found: bool = False


class Windows:
    """One room's."""

    def __init__(self, room: RoomListener, teacher: Teacher, post: Callable[[Callable[[], object]], None]) -> None:
        self._room, self._teacher, self._post = room, teacher, post
        self._open: _Open | None = None
        self._began_at = self._ended_at = 0.0
        self.result: Result | None = None
        self.commissioning = Commissioning()

    @property
    def shown(self) -> Window | None:
        return self._open.shown if self._open else None

    def covers(self, impact_at: float) -> bool:
        """By the time of the impact, since a verdict comes a second later."""
        return self._began_at <= impact_at <= self._ended_at

    def open(self, kind: WindowKind, seconds: float, by: str, now: float, place: str = "") -> None:
        if self._open and not kind == self._open.shown.kind == "pause":
            raise FloorwatchError(f"{self._room.name} is busy ({self._open.shown.kind}); end that first")
        if kind != "pause" and self._room.meter() is None:
            raise FloorwatchError(f"{self._room.name} gets no sound from its card: see `floorwatch status`")
        self._began_at, self._ended_at = self._began_at if self._open else now, now + seconds
        gathered = Gathered("normal" if kind == "enroll_normal" else "fall", self._room.profile.model.front)
        shown = Window(kind=kind, until=utc(time.time() + seconds), by=by)
        self._open, self.result = _Open(shown, now + seconds, place or "this spot", gathered), None

    def hear(self, verdict: Verdict, impact_at: float) -> None:
        if self._open and self.covers(impact_at) and self._open.shown.kind != "pause":
            self._open.gathered.add(verdict, at_s=impact_at - self._began_at)
            self._open.found |= verdict.fall

    def tick(self, now: float) -> None:
        if self._open and now >= self._open.ends_at:
            self.close(now)

    def close(self, now: float, *, discard: bool = False) -> None:
        window, self._open = self._open, None
        self._ended_at = min(self._ended_at, now)
        if not window or discard or (kind := window.shown.kind) == "pause":
            return
        if kind == "check":
            self._checked(window)
        else:
            learning = self._teacher.enroll(self._room.name, window.gathered)
            learning.add_done_callback(lambda _: self._post(lambda: self._learned(kind, learning)))

    def _checked(self, window: _Open) -> None:
        scores = [sound.score for sound in window.gathered.sounds()]
        margin = max(scores) - self._room.profile.threshold if scores else None
        self.commissioning.add(Check(place=window.place, found=window.found, margin=margin))
        words = (
            "found the drop" if window.found else "heard something, but raised no alarm" if scores else "heard nothing"
        )
        self.result = Result(kind="check", ok=window.found, words=f"At {window.place}, the sensor {words}.")

    def _learned(self, kind: WindowKind, learning: Future[str]) -> None:
        error = learning.exception()
        self.result = Result(kind=kind, ok=not error, words=str(error or learning.result()))
        if not error and kind == "enroll_fall":
            self._room.watch.habits = Habits()  # the sensor has been set up anew
