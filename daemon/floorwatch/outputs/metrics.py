"""Counts what happens, for /metrics. The counts are plain numbers, so a box that nobody scrapes loads no library."""

import copy
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, field

from floorwatch.home import events
from floorwatch.outputs.hub import Hub, Output, now

ANSWER_BOUNDS_S = (10, 30, 60, 180, 600, 1800)


@dataclass
class Counts:
    """Since the daemon started. Tests are counted only as raised."""

    impacts: Counter[str] = field(default_factory=Counter)  # by room
    raised: Counter[tuple[str, str]] = field(default_factory=Counter)  # by room and cause
    closed: Counter[tuple[str, str]] = field(default_factory=Counter)  # by room and outcome
    refused: int = 0
    answers: int = 0
    answers_s: float = 0
    answers_within: Counter[int] = field(default_factory=Counter)  # by bound
    unanswered_s: float = 0  # the age of the oldest real alarm that nobody is on the way to


class Metrics(Output):
    def __init__(self, hub: Hub) -> None:
        self._hub, self._counts = hub, Counts()
        self._raised_at: dict[str, float] = {}  # of the real alarms that await their first answer

    def handle(self, event: events.Event) -> None:
        counts = self._counts
        match event:
            case events.Heard(verdict=verdict) if verdict.waiting or not verdict.suspect:  # a suspect is judged twice
                counts.impacts[event.room] += 1
            case events.Raised():
                counts.raised[event.room, "test" if event.test else event.alarm.cause] += 1
                if not event.test:
                    self._raised_at[event.id] = now().at
            case events.Taken():
                self._answered(event.id)
            case events.Closed(test=False):
                counts.closed[event.room, event.outcome] += 1
                if event.outcome == "cancelled":
                    self._raised_at.pop(event.id, None)
                self._answered(event.id)
            case events.Refused():
                counts.refused += 1

    def snapshot(self) -> Future[Counts]:
        """From any thread."""
        return self._hub.inbox.ask(self._copy)

    def _answered(self, alarm_id: str) -> None:
        if (raised_at := self._raised_at.pop(alarm_id, None)) is not None:
            seconds = now().at - raised_at
            self._counts.answers += 1
            self._counts.answers_s += seconds
            self._counts.answers_within.update(bound for bound in ANSWER_BOUNDS_S if seconds <= bound)

    def _copy(self) -> Counts:
        counts, alarms, at = copy.deepcopy(self._counts), self._hub.home.alarms, now().at
        waiting = (entry for entry in alarms.open.values() if not (entry.alarm.test or alarms.is_taken(entry)))
        counts.unanswered_s = max((at - entry.impact_at for entry in waiting), default=0)
        return counts
