"""A flat as the page is told it. Times are in milliseconds since the epoch, by the desk's clock."""

from collections import Counter
from typing import Any

from pydantic import BaseModel

from floorwatch.desk import payloads
from floorwatch.desk.flat import WRONG_CLOCK_S, Flat
from floorwatch.desk.troubles import STILL_PROTECTED, Kind, troubles
from floorwatch.home.alarms import TAKE_BACK_S, TAKEN_S
from floorwatch.home.clock import Moment
from floorwatch.home.messages import Outcome

CONFIRM_S = 2.0  # an answer that takes longer is shown as unconfirmed
MAX_CLOSED = 5


class Note(BaseModel):
    time: int | None
    by: str
    text: str


class Unconfirmed(BaseModel):
    closes: bool  # or else it takes
    by: str | None
    time: int | None


class Call(BaseModel):
    """All that a flat has open, as one card: one flat needs one visit, and no box can crowd out the others."""

    alarms: list[dict[str, Any]]  # of the newest incident that matters most, as the shared alarm card takes them
    newest: dict[str, str]  # the room and id up to which `ack_all` closes them
    real: int  # open alarms that are not tests
    earlier: int  # other open incidents that are not tests
    since: int  # the first of them
    answered_until: int | None  # when it rings again, if someone is on the way
    notes: list[Note]
    unconfirmed: Unconfirmed | None


class Closed(BaseModel):
    id: str
    room: str
    time: int
    by: str
    outcome: Outcome
    notes: list[Note]


class TroubleView(BaseModel):
    kind: Kind
    words: str
    since: int | None = None
    room: str | None = None
    until: int | None = None


class FlatView(BaseModel):
    """Defaults are left out on the wire, so a flat that is well costs little more than its name."""

    node: str
    about: str = ""
    protected: bool = True
    away: bool = False
    call: Call | None = None
    closed: list[Closed] = []  # in the last hour, newest first
    troubles: list[TroubleView] = []


def view(flat: Flat, now: Moment) -> FlatView:
    found = troubles(flat, now.wall)
    return FlatView(
        node=flat.node,
        about=flat.about or "",
        protected=all(trouble.kind in STILL_PROTECTED for trouble in found),
        away=bool(flat.activity and flat.activity.away),
        call=_call(flat, now),
        closed=[closed for closed in _closed(flat) if abs(now.wall - closed.time / 1000) < TAKE_BACK_S][:MAX_CLOSED],
        troubles=[TroubleView(**t._asdict() | {"since": _ms(t.since), "until": _ms(t.until)}) for t in found],
    )


def details(flat: Flat) -> dict[str, Any]:
    """What the page shows of one flat when it is asked."""
    rooms = {name: flat.rooms[name].health if name in flat.rooms else None for name in flat.room_names()}
    notices = {notice.message for health in rooms.values() if health for notice in health.notices}
    return {
        "rooms": list(rooms),
        "notices": sorted(notices),
        "version": "0.1.0" if flat.old_release else flat.info and flat.info.version,
        "ready": flat.info.ready if flat.info else None,
        "heard": _ms(flat.heard),
        "last_movement": _ms(flat.when(flat.activity.last_movement)) if flat.activity else None,
        "closed": _closed(flat)[:20],
    }


def incident_of(alarm: payloads.Alarm) -> str:
    return alarm.incident or alarm.id


def _call(flat: Flat, now: Moment) -> Call | None:
    if not (alarms := flat.alarms()):
        return None
    newest_room, newest = max(reversed(alarms), key=lambda pair: (not pair[1].test, pair[1].why_test == "pause"))
    shown = {
        room: alarm for room, alarm in alarms if incident_of(alarm) == incident_of(newest) and alarm.test == newest.test
    }
    real = [alarm for _, alarm in alarms if not alarm.test]
    listed = Counter(room for room, _ in alarms)
    unlisted = sum(
        max(0, (room.state.open_count or 0) - listed[name]) for name, room in flat.rooms.items() if room.state
    )
    waiting = [each for alarm in shown.values() if (each := flat.unconfirmed.get(alarm.id))]
    late = max((each for each in waiting if now.at - each.sent.at >= CONFIRM_S), key=lambda e: e.sent.at, default=None)
    taken_by, taken = newest.taken_by, flat.when(newest.taken_time)
    if not (taken_by and taken) or taken > now.wall + WRONG_CLOCK_S:  # a time in the future would never ring again
        taken_by = taken = None
    if late and late.answer.command == "take":  # the person is on their way, whether or not the box has heard it
        taken_by, taken = late.answer.by, late.sent.wall
    closes = bool(late and late.answer.command != "take")
    cards = [
        alarm.model_dump(include={"id", "test", "sure", "cause", "why_test", "after"})
        | {"node": flat.node, "room": room, "incident": incident_of(newest), "taken_by": taken_by}
        | {"time": _ms(flat.when(alarm.time) or flat.first_seen), "taken_time": _ms(taken)}
        for room, alarm in shown.items()
    ]
    return Call(
        alarms=cards,
        newest={"room": newest_room, "id": newest.id},
        real=len(real) + unlisted,
        earlier=len({incident_of(alarm) for alarm in real} - {incident_of(newest)}) + unlisted,
        since=round(1000 * (flat.when((real or [newest])[0].time) or flat.first_seen)),
        answered_until=_ms(late.sent.wall + TAKE_BACK_S if late and closes else taken and taken + TAKEN_S),
        notes=_notes(flat, [note for alarm in real or shown.values() for note in alarm.notes]),
        unconfirmed=late and Unconfirmed(closes=closes, by=late.answer.by, time=_ms(late.sent.wall)),
    )


def _closed(flat: Flat) -> list[Closed]:
    """Newest first. Alarms that one answer closed are listed once."""
    together: dict[tuple[float, str], list[tuple[str, payloads.Closing]]] = {}
    for name, room in sorted(flat.rooms.items()):
        for closing in room.state.closed if room.state else ():
            together.setdefault((flat.when(closing.time) or 0, closing.by), []).append((name, closing))
    return [
        Closed(
            **each[0][1].model_dump(include={"id", "by", "outcome"}),
            room=each[0][0],
            time=round(1000 * time),
            notes=_notes(flat, [note for _, closing in each for note in closing.notes]),
        )
        for (time, _), each in sorted(together.items(), reverse=True)
    ]


def _notes(flat: Flat, notes: list[payloads.Note]) -> list[Note]:
    """The latest five. One that went to several alarms is listed once."""
    once = {(note.by, note.text): note for note in sorted(notes, key=lambda note: note.time)}
    latest = sorted(once.values(), key=lambda note: note.time)[-5:]
    return [Note(time=_ms(flat.when(note.time)), by=note.by, text=note.text) for note in latest]


def _ms(time: float | None) -> int | None:
    return None if time is None else round(1000 * time)
