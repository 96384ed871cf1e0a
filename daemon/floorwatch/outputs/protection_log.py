"""Records each span in which a room was unprotected and why, for `floorwatch report`. Any doubt counts against us."""

import sqlite3
from collections import deque
from collections.abc import Sequence
from functools import partial

from floorwatch.home import events
from floorwatch.home.clock import Moment
from floorwatch.outputs.clock_watch import JUMP_S
from floorwatch.outputs.hub import Output
from floorwatch.store import protection
from floorwatch.store.protection import OFF, REMOVED, Standing
from floorwatch.store.writer import Writer

SKIPPED = "the clock jumped forward, as it does after a power cut on a box with no battery clock"


class ProtectionLog(Output):
    """Rows wait for the event `Started`, which says when the last run ended."""

    def __init__(self, rooms: Sequence[str], writer: Writer, started: Moment) -> None:
        self._rooms, self._writer, self._ticked = rooms, writer, started
        self._now: dict[str, Standing] = {}  # by room
        self._waiting: deque[Standing] = deque(maxlen=protection.MAX_ROWS)
        self._earliest: float | None = None  # a box with no battery clock can wake up before the end of its last run

    def handle(self, event: events.Event) -> None:
        match event:
            case events.Unprotected():
                words = "; ".join(reason.message for reason in event.reasons)
                self._note(Standing(event.time.timestamp(), event.room, event.reason, words))
            case events.Protected():
                self._note(Standing(event.time.timestamp(), event.room, None))
            case events.Stopped():
                for room in self._rooms:
                    self._note(Standing(event.time.timestamp(), room, OFF, "floorwatch was stopped"))
            case events.Started():
                self._earliest = event.off_since.timestamp() if event.off_since else 0.0
                self._writer.write(partial(self._end_last_run, event))
            case events.Unsaved() if self._earliest is not None and not self._waiting:
                current = self._current(max(self._ticked.wall, self._earliest))
                self._writer.write(lambda db: protection.begin_again(db, current), key="protection")

    def flush(self) -> None:
        while self._waiting and self._earliest is not None:
            standing = self._waiting.popleft()
            standing = standing._replace(time=max(standing.time, self._earliest))
            self._writer.write(partial(protection.add, standing=standing))

    def tick(self, now: Moment) -> None:
        before, self._ticked = self._ticked, now
        jump_s = (now.wall - before.wall) - (now.at - before.at)
        if jump_s > JUMP_S:
            self._waiting += [Standing(now.wall - jump_s, room, OFF, SKIPPED) for room in self._now]
        if abs(jump_s) > JUMP_S:
            self._waiting += self._current(now.wall)
            self.flush()

    def _note(self, standing: Standing) -> None:
        self._now[standing.room] = standing
        self._waiting.append(standing)

    def _current(self, time: float) -> list[Standing]:
        return [standing._replace(time=time) for standing in self._now.values()]

    def _end_last_run(self, started: events.Started, db: sqlite3.Connection) -> None:
        """On the writer's thread. A run that was stopped has said so itself."""
        words = "the box lost power or was restarted" if started.rebooted else "floorwatch crashed or was killed"
        for last in protection.latest(db):
            ended = max(last.time, started.off_since.timestamp() if started.off_since else 0)
            if last.reason != OFF:
                protection.add(db, Standing(ended, last.room, OFF, words))
            if last.room not in self._rooms:
                protection.add(db, Standing(max(ended, started.time.timestamp()), last.room, REMOVED))
