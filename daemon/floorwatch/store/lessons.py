"""enrolments.db: the sounds that each room has been taught, kept as audio so that they outlive a change of model."""

import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from floorwatch.arrays import Floats
from floorwatch.detect.fingerprint import FREQUENCIES, Fingerprints, fingerprint
from floorwatch.detect.model import ENCODER, Model
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import utc
from floorwatch.ids import new_id
from floorwatch.store import migrations
from floorwatch.store.database import Database, StoreError, pack, unpack
from floorwatch.store.snippet import Snippet

Kind = Literal["fall", "normal"]
MAX_SNIPPETS: dict[Kind, int] = {"fall": 50, "normal": 2000}  # in one room
MAX_SHELVED = 20

SNIPPET = "audio, rate_hz, impact_s, level_db, floor_db"


class Lesson(BaseModel):
    id: str  # for a label, the id of its event
    room: str
    kind: Kind
    time: datetime
    origin: str  # a file's name, "live" or "label"
    sounds: int = 0

    @classmethod
    def new(cls, room: str, kind: Kind, origin: str, lesson_id: str | None = None) -> "Lesson":
        origin = origin.encode(errors="replace").decode()  # a file's name need not be UTF-8
        return cls(id=lesson_id or new_id(), room=room, kind=kind, time=utc(time.time()), origin=origin)


@dataclass(frozen=True)
class Taught:
    falls: list[Snippet]
    normals: Floats  # embeddings, (n, size)
    fingerprints: Fingerprints  # of the same sounds
    sensitivity: int


