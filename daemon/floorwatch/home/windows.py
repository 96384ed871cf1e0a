"""Times in which a room's falls go out as tests: a pause, a live enrolment or a check. None outlasts a restart."""

from collections import deque
from dataclasses import dataclass

from floorwatch.home.commands import Refusal
from floorwatch.home.events import Paused, Resumed
from floorwatch.home.journal import Journal
from floorwatch.home.messages import Window, WindowKind


@dataclass
class _Span:
    kind: WindowKind
    began_at: float
    ends_at: float


class Windows:
    """One room's open window, and its latest past ones, because a verdict comes after its impact."""

    def __init__(self, room: str, journal: Journal) -> None:
        self._room, self._journal = room, journal
        self._spans: deque[_Span] = deque(maxlen=10)
        self.current: Window | None = None

    def kind_at(self, impact_at: float) -> WindowKind | None:
        return next((span.kind for span in reversed(self._spans) if span.began_at <= impact_at < span.ends_at), None)

    def open(self, kind: WindowKind, seconds: float, by: str, place: str = "") -> None:
        """A pause may be given a new end; any other window must be ended first."""
        now = self._journal.now
        if not self.current:
            self._spans.append(_Span(kind, now.at, now.at))
        elif not kind == self.current.kind == "pause":
            raise Refusal(f"{self._room} is busy ({self.current.kind}); end that first")
        self._spans[-1].ends_at = now.at + seconds
        self.current = Window(kind=kind, until=now.time_of(now.at + seconds), by=by)
        self._journal.add(Paused(room=self._room, by=by, window=self.current, place=place))

    def close(self, by: str | None, *, discard: bool = False) -> None:
        if window := self.current:
            self.current = None
            self._spans[-1].ends_at = min(self._spans[-1].ends_at, self._journal.now.at)
            self._journal.add(Resumed(room=self._room, by=by, kind=window.kind, discard=discard))

    def tick(self) -> None:
        if self.current and self._journal.now.at >= self._spans[-1].ends_at:
            self.close(None)
