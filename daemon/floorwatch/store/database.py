"""Opening the state folder's SQLite files, and the form that sound takes in them."""

import os
import sqlite3
import struct
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.errors import FloorwatchError


class StoreError(FloorwatchError):
    """`damaged` means that the file's bytes are wrong. A statement that does not fit its tables is no damage."""

    def __init__(self, path: Path, cause: Exception | str, *, damaged: bool = False) -> None:
        super().__init__(f"{path}: {cause.strerror if isinstance(cause, OSError) else cause}")
        code = getattr(cause, "sqlite_errorcode", None)
        undecodable = isinstance(cause, ValueError) or (isinstance(cause, sqlite3.OperationalError) and code is None)
        self.damaged = damaged or undecodable or (code or 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Connects for each transaction, so any thread or process may use it.

    `migrations[n]` is the SQL that takes the file from format n to format n + 1. A released one is never changed.
    """

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self.path, self._migrations = path, migrations

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Raises StoreError. Reading changes nothing: a file that is missing or old is migrated in memory."""
        try:
            with ExitStack() as stack:
                if write:
                    self._create()
                exists = write or self.identity() is not None
                db = stack.enter_context(_connect(self.path if exists else ":memory:"))
                if self._format(db) < len(self._migrations):
                    if exists and not write:
                        db.backup(copy := stack.enter_context(_connect(":memory:")))
                        db = copy
                    self._migrate(db)
                with db:
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield db
        except (sqlite3.Error, OSError, ValueError) as error:
            raise StoreError(self.path, error) from error

    def identity(self) -> int | None:
        """Changes when the file is replaced; None if it is missing or empty."""
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        return status.st_ino if status.st_size else None

    def set_aside(self) -> Path:
        """Keep a damaged file under another name, so that a new one can start."""
        try:
            return self.path.rename(self.path.with_name(f"{self.path.name}.damaged-{time.time_ns()}"))
        except OSError as error:
            raise StoreError(self.path, error) from error

    def expire_damaged(self, keep_days: float) -> None:
        """A copy that was set aside holds clips too."""
        for path in self.path.parent.glob(f"{self.path.name}.damaged-*"):
            with suppress(OSError):
                if abs(time.time() - path.stat().st_ctime) > keep_days * 86400:
                    path.unlink()

    def erase(self) -> None:
        """The file, its journal and every damaged copy."""
        for path in self.path.parent.glob(f"{self.path.name}*"):
            path.unlink()

    def _create(self) -> None:
        make_state_dir(self.path.parent)
        if not self.path.exists():
            self.path.touch(0o600)
            if os.geteuid() == 0:  # under sudo; the service must be able to open it too
                os.chown(self.path, (folder := self.path.parent.stat()).st_uid, folder.st_gid)

    def _format(self, db: sqlite3.Connection) -> int:
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        if found > len(self._migrations):
            raise StoreError(self.path, f"has format {found}, from a newer floorwatch; upgrade this one")
        return found

    def _migrate(self, db: sqlite3.Connection) -> None:
        """All steps or none. The format is read again under the lock, since another process may have been quicker."""
        if not self._format(db):
            db.execute("PRAGMA auto_vacuum = FULL")
        with db:
            db.execute("BEGIN IMMEDIATE")
            for statement in ";".join(self._migrations[self._format(db) :]).split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {len(self._migrations)}")


@contextmanager
def _connect(path: Path | str) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=10)) as db:
        db.row_factory = sqlite3.Row
        # A commit must outlast a power cut, and deleted sound must not linger in free pages.
        db.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
        yield db


def make_state_dir(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)


def pack(audio: Floats) -> bytes:
    """A float32 scale, then 16-bit samples, all little-endian. Scaling keeps a quiet sound's detail."""
    step = np.float32(max(float(np.abs(audio).max()), 1e-20) / 32767)
    return struct.pack("<f", step) + bytes(np.round(audio / step).astype("<i2"))


def unpack(blob: bytes) -> Floats:
    audio: Floats = np.frombuffer(blob, "<i2", offset=4) * np.frombuffer(blob, "<f4", 1)
    return audio