class Lessons:
    """Every method raises StoreError if the file is damaged or the disk refuses.

    With `replacing`, the room is taught as if that lesson were gone, until `add` puts another in its place.
    """

    def __init__(self, state_dir: Path, *, replacing: str = "") -> None:
        self._replacing = replacing
        self.database = Database(state_dir / "enrolments.db", migrations.LESSONS)

    def all(self, room: str | None = None) -> list[Lesson]:
        query = """SELECT *, (SELECT COUNT(*) FROM snippets WHERE lesson = id) AS sounds FROM lessons
                   WHERE NOT shelved AND (:room IS NULL OR room = :room) ORDER BY rowid"""
        with self.database.transaction() as db:
            return [Lesson(**dict(row) | {"time": utc(row["time"])}) for row in db.execute(query, {"room": room})]

    def snippets(self, lesson_id: str) -> list[Snippet]:
        with self.database.transaction() as db:
            return [
                self.snippet(r) for r in db.execute(f"SELECT {SNIPPET} FROM snippets WHERE lesson = ?", (lesson_id,))
            ]

    def add(self, lesson: Lesson, snippets: Sequence[Snippet], model: Model) -> None:
        """Replaces a lesson with the same id. Refuses to go past the room's limit, and never forgets to make room."""
        with self.database.transaction(write=True) as db:
            db.execute("DELETE FROM lessons WHERE id = ?", (lesson.id,))
            row = dict(lesson) | {"time": lesson.time.timestamp()}
            db.execute("INSERT INTO lessons VALUES (:id, :room, :kind, :time, :origin, 0)", row)
            for each in snippets:
                values = (lesson.id, each.rate_hz, each.impact_s, each.level_db, each.floor_db, pack(each.audio))
                db.execute("INSERT INTO snippets VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
            query = """SELECT COUNT(*) FROM lessons JOIN snippets ON lesson = id
                       WHERE room = :room AND kind = :kind AND NOT shelved"""
            if db.execute(query, row).fetchone()[0] > MAX_SNIPPETS[lesson.kind]:
                raise FloorwatchError(
                    f"a room keeps at most {MAX_SNIPPETS[lesson.kind]} {lesson.kind} sounds;"
                    " make room with `floorwatch enroll remove`"
                )
            self._refresh(db, model)

    def remove(self, lesson_id: str) -> None:
        with self.database.transaction(write=True) as db:
            db.execute("DELETE FROM lessons WHERE id = ?", (lesson_id,))

    def shelve(self, lesson_id: str) -> None:
        """It teaches nothing from now on, but its sound is kept, so that its event can be labelled again."""
        with self.database.transaction(write=True) as db:
            db.execute("UPDATE lessons SET shelved = 1 WHERE id = ?", (lesson_id,))
            oldest = "SELECT id FROM lessons WHERE shelved ORDER BY rowid DESC LIMIT -1 OFFSET ?"
            db.execute(f"DELETE FROM lessons WHERE id IN ({oldest})", (MAX_SHELVED,))

    def move(self, old_room: str, new_room: str) -> int:
        """Gives a renamed room its lessons and sensitivity. Returns how many lessons there were."""
        with self.database.transaction(write=True) as db:
            db.execute("UPDATE OR IGNORE rooms SET room = ? WHERE room = ?", (new_room, old_room))
            return db.execute("UPDATE lessons SET room = ? WHERE room = ?", (new_room, old_room)).rowcount

    def set_sensitivity(self, room: str, step: int) -> None:
        with self.database.transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO rooms VALUES (?, ?)", (room, step))

    def refresh(self, model: Model) -> None:
        """Save the embeddings that a new model gives, so that the next start need not work them out."""
        with self.database.transaction(write=True) as db:
            self._refresh(db, model)

    def taught(self, room: str, model: Model) -> Taught:
        """Only reads."""
        in_room = """FROM lessons JOIN snippets ON lesson = id {}
                     WHERE room = :room AND kind = :kind AND NOT shelved AND id != :replacing ORDER BY number"""
        cached = "LEFT JOIN embeddings ON snippet = number AND encoder = :encoder"
        values = {"room": room, "encoder": model.manifest.sha256[ENCODER], "replacing": self._replacing}
        with self.database.transaction() as db:
            falls = db.execute(f"SELECT {SNIPPET} {in_room.format('')}", values | {"kind": "fall"}).fetchall()
            rows = db.execute(f"SELECT number, embedding {in_room.format(cached)}", values | {"kind": "normal"})
            size = model.bank.embeddings.shape[1]
            blobs = [b if b and len(b) == 4 * size else self._embed(db, number, model) for number, b in rows.fetchall()]
            rows = db.execute(f"SELECT {SNIPPET} {in_room.format('')}", values | {"kind": "normal"})
            prints = [fingerprint(self.snippet(row).window(model.front), model.front) for row in rows]
            step = db.execute("SELECT sensitivity FROM rooms WHERE room = :room", values).fetchone()
        normals = np.frombuffer(b"".join(blobs), "<f4").reshape(-1, size)
        if not np.isfinite(normals).all():
            raise StoreError(self.database.path, "a taught sound is damaged", damaged=True)
        fingerprints = np.array(prints, np.uint8).reshape(-1, FREQUENCIES)
        return Taught([self.snippet(row) for row in falls], normals, fingerprints, step[0] if step else 0)

    def _refresh(self, db: sqlite3.Connection, model: Model) -> None:
        encoder = model.manifest.sha256[ENCODER]
        query = "SELECT number FROM snippets EXCEPT SELECT snippet FROM embeddings WHERE encoder = ?"
        for (number,) in db.execute(query, (encoder,)).fetchall():
            db.execute(
                "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)", (number, encoder, self._embed(db, number, model))
            )

    def _embed(self, db: sqlite3.Connection, number: int, model: Model) -> bytes:
        row = db.execute(f"SELECT {SNIPPET} FROM snippets WHERE number = ?", (number,)).fetchone()
        return model.encoder(self.snippet(row).window(model.front)).astype("<f4").tobytes()

    def snippet(self, row: sqlite3.Row) -> Snippet:
        """From a row that begins with the columns `SNIPPET`."""
        try:
            snippet = Snippet(unpack(row[0]), int(row[1]), *map(float, row[2:5]))
            if not (np.isfinite(snippet.audio).all() and 0 < snippet.impact_s * snippet.rate_hz < len(snippet.audio)):
                raise ValueError
        except (ValueError, TypeError) as error:
            raise StoreError(self.database.path, "a taught sound is damaged", damaged=True) from error
        return snippet
