"""Works out the report from the history. docs/monitoring.md defines each figure."""

import sqlite3
import statistics
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import utc
from floorwatch.home.memory import LastRun, recall
from floorwatch.outputs.history import SAVE_S
from floorwatch.report.spans import Span, seconds_by_reason, spans_of
from floorwatch.store import memory, protection
from floorwatch.store.protection import OFF, Standing

OUTCOMES = ("resolved", "false_alarm", "cancelled", "lapsed", "open")
REASONS = (OFF, "deaf", "uncalibrated", "paused", "unreachable", "nobody_to_wake")


class Answered(BaseModel):
    """How many alarms a person took or closed within a time."""

    count: int
    of: int  # leaves out cancelled alarms, and open ones that still have time
    share: float | None


class Figures(BaseModel):
    """Of one room, or of the whole flat, which is unprotected while any room is."""

    alarms: int
    tests: int
    outcomes: dict[str, int]
    within_60_s: Answered
    within_180_s: Answered
    median_answer_s: float | None
    slowest_answer_s: float | None
    recorded_s: float  # of the period, how long there is a record of protection for
    unprotected_s: float
    protected_share: float | None  # of `recorded_s`
    unprotected_by_reason_s: dict[str, float]


class UnprotectedSpan(BaseModel):
    room: str
    start: datetime
    end: datetime
    seconds: float
    reason: str
    message: str


class Report(Figures):
    node: str | None
    since: datetime
    until: datetime
    rooms: dict[str, Figures]
    spans: list[UnprotectedSpan]  # oldest first


def report(
    db: sqlite3.Connection, since: float, until: float, *, now: float, running: bool, room: str | None = None
) -> Report:
    """An alarm belongs to the period in which it was raised, whenever it was answered."""
    until = min(until, now)
    if since >= until:
        raise FloorwatchError("the period is empty: --since must lie in the past, and before --until")
    standings = _standings(db, now, running=running)
    query = "SELECT * FROM events WHERE kind = 'alarm' AND raised_time >= ? AND raised_time < ?"
    alarms = db.execute(query, (since, until)).fetchall()
    if room is not None:
        known = sorted({*standings, *(name for (name,) in db.execute("SELECT DISTINCT room FROM events"))})
        if room not in known:
            raise FloorwatchError(f"nothing is recorded of a room called {room!r}; there are: {', '.join(known)}")
        alarms = [alarm for alarm in alarms if alarm["room"] == room]
    spans = [span for name in standings if room in (None, name) for span in spans_of(standings[name], since, until)]
    rooms = {
        name: _figures([a for a in alarms if a["room"] == name], [s for s in spans if s.room == name], now)
        for name in sorted({alarm["room"] for alarm in alarms} | {span.room for span in spans})
    }
    unprotected = [
        UnprotectedSpan(
            room=name, start=utc(start), end=utc(end), seconds=round(end - start, 3), reason=why, message=words
        )
        for start, end, name, why, words in sorted(spans, key=lambda span: span.start)
        if why
    ]
    flat = _figures(alarms, spans, now)
    return Report(**dict(flat), node=None, since=utc(since), until=utc(until), rooms=rooms, spans=unprotected)


def _standings(db: sqlite3.Connection, now: float, *, running: bool) -> dict[str, list[Standing]]:
    """A daemon that has died, or cannot write, has not said so. The time since it last wrote counts as off."""
    standings = protection.by_room(db)
    last_run = recall(memory.values(db), "last_run", LastRun, LastRun(time=utc(0), boot="", stopped=False))
    wrote = last_run.time.timestamp()
    if not running or now - wrote > 2 * SAVE_S:
        words = "floorwatch could not write its history" if running else "floorwatch is not running"
        for last in protection.latest(db):
            if last.reason != OFF:
                rows = standings[last.room]
                rows.append(Standing(max(wrote, rows[-1].time), last.room, OFF, words))
    return standings


def _figures(rows: Sequence[sqlite3.Row], spans: Sequence[Span], now: float) -> Figures:
    alarms = [row for row in rows if not row["test"]]
    outcomes = Counter(map(_outcome, alarms))
    called = [row for row in alarms if row["outcome"] != "cancelled"]
    answers_s = [max(0.0, row["answered_time"] - row["raised_time"]) for row in called if row["answered_time"]]
    unanswered_s = [now - row["raised_time"] for row in called if not row["answered_time"]]
    recorded_s = sum(seconds_by_reason(spans).values())
    by_reason = seconds_by_reason(span for span in spans if span.reason)
    unprotected_s = sum(by_reason.values())
    return Figures(
        alarms=len(alarms),
        tests=len(rows) - len(alarms),
        outcomes={outcome: outcomes[outcome] for outcome in OUTCOMES},
        within_60_s=_answered(60, answers_s, unanswered_s),
        within_180_s=_answered(180, answers_s, unanswered_s),
        median_answer_s=round(statistics.median(answers_s), 3) if answers_s else None,
        slowest_answer_s=round(max(answers_s), 3) if answers_s else None,
        recorded_s=round(recorded_s, 3),
        unprotected_s=round(unprotected_s, 3),
        protected_share=max(0.0, 1 - unprotected_s / recorded_s) if recorded_s else None,
        unprotected_by_reason_s=dict.fromkeys(REASONS, 0.0) | {k: round(s, 3) for k, s in by_reason.items() if k},
    )


def _outcome(alarm: sqlite3.Row) -> str:
    """A label has the last word, since it is often given once people know more."""
    if alarm["open"]:
        return "open"
    if alarm["label"] and alarm["outcome"] in ("resolved", "false_alarm"):
        return "false_alarm" if alarm["label"] == "false" else "resolved"
    return str(alarm["outcome"])


def _answered(limit_s: float, answers_s: Sequence[float], unanswered_s: Sequence[float]) -> Answered:
    count = sum(seconds <= limit_s for seconds in answers_s)
    of = len(answers_s) + sum(seconds > limit_s for seconds in unanswered_s)
    return Answered(count=count, of=of, share=count / of if of else None)
