"""Writes the history on a thread of its own, so that no disk can hold up an alarm."""

import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable

from floorwatch.alarms.notices import Notices
from floorwatch.store import history
from floorwatch.store.database import Database, StoreError

log = logging.getLogger(__name__)

Write = Callable[[sqlite3.Connection], object]
RETRY_S = 2.0
SLOW_S = 15.0
PRUNE_S = 600.0
MAX_VITAL, MAX_OPTIONAL = 20_000, 300


class Writer:
    """Writes wait in memory until the disk takes them. Alarms go first, and never share a commit with a clip."""

    def __init__(self, database: Database, notices: Notices, keep_clips_days: float) -> None:
        self._database, self._notices, self._keep_clips_days = database, notices, keep_clips_days
        self._vital: deque[Write] = deque()
        self._optional: deque[Write] = deque()
        self._wake = threading.Event()
        self._progress = threading.Condition()
        self._busy_since: float | None = None
        self._prune_at = 0.0
        self._closed = False

    def start(self, first: Write, on_reset: Callable[[], None]) -> None:
        """`first` reads what was stored. `on_reset` is called when a damaged file has been replaced by an empty one."""
        threading.Thread(target=self._run, args=(first, on_reset), name="store", daemon=True).start()

    def write(self, write: Write, *, vital: bool = True) -> None:
        waiting, most = (self._vital, MAX_VITAL) if vital else (self._optional, MAX_OPTIONAL)
        if len(waiting) < most:
            waiting.append(write)
        self._wake.set()

    def check(self, now: float) -> None:
        since = self._busy_since
        if since is not None and now - since > SLOW_S:
            self._notices.report("disk", f"{self._database.path}: the disk is not answering; alarms still go out")

    def flush(self, within_s: float) -> bool:
        with self._progress:
            return self._progress.wait_for(lambda: not self._vital and not self._optional, within_s)

    def close(self) -> None:
        self.flush(3)
        self._closed = True
        self._wake.set()

    def _run(self, first: Write | None, on_reset: Callable[[], None]) -> None:
        while not self._closed:
            self._wake.clear()
            self._busy_since = time.monotonic()
            try:
                if first:
                    with self._database.transaction() as db:  # a read, so that a full or read-only disk allows it
                        first(db)
                    first = None
                self._write_all()
                self._notices.withdraw("disk")
                self._busy_since = None
                self._wake.wait(PRUNE_S)
            except StoreError as error:
                self._busy_since = None
                self._recover(error, on_reset)

    def _write_all(self) -> None:
        for waiting in (self._vital, self._optional):
            writes = list(waiting.copy())
            prune = waiting is self._optional and (len(writes) > 20 or time.monotonic() >= self._prune_at)
            # A clip must wait for its alarm's row.
            if (not writes and not prune) or (waiting is self._optional and self._vital):
                continue
            with self._database.transaction(write=True) as db:
                for write in writes:
                    _attempt(write, db)
                if prune:
                    history.prune(db, self._keep_clips_days)
                    self._database.expire_damaged(self._keep_clips_days or 90)
                    self._prune_at = time.monotonic() + PRUNE_S - 1
            with self._progress:
                for _ in writes:
                    waiting.popleft()
                self._progress.notify_all()

    def _recover(self, error: StoreError, on_reset: Callable[[], None]) -> None:
        try:
            if not error.damaged:
                raise error
            kept = self._database.set_aside()
        except StoreError as lasting:
            self._notices.report("disk", f"the history cannot be saved ({lasting}); alarms still go out")
            time.sleep(RETRY_S)
        else:
            self._notices.report("history_damaged", f"{error}; it is kept as {kept.name}, and a new history has begun")
            on_reset()


def _attempt(write: Write, db: sqlite3.Connection) -> None:
    try:
        write(db)
    except sqlite3.DatabaseError:
        raise
    except Exception:  # trying it again would only hold up every write behind it
        log.exception("an entry could not be added to the history")
