"""An alarm's life: raised, perhaps taken, closed by a person, and perhaps reopened."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count, islice

from floorwatch.home.events import AlarmUpdated, Closed, Noted, Raised, Reminder, Reopened, Taken, about
from floorwatch.home.journal import Journal
from floorwatch.home.messages import ClosedAlarm, Note, OpenAlarm, Outcome
from floorwatch.ids import find_id, new_id

INCIDENT_S = 2.0  # sensors that hear a fall within this time heard the same one
TAKEN_S = 600.0  # for which "on my way" holds
TAKE_BACK_S = 3600.0
TEST_LAPSES_S = 3600.0
MAX_OPEN_TESTS = 20
MAX_SHOWN = 100  # past this, only the newest are listed and repeated, or a storm would choke the broker
MAX_CLOSED = 250
CLOSED_SHOWN = 20
NOTES_SHOWN = 5  # of one alarm; the history has them all
BOX = "floorwatch"  # who closes a test that lapses


@dataclass(eq=False)
class Entry:
    """An alarm, open or lately closed, with its monotonic times."""

    alarm: OpenAlarm
    impact_at: float
    remind_at: float
    calling_since: float = 0  # when it was opened, or its wait ended
    opened_by: Raised | Reopened | None = None  # None after a restart
    number: int = 0  # in the order of raising
    restored: bool = False  # raised before the last start
    waits_until: float | None = None  # for the resident to cancel
    taken_at: float | None = None
    closed: ClosedAlarm | None = None
    closed_at: float = 0
    closed_for_all: bool = False  # its closing was meant for every room that heard the fall
    labelled: bool = False


@dataclass
class _Incident:
    id: str
    impact_at: float
    test: bool
    rooms: set[str] = field(default_factory=set)


class Alarms:
    """The open alarms, and those closed lately. It makes each change and its event; answers.py says when one may be."""

    def __init__(self, journal: Journal, remind_s: float) -> None:
        self._journal, self._remind_s = journal, remind_s
        self.open: dict[str, Entry] = {}  # oldest first
        self.closed: dict[str, Entry] = {}  # in the order of closing
        self._closed_elsewhere: dict[str, ClosedAlarm] = {}  # of which only the broker knows
        self._incidents: deque[_Incident] = deque(maxlen=100)
        self._numbers = count()

    def find(self, start_of_id: str) -> Entry | None:
        known = start_of_id in self.open or start_of_id in self.closed
        found = start_of_id if known else find_id(start_of_id, chain(self.open, self.closed))
        return self.open.get(found or "") or self.closed.get(found or "")

    def of_incident(self, incident: str, *, closed: bool = False) -> list[Entry]:
        return [e for e in (self.closed if closed else self.open).values() if e.alarm.incident == incident]

    def newest(self) -> Iterator[Entry]:
        return islice(reversed(self.open.values()), MAX_SHOWN)

    def to_repeat(self) -> list[Entry]:
        """The alarms that go out again and again, in the order in which they do."""
        newest = list(self.newest())
        return sorted(newest if len(self.open) > MAX_SHOWN else newest[::-1], key=lambda entry: entry.alarm.test)

    def listed(self, room: str) -> tuple[list[OpenAlarm], int]:
        """The room's open alarms as its state lists them, and how many there are."""
        alarms = [entry.alarm for entry in self.open.values() if entry.alarm.room == room]
        ordered = sorted(alarms[::-1] if len(alarms) > MAX_SHOWN else alarms, key=lambda alarm: alarm.test)
        return [alarm.model_copy() for alarm in ordered[:MAX_SHOWN]], len(alarms)

    def latest_closed(self, room: str) -> list[ClosedAlarm]:
        real = (e.closed for e in reversed(self.closed.values()) if e.alarm.room == room and not e.alarm.test)
        return list(islice(filter(None, real), CLOSED_SHOWN))

    def incident_for(self, room: str, impact_at: float, *, test: bool) -> str:
        """The incident of another room's impact at about the same time, or else a new one."""
        for incident in reversed(self._incidents):
            together = abs(impact_at - incident.impact_at) <= INCIDENT_S
            if together and incident.test == test and room not in incident.rooms:
                break
        else:
            self._incidents.append(incident := _Incident(new_id(), impact_at, test))
        incident.rooms.add(room)
        return incident.id

    def raise_(
        self, alarm: OpenAlarm, impact_at: float, by: str | None, *, wait_s: float = 0, loud: bool = False
    ) -> Entry:
        """`wait_s` counts from the impact, so a suspect's own wait is part of it."""
        now = self._journal.now
        entry = self.open[alarm.id] = Entry(alarm, impact_at, now.at + self._remind_s)
        entry.number = next(self._numbers)
        if impact_at + wait_s > now.at:
            entry.waits_until = impact_at + wait_s
            alarm.cancel_until = now.time_of(entry.waits_until)
        self._tell_opened(entry, Raised(**about(alarm), by=by, loud=loud or not alarm.test))
        return entry

    def take(self, entry: Entry, by: str, note: str = "") -> None:
        now = self._journal.now
        entry.taken_at, entry.alarm.taken_by, entry.alarm.taken_time = now.at, by, now.time
        self._keep_note(entry, by, note)
        self._journal.add(Taken(**about(entry.alarm), by=by, note=note))

    def is_taken(self, entry: Entry) -> bool:
        return entry.taken_at is not None and self._journal.now.at - entry.taken_at < TAKEN_S

    def close(self, entry: Entry, outcome: Outcome, by: str, note: str = "") -> None:
        alarm, now = entry.alarm, self._journal.now
        self._keep_note(entry, by, note)
        self._file(entry, ClosedAlarm(id=alarm.id, time=now.time, by=by, outcome=outcome, reopened=alarm.reopened))
        self._journal.add(Closed(**about(alarm), by=by, outcome=outcome, note=note))

    def close_incident(self, entry: Entry, outcome: Outcome, by: str, note: str = "") -> None:
        for each in self.of_incident(entry.alarm.incident):
            self.close(each, outcome, by, note)
            each.closed_for_all = True

    def reopen(self, entry: Entry, by: str) -> None:
        self._open_again(entry)
        self._tell_opened(entry, Reopened(**about(entry.alarm), by=by))

    def make_real(self, entry: Entry, by: str) -> None:
        """For a fall that went out as a test. It keeps its id, and gets an incident of its own."""
        self._open_again(entry)
        entry.alarm.test, entry.alarm.why_test, entry.alarm.incident = False, None, new_id()
        self._tell_opened(entry, Raised(**about(entry.alarm), by=by, loud=True))

    def add_note(self, entry: Entry, by: str, note: str) -> None:
        self._keep_note(entry, by, note)
        self._journal.add(Noted(id=entry.alarm.id, room=entry.alarm.room, by=by, note=note))
        self._journal.add(AlarmUpdated(entry.alarm.model_copy(), entry.closed))

    def end_waits(self) -> None:
        """Nobody can cancel any longer, so the phones are called."""
        for entry in self.open.values():
            self._end_wait(entry)

    def tick(self) -> None:
        now = self._journal.now.at
        tests = []
        for entry in self.open.values():
            if entry.waits_until is not None and now >= entry.waits_until:
                self._end_wait(entry)
            if entry.alarm.test:
                tests.append(entry)
        for index, entry in enumerate(tests):  # a real alarm never lapses
            if index < len(tests) - MAX_OPEN_TESTS or now - entry.impact_at >= TEST_LAPSES_S:
                self.close(entry, "lapsed", BOX)
        for entry in self.to_repeat():
            if now >= entry.remind_at:
                entry.remind_at = now + self._remind_s
                self._journal.add(Reminder(entry.alarm.model_copy()))

    def restore(self, alarm: OpenAlarm, closed: ClosedAlarm | None = None, *, labelled: bool = False) -> Entry | None:
        """Merges one alarm from before the start, and returns it if it is open and was not known to be.

        The disk and the broker may each be stale, and may answer in either order. So an alarm is never closed for
        being absent from one of them: only by a record of its closing that is no older than its last reopening.
        """
        now, known = self._journal.now, self.open.get(alarm.id) or self.closed.get(alarm.id)
        if known and alarm.reopened <= known.alarm.reopened:
            if closed:
                self.restore_closing(closed)
            elif alarm.taken_time and not known.alarm.taken_time and not known.closed:
                known.alarm.taken_by, known.alarm.taken_time = alarm.taken_by, alarm.taken_time
                known.taken_at = now.at_of(alarm.taken_time)
                self._journal.add(AlarmUpdated(known.alarm.model_copy()))
            return None
        alarm = alarm.model_copy(update={"node": self._journal.node, "cancel_until": None})
        entry = Entry(alarm, now.at_of(alarm.time), now.at + self._remind_s, restored=True, labelled=labelled)
        entry.number, entry.calling_since = next(self._numbers), entry.impact_at
        if alarm.taken_time and alarm.taken_time <= now.time:  # with a clock that is wrong, the phones had better ring
            entry.taken_at = now.at_of(alarm.taken_time)
        self.closed.pop(alarm.id, None)
        self.open[alarm.id] = entry
        if closed:
            self._file(entry, closed)
        elif elsewhere := self._closed_elsewhere.pop(alarm.id, None):
            self.restore_closing(elsewhere)
        return None if entry.closed else entry

    def restore_closing(self, closed: ClosedAlarm) -> None:
        entry = self.open.get(closed.id)
        if entry and closed.reopened >= entry.alarm.reopened:
            entry.alarm.reopened = closed.reopened
            self._file(entry, closed)
            self._journal.add(AlarmUpdated(entry.alarm.model_copy(), closed))
        elif not entry and closed.id not in self.closed:
            self._closed_elsewhere[closed.id] = closed

    def put_in_order(self, on_disk: Iterable[str] = ()) -> None:
        """After restoring. Oldest are those on the disk, in its order; then those that only the broker had."""
        places = {alarm_id: place for place, alarm_id in enumerate(on_disk)}
        entries = sorted(
            self.open.values(), key=lambda e: (not e.restored, places.get(e.alarm.id, len(places)), e.number)
        )
        for entry in entries:
            entry.number = next(self._numbers)
        self.open = {entry.alarm.id: entry for entry in entries}

    def _tell_opened(self, entry: Entry, change: Raised | Reopened) -> None:
        entry.opened_by, entry.calling_since = change, self._journal.now.at
        self._journal.add(change)

    def _end_wait(self, entry: Entry) -> None:
        if entry.waits_until is not None:
            entry.calling_since = self._journal.now.at
            entry.waits_until = entry.alarm.cancel_until = None
            self._journal.add(AlarmUpdated(entry.alarm.model_copy()))

    def _keep_note(self, entry: Entry, by: str, text: str) -> None:
        if text:
            notes = (*entry.alarm.notes, Note(time=self._journal.now.time, by=by, text=text))[-NOTES_SHOWN:]
            entry.alarm.notes = notes
            entry.closed = entry.closed and entry.closed.model_copy(update={"notes": notes})

    def _file(self, entry: Entry, closed: ClosedAlarm) -> None:
        closed.notes = entry.alarm.notes = closed.notes or entry.alarm.notes
        entry.closed, entry.closed_at = closed, self._journal.now.at_of(closed.time)
        entry.waits_until = entry.alarm.cancel_until = entry.opened_by = None
        self.closed[closed.id] = self.open.pop(closed.id)
        if len(self.closed) > MAX_CLOSED:
            del self.closed[next(iter(self.closed))]

    def _open_again(self, entry: Entry) -> None:
        alarm = entry.alarm
        self.closed.pop(alarm.id, None)
        self.open.pop(alarm.id, None)
        self.open[alarm.id] = entry  # as the newest
        entry.number, entry.remind_at = next(self._numbers), self._journal.now.at + self._remind_s
        entry.closed = entry.taken_at = alarm.taken_by = alarm.taken_time = None
        entry.closed_for_all = False
        alarm.reopened += 1
