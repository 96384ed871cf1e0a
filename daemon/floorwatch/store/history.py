"""events.db: alarms and near misses, their clips, and who did what."""

import json
import sqlite3
import time
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from floorwatch.detect.room import Neighbour
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import utc
from floorwatch.home.messages import After, Cause, ClosedAlarm, OpenAlarm, Outcome, WhyTest
from floorwatch.ids import find_id
from floorwatch.store import migrations
from floorwatch.store.database import Database, pack, unpack
from floorwatch.store.snippet import Snippet

# Together these hold the file under 50 MB.
MAX_ALARMS, MAX_NEAR_MISSES, MAX_ACTIONS = 20_000, 5_000, 50_000
MAX_CLIPS = 250  # of alarms, and as many of near misses
TIMES = ("time", "raised_time", "answered_time", "taken_time", "cleared_time")


class Action(BaseModel):
    time: datetime
    room: str
    action: str
    by: str | None


class Record(BaseModel):
    number: int
    id: str
    kind: Literal["alarm", "near_miss"]
    room: str
    time: datetime
    score: float
    test: bool
    incident: str | None
    open: bool
    after: After | None
    cleared_time: datetime | None
    cleared_by: str | None
    label: Literal["false", "real"] | None
    note: str | None
    clip: bool
    nearest: list[Neighbour]
    clarity: float | None  # raw: near -1 for a clear fall
    weights: dict[str, float]
    actions: list[Action]
    cause: Cause
    why_test: WhyTest | None
    sure: bool  # false for a suspect, whether it was raised or dropped
    model: str | None
    raised_time: datetime | None  # when it last became an alarm of its kind, test or real
    answered_time: datetime | None  # when a person first took or closed it after that
    taken_time: datetime | None
    taken_by: str | None
    outcome: Outcome | None
    reopened: int


def open_history(state_dir: Path) -> Database:
    return Database(state_dir / "events.db", migrations.EVENTS)


def save_alarm(db: sqlite3.Connection, alarm: OpenAlarm, closed: ClosedAlarm | None = None) -> None:
    """Adds the alarm or brings its row up to date, so no write depends on an earlier one having succeeded."""
    values = alarm.model_dump(exclude={"node", "cancel_until"}) | {
        "time": alarm.time.timestamp(),
        "taken_time": alarm.taken_time and alarm.taken_time.timestamp(),
        "notes": json.dumps([note.model_dump(mode="json") for note in alarm.notes]),
        "open": closed is None,
        "cleared_time": closed and closed.time.timestamp(),
        "cleared_by": closed and closed.by,
        "outcome": closed and closed.outcome,
    }
    answered = values["taken_time"] or (values["cleared_time"] if values["outcome"] != "lapsed" else None)
    db.execute(
        f"INSERT INTO events (kind, raised_time, answered_time, {', '.join(values)})"
        f" VALUES ('alarm', :time, :answered, {', '.join(f':{name}' for name in values)})"
        " ON CONFLICT (id) DO UPDATE SET answered_time = COALESCE(answered_time, :answered),"
        f" {', '.join(f'{name} = :{name}' for name in values if name != 'id')}",
        values | {"answered": answered},
    )


def add_near_miss(db: sqlite3.Connection, event_id: str, room: str, at: float, score: float, **columns: Any) -> None:
    db.execute(
        "INSERT OR IGNORE INTO events (id, kind, room, time, score, test, open) VALUES (?, 'near_miss', ?, ?, ?, 0, 0)",
        (event_id, room, at, score),
    )
    if columns:
        amend(db, event_id, **columns)


def amend(db: sqlite3.Connection, event_id: str, **columns: Any) -> None:
    changes = ", ".join(f"{column} = :{column}" for column in columns)
    db.execute(f"UPDATE events SET {changes} WHERE id = :id", columns | {"id": event_id})


def add_action(db: sqlite3.Connection, at: float, room: str, event_id: str | None, action: str, by: str | None) -> None:
    db.execute("INSERT INTO actions VALUES (NULL, ?, ?, ?, ?, ?)", (at, room, event_id, action, by))


def add_clip(db: sqlite3.Connection, event_id: str, clip: Snippet) -> None:
    db.execute(
        "INSERT OR IGNORE INTO clips SELECT id, time, kind, ?, ?, ?, ?, ? FROM events WHERE id = ?",
        (clip.rate_hz, clip.impact_s, clip.level_db, clip.floor_db, pack(clip.audio), event_id),
    )


def clip(db: sqlite3.Connection, event_id: str) -> Snippet | None:
    row = db.execute(
        "SELECT audio, rate_hz, impact_s, level_db, floor_db FROM clips WHERE id = ?", (event_id,)
    ).fetchone()
    return Snippet(unpack(row[0]), *row[1:]) if row else None


