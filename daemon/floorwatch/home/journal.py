"""Where the parts of the home put their events, and learn the time."""

from floorwatch.home.clock import Moment
from floorwatch.home.events import Change, Event


class Journal:
    """Stamps and numbers each public change.

    Numbers go on from the last run, so they cannot be given before that is known. Changes from those first moments go
    out with `seq` 0, so that no alarm waits, and get their numbers afterwards.
    """

    def __init__(self, node: str, now: Moment) -> None:
        self.node, self.now = node, now
        self.seq = 0
        self.request: str | None = None  # of the command that is being obeyed
        self.events: list[Event] = []
        self._unnumbered: list[Change] | None = []

    def add(self, event: Event) -> None:
        if isinstance(event, Change):
            event.time, event.node, event.request = self.now.time, self.node, self.request
            if self._unnumbered is None:
                self._number(event)
            else:
                self._unnumbered.append(event)
        self.events.append(event)

    def begin_numbering(self) -> None:
        for change in self._unnumbered or ():
            self._number(change)
        self._unnumbered = None

    def drain(self) -> list[Event]:
        events, self.events = self.events, []
        return events

    def _number(self, change: Change) -> None:
        self.seq += 1
        change.seq = self.seq
