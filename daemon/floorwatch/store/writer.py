"""Writes the history on a thread of its own, so that no disk can hold up an alarm."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from floorwatch.notices import Notices
from floorwatch.store import history
from floorwatch.store.database import Database, StoreError

log = logging.getLogger(__name__)

Write = Callable[[sqlite3.Connection], object]
RETRY_S = 2.0
LOOK_S = 5.0  # whether the file is still there
SLOW_S = 15.0
PRUNE_S = 600.0
MAX_VITAL, MAX_OPTIONAL = 100_000, 300


@dataclass(frozen=True)
class Callbacks:
    """They run on the writer's thread."""

    load: Write  # reads what was stored; it is tried until it succeeds, and nothing is written before
    failed: Callable[[], None]  # the disk cannot be used for now
    emptied: Callable[[], None]  # the file was damaged or deleted, and a new one has begun


@dataclass(frozen=True, eq=False)
class _Waiting:
    write: Write
    then: Callable[[], None] | None


class Writer:
    """Writes wait in memory until the disk takes them. Vital ones go first, and never share a commit with a clip."""

    def __init__(self, database: Database, notices: Notices, keep_clips_days: float) -> None:
        self.database, self._notices, self._keep_clips_days = database, notices, keep_clips_days
        self._vital: dict[Hashable, _Waiting] = {}
        self._optional: dict[Hashable, _Waiting] = {}
        self._changed = threading.Condition()
        self._busy_since: float | None = None
        self._identity: int | None = None
        self._prune_at = 0.0
        self._closed = False

    def start(self, callbacks: Callbacks) -> None:
        threading.Thread(target=self._run, args=(callbacks,), name="store", daemon=True).start()

    def write(
        self, write: Write, *, vital: bool = True, key: Hashable = None, then: Callable[[], None] | None = None
    ) -> None:
        """Returns at once. It replaces a waiting write with the same `key`; `then` is called after the commit."""
        waiting, most = (self._vital, MAX_VITAL) if vital else (self._optional, MAX_OPTIONAL)
        entry = _Waiting(write, then)
        with self._changed:
            waiting.pop(key, None)
            if len(waiting) < most:
                waiting[entry if key is None else key] = entry
            self._changed.notify_all()

    def check(self, now: float) -> None:
        since = self._busy_since
        if since is not None and now - since > SLOW_S:
            self._notices.report("disk", f"{self.database.path}: the disk is not answering; alarms still go out")

    def flush(self, within_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._vital and not self._optional, within_s)

    def close(self) -> None:
        self.flush(3)
        self._closed = True

    def _run(self, callbacks: Callbacks) -> None:
        loaded = False
        while not self._closed:
            self._busy_since = time.monotonic()
            try:
                if not loaded:
                    with self.database.transaction() as db:  # a read, so that a full or read-only disk allows it
                        callbacks.load(db)
                    loaded = True
                self._look(callbacks)
                self._write_all()
            except (StoreError, OSError) as error:
                self._busy_since = None
                self._recover(error, callbacks)
                continue
            self._notices.withdraw("disk")
            self._busy_since = None
            with self._changed:
                self._changed.wait_for(lambda: self._vital or self._optional, LOOK_S)

    def _look(self, callbacks: Callbacks) -> None:
        before, self._identity = self._identity, self.database.identity()
        if before is not None and before != self._identity:
            words = f"{self.database.path} was deleted or replaced; the open alarms have been saved again"
            self._notices.report("history_damaged", words)
            callbacks.emptied()

    def _write_all(self) -> None:
        for waiting in (self._vital, self._optional):
            with self._changed:
                entries = dict(waiting)
            optional = waiting is self._optional
            prune = optional and (len(entries) > 20 or time.monotonic() >= self._prune_at)
            if (not entries and not prune) or (optional and self._vital):  # a clip must wait for its alarm's row
                continue
            with self.database.transaction(write=True) as db:
                for entry in entries.values():
                    _attempt(entry.write, db)
                if prune:
                    history.prune(db, self._keep_clips_days)
                    self.database.expire_damaged(self._keep_clips_days or 90)
                    self._prune_at = time.monotonic() + PRUNE_S
            self._identity = self._identity or self.database.identity()
            for entry in entries.values():
                if entry.then:
                    entry.then()
            with self._changed:
                for key, entry in entries.items():
                    if waiting.get(key) is entry:
                        del waiting[key]
                self._changed.notify_all()

    def _recover(self, error: StoreError | OSError, callbacks: Callbacks) -> None:
        """Only a file whose bytes are wrong is set aside. After any other failure, the writes wait and are retried."""
        try:
            if not (isinstance(error, StoreError) and error.damaged):
                raise error
            kept = self.database.set_aside()
        except (StoreError, OSError) as lasting:
            self._notices.report("disk", f"the history cannot be saved ({lasting}); alarms still go out")
            callbacks.failed()
            time.sleep(RETRY_S)
        else:
            self._identity = None
            self._notices.report("history_damaged", f"{error}; it is kept as {kept.name}, and a new history has begun")
            callbacks.emptied()
            time.sleep(0.1)


def _attempt(write: Write, db: sqlite3.Connection) -> None:
    try:
        write(db)
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):  # the entry is at fault, and not the file
        log.exception("an entry could not be added to the history")
    except sqlite3.DatabaseError:
        raise
    except Exception:  # trying it again would only hold up every write behind it
        log.exception("an entry could not be added to the history")