def false_clips(db: sqlite3.Connection, room: str, limit: int) -> list[Snippet]:
    """Of the room's latest events that were labelled false."""
    query = (
        "SELECT id FROM clips JOIN events USING (id) WHERE room = ? AND label = 'false' ORDER BY number DESC LIMIT ?"
    )
    return [found for (event_id,) in db.execute(query, (room, limit)).fetchall() if (found := clip(db, event_id))]


def delete_clip(db: sqlite3.Connection, event_id: str) -> None:
    db.execute("DELETE FROM clips WHERE id = ?", (event_id,))


def records(
    db: sqlite3.Connection,
    *,
    room: str | None = None,
    near_misses: bool = True,
    review: bool = False,
    before: int | None = None,
    since: float | None = None,
    limit: int = 50,
) -> list[Record]:
    """Newest first. With `review`, those that nobody has labelled, the clearest falls first."""
    wanted = {
        "+room = :room": room is not None,  # the plus keeps SQLite on an index that gives the order
        "kind = 'alarm'": not (near_misses or review),
        "label IS NULL AND NOT test AND clarity IS NOT NULL": review,
        "number < :before": before is not None and not review,
        "(clarity, number) > (SELECT clarity, number FROM events WHERE number = :before)": bool(before and review),
        "+time >= :since": since is not None,
    }
    where = " AND ".join(["1", *(condition for condition, applies in wanted.items() if applies)])
    query = f"SELECT * FROM events WHERE {where} ORDER BY {'clarity, number' if review else 'number DESC'} LIMIT :limit"
    values = {"room": room, "before": before, "since": since, "limit": limit}
    return [_record(db, row) for row in db.execute(query, values)]


def records_of(db: sqlite3.Connection, ids: list[str]) -> list[Record]:
    """Of those ids that it still has."""
    query = "SELECT * FROM events WHERE id IN (SELECT value FROM json_each(?))"
    return [_record(db, row) for row in db.execute(query, (json.dumps(ids),))]


def record(db: sqlite3.Connection, event_id: str) -> Record:
    """By its id, or by enough of the id's start to be the only one."""
    rows = db.execute("SELECT * FROM events WHERE id >= ? AND id < ? LIMIT 2", (event_id, event_id + "~")).fetchall()
    if not find_id(event_id, (row["id"] for row in rows)):
        raise FloorwatchError(f"'{event_id}' is not the id of one event; `floorwatch events --all` lists them")
    return _record(db, rows[0])


def actions(db: sqlite3.Connection, room: str | None, limit: int, since: float | None = None) -> list[Action]:
    where = "(:room IS NULL OR room = :room) AND (:since IS NULL OR time >= :since)"
    query = f"SELECT * FROM actions WHERE {where} ORDER BY number DESC LIMIT :limit"
    return [_action(row) for row in db.execute(query, {"room": room, "since": since, "limit": limit})]


def scores_since(db: sqlite3.Connection, room: str, since: float) -> list[sqlite3.Row]:
    query = "SELECT score, kind, label FROM events WHERE room = ? AND time >= ? AND NOT test"
    return db.execute(query, (room, since)).fetchall()


def prune(db: sqlite3.Connection, keep_clips_days: float) -> None:
    """A clip dated in the future, by a clock that was wrong, expires too. Open alarms stay whatever their number."""
    now, span_s = time.time(), keep_clips_days * 86400
    db.execute("DELETE FROM clips WHERE time NOT BETWEEN ? AND ?", (now - span_s, now + span_s))
    for kind, most in (("alarm", MAX_ALARMS), ("near_miss", MAX_NEAR_MISSES)):
        beyond = "(SELECT rowid FROM {} WHERE kind = ? ORDER BY rowid DESC LIMIT 1 OFFSET ?)"
        db.execute(f"DELETE FROM clips WHERE kind = ? AND rowid <= {beyond.format('clips')}", (kind, kind, MAX_CLIPS))
        query = f"DELETE FROM events WHERE kind = ? AND NOT open AND number <= {beyond.format('events')}"
        db.execute(query, (kind, kind, most))
    db.execute("DELETE FROM actions WHERE number <= (SELECT MAX(number) FROM actions) - ?", (MAX_ACTIONS,))


def times(row: sqlite3.Row) -> dict[str, datetime | None]:
    """The times in a row of `events`."""
    return {name: None if row[name] is None else utc(float(row[name])) for name in TIMES}


def _record(db: sqlite3.Connection, row: sqlite3.Row) -> Record:
    completed = {
        **times(row),
        "nearest": json.loads(row["nearest"] or "[]"),
        "weights": json.loads(row["weights"] or "{}"),
        "clip": db.execute("SELECT 1 FROM clips WHERE id = ?", (row["id"],)).fetchone() is not None,
        "actions": [_action(each) for each in db.execute("SELECT * FROM actions WHERE event = ?", (row["id"],))],
    }
    return Record(**dict(row) | completed)


def _action(row: sqlite3.Row) -> Action:
    return Action(time=utc(row["time"]), room=row["room"], action=row["action"], by=row["by"])
