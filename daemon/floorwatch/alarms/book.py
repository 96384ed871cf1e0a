"""The alarms that nobody has answered yet. Pure: the caller brings the monotonic time `now`."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from floorwatch.alarms.messages import Alarm, OpenAlarm
from floorwatch.errors import FloorwatchError

INCIDENT_S = 2.0  # sensors that hear a fall within this time heard the same one
TEST_LAPSES_S = 3600.0
MAX_OPEN_TESTS = 20
REMEMBERED = 1000


@dataclass
class _Entry:
    alarm: OpenAlarm
    opened_at: float
    due_at: float
    sent: bool


class Book:
    def __init__(self, node: str, remind_s: float) -> None:
        self._node, self._remind_s = node, remind_s
        self._open: dict[str, _Entry] = {}
        self._closed: dict[str, None] = {}  # the latest, so that a broker's stale copy cannot reopen one
        self._incidents: dict[bool, tuple[float, str, set[str]]] = {}  # for tests and for real ones

    def open(self, room: str, time: datetime, score: float, *, test: bool, impact_at: float) -> OpenAlarm:
        began_at, incident, rooms = self._incidents.get(test, (0.0, "", {room}))
        if room in rooms or abs(impact_at - began_at) > INCIDENT_S:
            _, incident, rooms = self._incidents[test] = impact_at, str(uuid.uuid4()), set()
        rooms.add(room)
        alarm = OpenAlarm(
            id=str(uuid.uuid4()), incident=incident, node=self._node, room=room, time=time, score=score, test=test
        )
        self._open[alarm.id] = _Entry(alarm, impact_at, due_at=impact_at, sent=False)
        return alarm

    def restore(self, alarms: Iterable[OpenAlarm], closed: Iterable[str], now: float) -> list[OpenAlarm]:
        """Take up alarms from before a restart. Returns those that were news."""
        self._closed |= dict.fromkeys(closed)
        news = [alarm for alarm in alarms if alarm.id not in self._open and alarm.id not in self._closed]
        self._open |= {alarm.id: _Entry(alarm, now, due_at=now, sent=True) for alarm in news}
        return news

    def close(self, alarm_id: str, room: str) -> OpenAlarm:
        if not self.is_open(alarm_id, room):
            raise FloorwatchError(f"no open alarm in {room} has the id '{alarm_id}'")
        self._closed[alarm_id] = None
        if len(self._closed) > REMEMBERED:
            del self._closed[next(iter(self._closed))]
        return self._open.pop(alarm_id).alarm

    def is_open(self, alarm_id: str, room: str) -> bool:
        return alarm_id in self._open and self._open[alarm_id].alarm.room == room

    def in_room(self, room: str) -> list[OpenAlarm]:
        return sorted((e.alarm for e in self._open.values() if e.alarm.room == room), key=lambda alarm: alarm.test)

    def impacts(self) -> list[tuple[OpenAlarm, float]]:
        """Each open alarm with the time of its impact or, if that was before a restart, of its return."""
        return [(entry.alarm, entry.opened_at) for entry in self._open.values()]

    def due(self, now: float, *, everything: bool = False) -> list[Alarm]:
        """What to send now: new alarms and reminders or, on a new connection, everything."""
        messages = []
        for entry in self._open.values():
            if everything or not entry.sent or now >= entry.due_at:
                messages.append(Alarm(**dict(entry.alarm), repeat=entry.sent))
                entry.sent, entry.due_at = True, now + self._remind_s
        return sorted(messages, key=lambda alarm: alarm.test)

    def lapsed_tests(self, now: float) -> list[OpenAlarm]:
        """Tests that are old, or too many. A real alarm never lapses."""
        tests = [entry for entry in self._open.values() if entry.alarm.test]
        surplus = len(tests) - MAX_OPEN_TESTS
        return [e.alarm for index, e in enumerate(tests) if index < surplus or now - e.opened_at >= TEST_LAPSES_S]
