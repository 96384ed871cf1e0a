"""The steps in which a room listens to its installer. Each ends in a proposal, and nothing is kept without a yes."""

import math
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from pydantic import BaseModel

from floorwatch.audio.listener import RoomListener
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import Moment
from floorwatch.home.commands import Ack
from floorwatch.home.events import Delegated, Event, Heard, Loaded, Paused, Resumed
from floorwatch.home.orders import Order
from floorwatch.home.setup_commands import Discard, Keep
from floorwatch.outputs.checks import Checks
from floorwatch.outputs.hub import Hub, Output
from floorwatch.store.lessons import Lesson
from floorwatch.teach.proposal import Collector, Proposal, Proposed, Step
from floorwatch.teach.teach import teach
from floorwatch.teach.teacher import Teacher

LAST_VERDICT_S = 1.3  # a drop in the window's last moment is judged this much later
PROPOSAL_S = 1800.0  # then its sound is forgotten


class Progress(BaseModel):
    """Where a room's latest step stands."""

    step: Step
    place: str
    phase: Literal["listening", "thinking", "proposed", "kept"]
    heard: int  # sounds, of any kind
    proposal: str | None
    outcome: str  # once it is kept


@dataclass
class _Session:
    collector: Collector
    place: str
    profile: RoomProfile  # with `settings`: what judged its sounds
    settings: str
    began_at: float
    ended_at: float = math.inf
    alarms: dict[float, str] = field(default_factory=dict)  # the ids of its test alarms, by their sound's level
    proposal: Proposal | None = None
    keeping: bool = False
    outcome: str = ""


class Commissioner(Output):
    def __init__(self, hub: Hub, listeners: Mapping[str, RoomListener], teacher: Teacher, checks: Checks) -> None:
        self._hub, self._listeners, self._teacher, self._checks = hub, listeners, teacher, checks
        self._sessions: dict[str, _Session] = {}  # by room
        hub.delegate(Keep, self._keep)
        hub.delegate(Discard, self._discard)

    def progress(self, room: str) -> Progress | None:
        if not (session := self._sessions.get(room)):
            return None
        listening, proposal = session.ended_at == math.inf, session.proposal
        return Progress(
            step=session.collector.step,
            place=session.place,
            phase="listening" if listening else "proposed" if proposal else "kept" if session.outcome else "thinking",
            heard=session.collector.heard,
            proposal=proposal.id if proposal else None,
            outcome=session.outcome,
        )

    def proposal(self, room: str, proposal_id: str) -> Proposal:
        """Safe from any thread."""
        session = self._sessions.get(room)
        if not (session and (proposal := session.proposal) and proposal.id == proposal_id):
            raise FloorwatchError("that has been answered already, or has expired; do the step again if need be")
        return proposal

    def handle(self, event: Event) -> None:
        home = self._hub.home
        session = self._sessions.get(getattr(event, "room", ""))
        match event:
            case Loaded():
                self._forget_tests_of_former_contacts()
            case Paused(room=room, window=window) if window.kind != "pause":
                profile, settings = self._listeners[room].profile, home.rooms[room].report.calibration.settings
                place = " ".join(event.place.split()) or "this spot"
                collector = Collector(window.kind, profile)
                self._sessions[room] = _Session(collector, place, profile, settings, home.journal.now.at)
            case Resumed() if session and session.ended_at == math.inf:
                session.ended_at = home.journal.now.at
                if event.discard:
                    del self._sessions[event.room]
            case Heard(verdict=verdict) if session and session.began_at <= event.impact_at < session.ended_at:
                if event.alarm_id:
                    session.alarms[verdict.event.level_db] = event.alarm_id
                if verdict.waiting or not verdict.suspect:
                    session.collector.add(verdict, event.impact_at - session.began_at)

    def tick(self, now: Moment) -> None:
        for room, session in list(self._sessions.items()):
            if now.at >= session.ended_at + PROPOSAL_S:
                del self._sessions[room]
            elif now.at >= session.ended_at + LAST_VERDICT_S and not (session.proposal or session.outcome):
                session.proposal = session.collector.propose()

    def _discard(self, command: Discard, work: Delegated) -> str:
        del self._sessions[self._unanswered(work.order.room, command.proposal)]
        return "Nothing was kept."

    def _keep(self, command: Keep, work: Delegated) -> Future[str]:
        room = self._unanswered(work.order.room, command.proposal)
        session, proposal = self._sessions[room], self.proposal(room, command.proposal)
        sounds = proposal.chosen(command.sounds, despite_doubts=command.despite_doubts)
        if proposal.step == "check":
            drop = sounds[0] if sounds else None
            keeping = self._checks.note(room, session.place, drop, session.profile, session.settings)
        else:
            keeping = self._teacher.run(partial(self._teach, room, session, sounds))
        session.keeping = True
        kept = partial(self._kept, session, sounds, work.order)
        keeping.add_done_callback(lambda done: self._hub.inbox.post(partial(kept, done)))
        return keeping

    def _unanswered(self, room: str, proposal_id: str) -> str:
        self.proposal(room, proposal_id)
        if self._sessions[room].keeping:
            raise FloorwatchError("that has been answered already")
        return room

    def _teach(self, room: str, session: _Session, sounds: list[Proposed]) -> str:
        """On the teacher's thread. It returns all the details, and leaves the gist in `session.outcome`."""
        lessons, is_fall = self._teacher.lessons, session.collector.step == "enroll_fall"
        lesson = Lesson.new(room, "fall" if is_fall else "normal", "live")
        outcome = teach(lessons, session.profile.model, lesson, [sound.snippet for sound in sounds])
        count, held_back = len(lessons.snippets(lesson.id)), len(outcome.held_back)
        learned = "the drop as a fall" if is_fall else f"{count} new ordinary sound{'s' * (count != 1)}"
        refused = f" It held back {held_back}, which could have cost a fall." if held_back else ""
        session.outcome = f"The room has learned {learned}.{refused}"
        return str(outcome)

    def _kept(self, session: _Session, sounds: list[Proposed], order: Order, done: Future[str]) -> None:
        session.keeping = False
        if done.exception():  # the proposal stands, so that it can be tried again
            return
        session.proposal, session.outcome = None, session.outcome or done.result()
        if session.collector.step == "enroll_fall":
            self._listeners[order.room].health.habits.forget_steps()
        for sound in sounds:  # a person has now said what each of these was
            alarm_id = session.alarms.get(sound.snippet.level_db, "")
            if (entry := self._hub.home.alarms.open.get(alarm_id)) and entry.alarm.test:
                self._hub.obey(Order(order.room, Ack(id=alarm_id, by=order.command.by), order.via))

    def _forget_tests_of_former_contacts(self) -> None:
        home = self._hub.home
        for commissioning in (room.commissioning for room in home.rooms.values()):
            gone = {"phone": commissioning.test_answered_by not in home.contacts.lines, "MQTT": not home.rules.broker}
            if gone.get(commissioning.test_answered_via or ""):
                commissioning.test_answered_by = commissioning.test_answered_via = None
