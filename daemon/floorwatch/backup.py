"""Saves the history and the enrolments, and brings them back, while the daemon runs.

A backup is a zip of the two databases, in whatever format they had. A restore only adds what is missing, so it loses
nothing that happened since, and there is nothing in the daemon's memory that it could contradict.
"""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from floorwatch.store.database import Database, StoreError
from floorwatch.store.history import open_history
from floorwatch.store.lessons import Lessons

MAX_BYTES = 2 << 30  # of one database; sixteen full rooms take half of this
NOT_HISTORY = {"outbox"}  # the daemon's own work in hand


def _databases(folder: Path) -> tuple[Database, Database]:
    return open_history(folder), Lessons(folder).database


def back_up(state_dir: Path, file: Path) -> None:
    """Changes nothing in the state folder, not even an old format. `file` is replaced only by a whole backup."""
    state_dir.stat()  # a wrong folder must not give an empty backup
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup") as scratch:
        draft = Path(scratch, "backup.zip")
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for database in _databases(state_dir):
                if database.identity() is not None:
                    archive.write(_copy(database.path, Path(scratch)), database.path.name)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(file)


def _copy(path: Path, folder: Path) -> Path:
    """Of one moment, whatever the daemon is writing. Clips are left out: they must expire, and in a backup cannot."""
    (copy := folder / path.name).touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=10)) as original, closing(sqlite3.connect(copy)) as db:
            original.backup(db)
            _check(db, path)
            if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'clips'").fetchone():
                db.executescript("DELETE FROM clips; VACUUM")
    except sqlite3.Error as error:
        raise StoreError(path, error) from error
    return copy


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
        raise StoreError(path, "it is damaged", damaged=True)


def restore(file: Path, state_dir: Path, model: Model) -> Iterator[str | FloorwatchError]:
    """Says what it did. A backup that is not whole changes nothing; a lesson that does not fit stops no other."""
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(file, saved := Path(scratch))
        for database in _databases(state_dir):
            try:
                with database.transaction() as db:
                    _check(db, database.path)
            except StoreError as error:
                if not error.damaged:
                    raise
                yield f"{database.path.name} was damaged, and is kept as {database.set_aside().name}."
        yield from _add_history(open_history(saved), open_history(state_dir))
        yield from _add_lessons(Lessons(saved), Lessons(state_dir), model)


def _unpack(file: Path, folder: Path) -> None:
    """Leaves both databases in `folder`, checked and in today's format."""
    try:
        with zipfile.ZipFile(file) as archive:
            for entry in archive.infolist():
                if entry.filename not in [each.path.name for each in _databases(folder)] or entry.file_size > MAX_BYTES:
                    raise FloorwatchError(f"{file}: not a backup; for an enrolment export, use `enroll import`")
                with archive.open(entry) as packed, (folder / entry.filename).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
        for database in _databases(folder):
            with database.transaction(write=True) as db:
                _check(db, database.path)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise FloorwatchError(f"{file}: not a whole backup ({error})") from error
    except StoreError as error:
        raise FloorwatchError(f"{file}: {str(error).removeprefix(f'{folder}/')}") from error


def _add_history(saved: Database, present: Database) -> Iterator[str]:
    with present.transaction(write=True) as db:
        db.execute("ATTACH ? AS saved", (str(saved.path),))
        db.execute("DELETE FROM saved.events WHERE id IN (SELECT id FROM main.events)")
        # Whatever became of them, the backup does not know it, and last week's fall must not ring today.
        lapse = "UPDATE saved.events SET open = 0, outcome = 'lapsed', cleared_by = 'restore', cleared_time = time"
        were_open = db.execute(f"{lapse} WHERE open").rowcount
        tables = [name for (name,) in db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'")]
        added = {table: _add_rows(db, table) for table in tables if table not in NOT_HISTORY}
    yield f"Restored {added['events']} alarms and near misses, and {added['actions']} entries of the log."
    if were_open:
        yield f"Alarms that were open at the time of the backup, and are now closed: {were_open}."


def _add_rows(db: sqlite3.Connection, table: str) -> int:
    """For a table whose rows are numbered in order of time: adds those that it lacks, and numbers all again."""
    names = [row["name"] for row in db.execute(f"PRAGMA main.table_info({table})")]
    if "number" not in names:
        return 0
    columns = ", ".join(f'"{name}"' for name in names if name != "number")
    both = f"SELECT *, 0 AS here FROM saved.{table} UNION ALL SELECT *, 1 FROM main.{table}"
    missing = f"SELECT {columns} FROM ({both}) GROUP BY {columns} HAVING NOT MAX(here) ORDER BY MIN(number)"
    added = db.execute(f"INSERT INTO main.{table} ({columns}) {missing}").rowcount
    if added and "time" in names:
        places = f"SELECT number AS old, row_number() OVER (ORDER BY time, number) AS new FROM main.{table}"
        db.execute(f"UPDATE main.{table} SET number = -new FROM ({places}) WHERE number = old")
        db.execute(f"UPDATE main.{table} SET number = -number")
    return added


def _add_lessons(saved: Lessons, present: Lessons, model: Model) -> Iterator[str | FloorwatchError]:
    with saved.database.transaction() as db:
        sensitivities = db.execute("SELECT room, sensitivity FROM rooms").fetchall()
    with present.database.transaction(write=True) as db:
        db.executemany("INSERT OR IGNORE INTO rooms (room, sensitivity) VALUES (?, ?)", map(tuple, sensitivities))
        known = {lesson_id for (lesson_id,) in db.execute("SELECT id FROM lessons")}  # also those that were undone
    added = 0
    for lesson in saved.all():
        if lesson.id not in known:
            try:
                present.add(lesson, saved.snippets(lesson.id), model)
                added += 1
            except FloorwatchError as error:
                yield FloorwatchError(f"lesson {lesson.id[:8]} of {lesson.room} was left out: {error}")
    yield f"Restored {added} lessons."
