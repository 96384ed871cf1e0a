"""Impacts that might be soft falls. Each waits to hear a person walk, and is raised if nobody does."""

import math
from dataclasses import dataclass, replace

from floorwatch.detect.hold import ONE_FALL_S
from floorwatch.detect.verdict import Verdict

WAIT_S = 40.0  # with capture and delivery, an alarm is out within 45 s
SETTLED_S = 0.3  # a walk that began before this is what led up to the impact
SUSTAINED, WALK_GAP_S = 2, 6.0  # a walk must be heard at this many steps, no further apart than this
LIKE_STEPS_DB = 10.0  # around the room's usual steps: a pet or a neighbour is fainter, and banging is louder
UNDER_SUSPECT_DB = -6.0, 28.0  # in their place, while the room's steps are not known


@dataclass
class _Waiting:
    verdict: Verdict
    faintest_db: float  # of a walk that may drop it
    loudest_db: float
    steps: int = 0
    step_s: float = -math.inf


class Suspects:
    """Every method returns the second verdicts of the suspects that it settles."""

    def __init__(self) -> None:
        self._waiting: list[_Waiting] = []

    @property
    def earliest_s(self) -> float:
        return self._waiting[0].verdict.event.offset_s if self._waiting else math.inf

    def add(self, verdict: Verdict, usual_step_db: float | None) -> None:
        """The usual step is fixed now, so that nothing heard during the wait can teach the room to accept it."""
        if usual_step_db is None:
            loudest_db, faintest_db = (verdict.event.low_db - under_db for under_db in UNDER_SUSPECT_DB)
        else:
            faintest_db, loudest_db = usual_step_db - LIKE_STEPS_DB, usual_step_db + LIKE_STEPS_DB
        self._waiting.append(_Waiting(verdict, faintest_db, loudest_db))

    def step(self, at_s: float, walk_began_s: float, level_db: float) -> list[Verdict]:
        """A step of a walk was heard."""
        for each in self._waiting:
            if (
                walk_began_s >= each.verdict.event.offset_s + SETTLED_S
                and each.faintest_db <= level_db <= each.loudest_db
            ):
                each.steps, each.step_s = 1 + each.steps * (at_s - each.step_s <= WALK_GAP_S), at_s
        dropped = self._take([each for each in self._waiting if each.steps >= SUSTAINED])
        return [replace(verdict, dropped=True, near_miss=True) for verdict in dropped]

    def sure_fall(self, at_s: float) -> list[Verdict]:
        """A suspect just before a sure fall was its knee or its hand, and needs no alarm of its own."""
        parts = self._take([each for each in self._waiting if at_s - each.verdict.event.offset_s < ONE_FALL_S])
        return [replace(verdict, dropped=True, bounce=True) for verdict in parts]

    def due(self, now_s: float) -> list[Verdict]:
        """Raises those whose wait is over."""
        if now_s < self.earliest_s + WAIT_S:
            return []
        over = self._take([each for each in self._waiting if now_s >= each.verdict.event.offset_s + WAIT_S])
        return [replace(verdict, fall=True) for verdict in over]

    def _take(self, chosen: list[_Waiting]) -> list[Verdict]:
        self._waiting = [each for each in self._waiting if not any(each is one for one in chosen)]
        return [each.verdict for each in chosen]
