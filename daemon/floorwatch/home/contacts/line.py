"""The way to one contact: whether it works, what is under way on it, and when it may be tried again."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import AwareDatetime, BaseModel

from floorwatch.home.contacts.calls import Call, Probe, Request, Result
from floorwatch.home.contacts.quota import Quota
from floorwatch.home.journal import Journal
from floorwatch.home.rules import ContactRule

SLOW_S = 4.0  # a request that takes longer makes the next contact due
LOST_S = 30.0
FIRST_RETRY_S, ALARM_RETRY_S, LESSER_RETRY_S = 5.0, 30.0, 300.0  # back-off starts at the first and ends at the others
REFUSED_RETRY_S = 600.0
PROBE_S, PROBE_FAILING_S, PROBE_REFUSED_S = 300.0, 15.0, 3600.0
MAX_UNDER_WAY = 4


class LineMemory(BaseModel):
    delivered_at: float  # or when the contact was first set up
    failed: str = ""  # why the latest message did not go through
    test_delivered: AwareDatetime | None = None
    test_answered: AwareDatetime | None = None


@dataclass(frozen=True)
class _UnderWay:
    sent_at: float
    then: Callable[[Result], None]


def back_off_s(failures: int, result: Result, longest_s: float) -> float:
    return REFUSED_RETRY_S if result.refused else min(longest_s, FIRST_RETRY_S * 2.0 ** min(failures - 1, 10))


class Line:
    def __init__(self, rule: ContactRule, quota: Quota, journal: Journal) -> None:
        self.rule, self.name, self.quota, self._journal = rule, rule.name, quota, journal
        self.kept = LineMemory(delivered_at=journal.now.at)
        self._probe_failed: str | None = None  # None until the first request is back
        self._under_way: dict[Request, _UnderWay] = {}
        self._failures = 0
        self._blocked_until = self._lesser_at = self._probe_at = -math.inf

    @property
    def trouble(self) -> str:
        """A probe cannot show that a message would be taken, so only a message clears the failure of another."""
        return self._probe_failed or self.kept.failed

    @property
    def reachable(self) -> bool:
        return self._probe_failed is not None and not self.trouble

    @property
    def slow(self) -> bool:
        return any(self._journal.now.at - each.sent_at > SLOW_S for each in self._under_way.values())

    def open_for_alarm(self) -> bool:
        """An alarm waits for nothing that is under way, but only for a service that has asked us to."""
        return self._journal.now.at >= self._blocked_until and len(self._under_way) < MAX_UNDER_WAY

    def idle(self) -> bool:
        return self._journal.now.at >= self._blocked_until and not self._under_way

    def open_for_lesser(self) -> bool:
        return self.idle() and self._journal.now.at >= self._lesser_at

    def send(self, request: Request, then: Callable[[Result], None] = lambda _: None) -> None:
        self._under_way[request] = _UnderWay(self._journal.now.at, then)
        self._journal.add(request)

    def probe_if_due(self) -> None:
        if self.idle() and self._journal.now.at >= self._probe_at:
            self.send(Probe(self.name))

    def give_up_on_lost(self) -> None:
        for request, each in list(self._under_way.items()):
            if self._journal.now.at - each.sent_at > LOST_S:
                self.report(request, Result("its service does not answer"))

    def report(self, request: Request, result: Result) -> None:
        if not (under_way := self._under_way.pop(request, None)):
            return
        now = self._journal.now.at
        self._blocked_until = max(self._blocked_until, now + result.wait_s)
        if isinstance(request, Probe):
            self._probe_failed = result.trouble
        elif isinstance(request, Call):
            self._note_call(request, result)
        probe_s = PROBE_REFUSED_S if result.refused else PROBE_FAILING_S if result.trouble else PROBE_S
        self._probe_at = now + probe_s if self._probe_failed is not None else now
        under_way.then(result)

    def _note_call(self, call: Call, result: Result) -> None:
        now, self.kept.failed = self._journal.now.at, result.trouble
        if result.trouble:
            self._failures += 1
            self._lesser_at = now + back_off_s(self._failures, result, LESSER_RETRY_S)
        else:
            self._failures, self._probe_failed, self._lesser_at, self.kept.delivered_at = 0, "", now, now
            self.quota.spend(call.purpose, now)
