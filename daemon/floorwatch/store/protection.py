"""When each room was protected, and why it was not. A row holds from its time until the room's next row.

Rows are only ever added, so no crash can leave a span half written, and a backup merges in without conflict.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

MAX_ROWS = 10_000  # of each room: about 1.5 MB
OFF = "off"
REMOVED = "removed"  # the room has left the config, so its time no longer counts


class Standing(NamedTuple):
    time: float
    room: str
    reason: str | None  # None while the room is protected
    message: str = ""
    first: bool = False  # it began a record, so what lies just before it, from a restored backup, has no known end


def add(db: sqlite3.Connection, standing: Standing) -> None:
    row = standing._replace(first=not _has_rows(db, standing.room))
    db.execute("INSERT INTO protection VALUES (NULL, ?, ?, ?, ?, ?)", row)
    oldest_kept = "SELECT time FROM protection WHERE room = :room ORDER BY time DESC LIMIT 1 OFFSET :most - 1"
    limits = {"room": standing.room, "most": MAX_ROWS}
    db.execute(f"DELETE FROM protection WHERE room = :room AND time < ({oldest_kept})", limits)


def begin_again(db: sqlite3.Connection, standings: Iterable[Standing]) -> None:
    """Gives a first row to each room that has none, as after the file was deleted."""
    for standing in standings:
        if not _has_rows(db, standing.room):
            add(db, standing)


def latest(db: sqlite3.Connection) -> list[Standing]:
    """The last row of each room that is still in the config."""
    query = "SELECT * FROM protection WHERE number IN (SELECT MAX(number) FROM protection GROUP BY room)"
    return [_standing(row) for row in db.execute(query) if row["reason"] != REMOVED]


def by_room(db: sqlite3.Connection) -> dict[str, list[Standing]]:
    """Oldest first."""
    rooms: dict[str, list[Standing]] = {}
    for row in db.execute("SELECT * FROM protection ORDER BY room, time, number"):
        rooms.setdefault(row["room"], []).append(_standing(row))
    return rooms


def _has_rows(db: sqlite3.Connection, room: str) -> bool:
    return db.execute("SELECT 1 FROM protection WHERE room = ? LIMIT 1", (room,)).fetchone() is not None


def _standing(row: sqlite3.Row) -> Standing:
    return Standing(row["time"], row["room"], row["reason"], row["message"], bool(row["first"]))
