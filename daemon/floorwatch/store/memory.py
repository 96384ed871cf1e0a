"""What the daemon needs from events.db to go on where it left off: alarms, named values, and unsent events."""

import contextlib
import json
import sqlite3
from collections.abc import Mapping
from typing import Any

from floorwatch.home.alarms import MAX_CLOSED
from floorwatch.home.memory import Stored, StoredAlarm
from floorwatch.home.messages import ClosedAlarm, OpenAlarm
from floorwatch.store import history


def load(db: sqlite3.Connection, node: str) -> Stored:
    """The open alarms and the latest closed ones. The outbox's rows come as the value `outbox`."""
    query = "SELECT * FROM events WHERE cleared_time IS NOT NULL AND NOT open ORDER BY cleared_time DESC LIMIT ?"
    closed = db.execute(query, (MAX_CLOSED,)).fetchall()[::-1]
    still_open = sorted(db.execute("SELECT * FROM events WHERE open"), key=lambda row: row["number"])
    remembered = values(db)
    unsent = remembered["outbox"] = [
        tuple(row) for row in db.execute("SELECT seq, payload FROM outbox ORDER BY number")
    ]
    if unsent and isinstance(seq := remembered.get("seq", 0), int):
        remembered["seq"] = max(seq, unsent[-1][0])
    return Stored([_alarm(row, node) for row in closed + still_open], remembered)


def values(db: sqlite3.Connection) -> dict[str, Any]:
    """Without any value that is damaged: none of them is worth an alarm."""
    found = {}
    for key, value in db.execute("SELECT CAST(key AS BLOB), CAST(value AS BLOB) FROM memory"):
        with contextlib.suppress(ValueError):
            found[key.decode()] = json.loads(value)
    return found


def remember(db: sqlite3.Connection, named: Mapping[str, Any]) -> None:
    """Leaves alone each value that has not changed, to spare the SD card."""
    db.executemany(
        "INSERT INTO memory VALUES (?, ?)"
        " ON CONFLICT (key) DO UPDATE SET value = excluded.value WHERE value IS NOT excluded.value",
        [(key, json.dumps(value)) for key, value in named.items()],
    )


def add_unsent(db: sqlite3.Connection, seq: int, payload: str) -> None:
    db.execute("INSERT INTO outbox VALUES (NULL, ?, ?)", (seq, payload))


def remove_unsent(db: sqlite3.Connection, seq: int, payload: str) -> None:
    db.execute("DELETE FROM outbox WHERE seq = ? AND payload = ?", (seq, payload))


def _alarm(row: sqlite3.Row, node: str) -> StoredAlarm:
    fields = dict(row) | history.times(row) | {"node": node, "notes": json.loads(row["notes"])}
    closed = None
    if not row["open"]:
        closed = ClosedAlarm.model_validate(fields | {"time": fields["cleared_time"], "by": fields["cleared_by"] or ""})
    return StoredAlarm(OpenAlarm.model_validate(fields), closed, labelled=fields["label"] is not None)
