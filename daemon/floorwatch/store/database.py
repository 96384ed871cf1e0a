"""Opening the state folder's SQLite files, and the form that sound takes in them."""

import os
import sqlite3
import struct
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.errors import FloorwatchError

FORMAT = 1


class StoreError(FloorwatchError):
    def __init__(self, path: Path, cause: Exception | str) -> None:
        super().__init__(f"{path}: {cause.strerror if isinstance(cause, OSError) else cause}")
        # A plain error means that the tables are not ours; one without a code, that a value cannot be decoded.
        code = getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        broken = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        self.damaged = broken and isinstance(cause, sqlite3.Error | ValueError)


class Database:
    """Connects for each transaction, so any thread or process may use it."""

    def __init__(self, path: Path, schema: str) -> None:
        self.path, self._schema = path, schema

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        """Raises StoreError. Reading a file that is not there gives empty tables, and makes nothing."""
        try:
            if write:
                make_state_dir(self.path.parent)
                if not self.path.exists():
                    self.path.touch(0o600)
                    if os.geteuid() == 0:  # under sudo; the service must be able to open it too
                        os.chown(self.path, (folder := self.path.parent.stat()).st_uid, folder.st_gid)
            exists = self.path.exists() and (write or self.path.stat().st_size > 0)
            with closing(sqlite3.connect(self.path if exists else ":memory:", timeout=10)) as db:
                db.row_factory = sqlite3.Row
                # A commit must outlast a power cut, and deleted sound must not linger in free pages.
                db.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
                (found,) = db.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise StoreError(self.path, f"has format {found}, from a newer floorwatch; upgrade this one")
                if not found:
                    db.executescript(
                        f"PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE; {self._schema};"
                        f"PRAGMA user_version = {FORMAT}; COMMIT"
                    )
                with db:
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield db
        except (sqlite3.Error, OSError, ValueError) as error:
            raise StoreError(self.path, error) from error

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


def make_state_dir(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)


def pack(audio: Floats) -> bytes:
    """A float32 scale, then 16-bit samples, all little-endian. Scaling keeps a quiet sound's detail."""
    step = np.float32(max(float(np.abs(audio).max()), 1e-20) / 32767)
    return struct.pack("<f", step) + bytes(np.round(audio / step).astype("<i2"))


def unpack(blob: bytes) -> Floats:
    audio: Floats = np.frombuffer(blob, "<i2", offset=4) * np.frombuffer(blob, "<f4", 1)
    return audio
