"""Keeps the few sounds of a long stream that an enrolment could use, in bounded memory."""

import heapq
import math
from dataclasses import dataclass, field

from floorwatch.detect.detector import Verdict
from floorwatch.detect.frontend import FrontEnd
from floorwatch.store.lessons import Kind
from floorwatch.store.snippet import Snippet
from floorwatch.teach.impact import is_impact

LOUDEST = 20
LIKELIEST = 1000
APART_S = 5.0  # between kept sounds that raised no alarm, so that they are too scattered to follow speech


@dataclass(frozen=True, order=True)
class Candidate:
    rank: float
    snippet: Snippet = field(compare=False)
    score: float = field(compare=False)
    where: str = field(compare=False)


class Gathered:
    """The loudest impacts and, for ordinary sound, whatever came nearest to an alarm."""

    def __init__(self, kind: Kind, front: FrontEnd) -> None:
        self.kind, self._front = kind, front
        self.events = 0
        self.loudest_db = -math.inf
        self._loudest: list[Candidate] = []
        self._likeliest: list[Candidate] = []
        self._suspects_s: set[float] = set()
        self._last: tuple[str, float] | None = None

    def add(self, verdict: Verdict, *, source: str = "", at_s: float | None = None) -> None:
        if verdict.suspect and not verdict.waiting and verdict.event.offset_s in self._suspects_s:
            return  # the second verdict on a suspect
        if verdict.waiting:
            self._suspects_s.add(verdict.event.offset_s)
        event, self.events = verdict.event, self.events + 1
        at_s = event.offset_s if at_s is None else at_s
        self.loudest_db = max(self.loudest_db, event.loudness_db)
        alarmed = verdict.fall or verdict.bounce or verdict.suspect
        crowded = self._last is not None and self._last[0] == source and 0 <= at_s - self._last[1] < APART_S
        if self.kind == "normal" and (alarmed or (verdict.near_miss and not crowded)):
            heap, most, rank = self._likeliest, LIKELIEST, verdict.score
            self._last = source, at_s
        else:
            heap, most, rank = self._loudest, LOUDEST, event.loudness_db
            if (len(heap) == most and rank <= heap[0].rank) or not (alarmed or is_impact(event.audio, self._front)):
                return
        sound = Candidate(rank, Snippet.of(event, self._front), verdict.score, f"{source} at {at_s:.1f} s".strip())
        (heapq.heappush if len(heap) < most else heapq.heappushpop)(heap, sound)

    def sounds(self) -> list[Candidate]:
        return sorted(self._likeliest, reverse=True) + sorted(self._loudest, reverse=True)
