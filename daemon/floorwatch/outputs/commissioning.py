"""Live enrolments and checks: gathers what a room hears during one, and then teaches it or notes what was found."""

import math
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass

from pydantic import BaseModel

from floorwatch.audio.listener import RoomListener
from floorwatch.home.clock import Moment
from floorwatch.home.commissioning import Check
from floorwatch.home.events import Event, Heard, Paused, Resumed, Unsaved
from floorwatch.home.messages import WindowKind
from floorwatch.outputs.hub import Hub, Output
from floorwatch.teach.gather import Gathered
from floorwatch.teach.teacher import Teacher

LAST_VERDICT_S = 1.5  # a drop in the window's last moment is judged this much later


class Result(BaseModel):
    """Of the latest enrolment or check."""

    kind: WindowKind
    ok: bool
    words: str


@dataclass
class _Session:
    room: str
    kind: WindowKind
    place: str
    gathered: Gathered
    began_at: float
    ended_at: float = math.inf
    found: bool = False
    sure: bool = False


class Commissioner(Output):
    def __init__(self, hub: Hub, listeners: Mapping[str, RoomListener], teacher: Teacher) -> None:
        self._hub, self._listeners, self._teacher = hub, listeners, teacher
        self._sessions: list[_Session] = []
        self.results: dict[str, Result] = {}  # by room

    def handle(self, event: Event) -> None:
        at = self._hub.home.journal.now.at
        match event:
            case Paused(room=room, window=window) if window.kind != "pause":
                front = self._listeners[room].profile.model.front
                gathered = Gathered("normal" if window.kind == "enroll_normal" else "fall", front)
                self._sessions.append(_Session(room, window.kind, event.place or "this spot", gathered, at))
                self.results.pop(room, None)
            case Resumed():
                for session in [s for s in self._sessions if s.room == event.room and s.ended_at == math.inf]:
                    session.ended_at = at
                    if event.discard:
                        self._sessions.remove(session)
            case Heard(verdict=verdict) if event.window and (verdict.waiting or not verdict.suspect):
                for session in self._sessions:
                    if session.room == event.room and session.began_at <= event.impact_at < session.ended_at:
                        session.gathered.add(verdict, at_s=event.impact_at - session.began_at)
                        session.found |= verdict.fall or verdict.waiting
                        session.sure |= verdict.sure

    def tick(self, now: Moment) -> None:
        for session in [each for each in self._sessions if now.at >= each.ended_at + LAST_VERDICT_S]:
            self._sessions.remove(session)
            if session.kind == "check":
                self._note_check(session)
            else:
                self._enroll(session)

    def _note_check(self, session: _Session) -> None:
        room, found = self._hub.home.rooms[session.room], session.found
        scores = [sound.score for sound in session.gathered.sounds()]
        margin = max(scores) - self._listeners[session.room].profile.threshold if scores else None
        settings = room.report.calibration.settings
        check = Check(place=session.place, found=found, margin=margin, sure=session.sure, settings=settings)
        room.commissioning.add(check)
        words = "found the drop" if found else "heard something, but raised no alarm" if scores else "heard nothing"
        self.results[session.room] = Result(kind="check", ok=found, words=f"At {session.place}, the sensor {words}.")
        self._hub.tell([Unsaved()])

    def _enroll(self, session: _Session) -> None:
        def learned(learning: Future[str]) -> None:
            error = learning.exception()
            self.results[session.room] = Result(kind=session.kind, ok=not error, words=str(error or learning.result()))
            if not error and session.kind == "enroll_fall":
                self._listeners[session.room].health.habits.forget_steps()

        learning = self._teacher.enroll(session.room, session.gathered)
        learning.add_done_callback(lambda done: self._hub.inbox.post(lambda: learned(done)))
