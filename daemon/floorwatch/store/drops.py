"""The sound of each check's drop, in enrolments.db. It teaches nothing, and is kept only to be scored again."""

from collections.abc import Collection

from floorwatch.store.database import pack
from floorwatch.store.lessons import SNIPPET, Lessons
from floorwatch.store.snippet import Snippet


class Drops:
    """One for each room and place. Every method raises StoreError if the file is damaged or the disk refuses."""

    def __init__(self, lessons: Lessons) -> None:
        self._lessons, self._database = lessons, lessons.database

    def of_room(self, room: str) -> dict[str, Snippet]:
        with self._database.transaction() as db:
            rows = db.execute(f"SELECT {SNIPPET}, place FROM drops WHERE room = ?", (room,))
            return {row["place"]: self._lessons.snippet(row) for row in rows}

    def put(self, room: str, place: str, drop: Snippet | None) -> None:
        """Takes the place of the one that was there."""
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM drops WHERE room = ? AND place = ?", (room, place))
            if drop:
                values = (room, place, drop.rate_hz, drop.impact_s, drop.level_db, drop.floor_db, pack(drop.audio))
                db.execute("INSERT INTO drops VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def keep_only(self, wanted: Collection[tuple[str, str]]) -> None:
        """By room and place. It writes only if there is something to delete."""
        with self._database.transaction() as db:
            kept = [(room, place) for room, place in db.execute("SELECT room, place FROM drops")]
        for room, place in kept:
            if (room, place) not in wanted:
                self.put(room, place, None)
