"""Where verdicts and people's commands become alarms, acknowledgements and lessons. Runs on the listening thread."""

import logging
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from floorwatch.alarms import commands
from floorwatch.alarms.book import Book
from floorwatch.alarms.messages import OpenAlarm, State, utc
from floorwatch.config import Config
from floorwatch.detect.detector import Verdict
from floorwatch.errors import FloorwatchError
from floorwatch.listen.activity import Flat
from floorwatch.listen.aftermath import RANK
from floorwatch.listen.room import RoomListener
from floorwatch.service.recorder import Recorder
from floorwatch.service.teacher import Teacher
from floorwatch.service.windows import Windows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Room:
    listener: RoomListener
    windows: Windows


class Desk:
    """Calls `tell` as soon as there is news."""

    def __init__(self, config: Config, recorder: Recorder, teacher: Teacher, tell: Callable[[], None]) -> None:
        self._node, self._recorder, self._teacher, self._tell = config.node, recorder, teacher, tell
        self.book = Book(config.node, config.alarms.remind_s)
        self.flat = Flat()
        self.rooms: dict[str, Room] = {}

    def state(self, room: str) -> State:
        alarms = self.book.in_room(room)
        return State(
            node=self._node,
            room=room,
            status="alarm" if alarms else "clear",
            fall=any(not alarm.test for alarm in alarms),
            alarms=alarms,
            window=self.rooms[room].windows.shown,
        )

    def on_verdict(self, listener: RoomListener, verdict: Verdict, impact_at: float) -> None:
        room, windows = listener.name, self.rooms[listener.name].windows
        test = windows.covers(impact_at)
        if verdict.fall:
            alarm = self._raise(room, verdict.score, impact_at, test=test)
            self._recorder.evidence(alarm.id, verdict, listener.profile)
        elif verdict.near_miss:
            self._recorder.near_miss(
                str(uuid.uuid4()), room, wall_time(impact_at), verdict, listener.profile, test=test
            )
        windows.hear(verdict, impact_at)

    def tick(self, now: float, elapsed_s: float) -> None:
        for alarm in self.book.lapsed_tests(now):
            self._recorder.cleared(self.book.close(alarm.id, alarm.room), "test lapsed", "floorwatch")
        for alarm, impact_at in self.book.impacts():
            heard = self.rooms[alarm.room].listener.heard_after(impact_at, now)
            if RANK[heard] > RANK[alarm.after] or (alarm.after == "still" and heard is None):
                alarm.after = heard
                self._recorder.amend(alarm.id, after=heard)
        self.flat.quiet_s += elapsed_s * any(room.listener.hearing for room in self.rooms.values())
        for name, room in self.rooms.items():
            room.windows.tick(now)
            room.windows.commissioning.listened_s += elapsed_s * room.listener.hearing
            if (moved_at := room.listener.take_movement()) is not None:
                self.flat.moved(name, wall_time(moved_at))

    def obey(self, room: str, command: commands.Command, via: str) -> str | Future[str]:
        """The words to show, now or when the work is done. Raises FloorwatchError for what cannot be done."""
        if room not in self.rooms:
            raise FloorwatchError(f"no room is called {room!r}; there are: {', '.join(self.rooms)}")
        answer = self._obey(room, command, command.by or via, time.monotonic())
        self._tell()
        return answer

    def _obey(self, room: str, command: commands.Command, by: str, now: float) -> str | Future[str]:
        windows = self.rooms[room].windows
        match command:
            case commands.Ack():
                if self._clear(room, command.id, "acknowledged", by).test:
                    windows.commissioning.test_answered_by = by
                return f"Acknowledged {command.id}."
            case commands.Label():
                if command.label == "false" and self.book.is_open(command.id, room):
                    self._clear(room, command.id, "cleared as a false alarm", by)
                return self._teacher.label(room, command, by)
            case commands.Test():
                alarm = self._raise(room, 1.0, now, test=True)
                self._recorder.action(room, alarm.id, "test requested", by)
                return f"Test alarm {alarm.id} is open in {room}."
            case commands.Pause():
                windows.open("pause", command.minutes * 60, by, now)
                self._recorder.action(room, None, f"paused for {command.minutes:g} minutes", by)
                return f"For {command.minutes:g} minutes, falls in {room} go out as tests."
            case commands.Listen():
                windows.open(command.kind, command.seconds, by, now, command.place)
                self._recorder.action(room, None, f"began {command.kind}", by)
                return f"Listening in {room} for {command.seconds:g} s; meanwhile, its falls go out as tests."
            case commands.Resume():
                windows.close(now, discard=command.discard)
                self._recorder.action(room, None, "resumed", by)
                return f"Falls in {room} are real alarms again."
            case commands.Away():
                self.flat.set_away(command.on)
                self._recorder.action(room, None, "away" if command.on else "home", by)
                return "Inactivity is not reported while away." if command.on else "Inactivity is reported again."
            case commands.Sensitivity():
                self._recorder.action(room, None, f"sensitivity set to {command.step:+d}", by)
                return self._teacher.set_sensitivity(room, command.step)
            case commands.DeleteClip():
                self._recorder.action(room, command.id, "sound deleted", by)
                return self._teacher.delete_clip(command.id)

    def _raise(self, room: str, score: float, impact_at: float, *, test: bool) -> OpenAlarm:
        alarm = self.book.open(room, utc(wall_time(impact_at)), round(score, 4), test=test, impact_at=impact_at)
        self._recorder.alarm(alarm)
        self._tell()
        log.warning(
            "%s in %s at %s, score %.2f, id %s",
            "TEST ALARM" if test else "FALL ALARM",
            room,
            alarm.time,
            score,
            alarm.id,
        )
        return alarm

    def _clear(self, room: str, alarm_id: str, action: str, by: str) -> OpenAlarm:
        alarm = self.book.close(alarm_id, room)
        self._recorder.cleared(alarm, action, by)
        log.info("alarm %s %s by %s", alarm_id, action, by)
        return alarm


def wall_time(at: float) -> float:
    """Of a monotonic time, by the clock as it stands now."""
    return time.time() - (time.monotonic() - at)
