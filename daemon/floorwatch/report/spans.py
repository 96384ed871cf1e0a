"""The record of protection as spans of time, and their sums."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from floorwatch.store.protection import REMOVED, Standing


class Span(NamedTuple):
    start: float
    end: float
    room: str
    reason: str | None  # None if the room was protected
    message: str


def spans_of(standings: Sequence[Standing], since: float, until: float) -> Iterator[Span]:
    """One room's spans, cut to the period. Time of which nothing is known has no span."""
    for standing, following in zip(standings, [*standings[1:], None], strict=True):
        start, end = max(standing.time, since), min(following.time if following else until, until)
        if start < end and standing.reason != REMOVED and not (following and following.first):
            yield Span(start, end, standing.room, standing.reason, standing.message)


def seconds_by_reason(spans: Iterable[Span]) -> dict[str | None, float]:
    """A moment that several spans cover counts once, for the one that began first."""
    seconds: dict[str | None, float] = defaultdict(float)
    counted_until = -math.inf
    for span in sorted(spans, key=lambda span: span.start):
        if span.end > counted_until:
            seconds[span.reason] += span.end - max(span.start, counted_until)
            counted_until = span.end
    return seconds
