"""The events that the broker has not confirmed yet, in order, in memory and on disk."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from floorwatch.home.events import Change, CommandChange
from floorwatch.store import memory
from floorwatch.store.writer import Writer

DISK_PATIENCE_S = 1.0
MAX_UNSENT = 20_000
MAX_UNSENT_ANSWERS = 2000  # with more than this waiting, a flood of commands must not push out an alarm's events


@dataclass(eq=False)
class Unsent:
    seq: int
    payload: str
    due_at: float  # when it goes out even if the disk has not taken it


class Outbox:
    """An event is sent once it is on disk, so that no crash can give its number to another.

    With no `writer`, it lasts only as long as the process. `on_saved` is called on the writer's thread.
    """

    def __init__(self, writer: Writer | None, on_saved: Callable[[], None]) -> None:
        self._writer, self._on_saved = writer, on_saved
        self._unnumbered: deque[Change] = deque()
        self._unsent: deque[Unsent] = deque()

    def __len__(self) -> int:
        return len(self._unnumbered) + len(self._unsent)

    def add(self, change: Change) -> None:
        self._unnumbered.append(change)

    def restore(self, rows: list[tuple[int, str]]) -> None:
        self._unsent.extendleft(Unsent(seq, payload, 0) for seq, payload in reversed(rows))

    def save(self, now: float) -> None:
        """Takes in the events that have got their numbers."""
        while self._unnumbered and self._unnumbered[0].seq:
            change = self._unnumbered.popleft()
            if not (isinstance(change, CommandChange) and len(self._unsent) >= MAX_UNSENT_ANSWERS):
                self._save(Unsent(change.seq, change.payload(), now + DISK_PATIENCE_S if self._writer else now))
        while len(self._unsent) > MAX_UNSENT:
            self.remove(self._unsent[0])

    def next(self, now: float) -> Unsent | None:
        return self._unsent[0] if self._unsent and now >= self._unsent[0].due_at else None

    def remove(self, event: Unsent) -> None:
        if event in self._unsent:
            self._unsent.remove(event)
            if self._writer:
                self._writer.write(lambda db: memory.remove_unsent(db, event.seq, event.payload))

    def _save(self, event: Unsent) -> None:
        def saved() -> None:
            event.due_at = 0
            self._on_saved()

        self._unsent.append(event)
        if self._writer:
            self._writer.write(lambda db: memory.add_unsent(db, event.seq, event.payload), then=saved)
