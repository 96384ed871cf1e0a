"""What the desk asks the broker for, and when. It has no I/O or clock of its own.

Each flat has a subscription to itself, so that one which floods can be cut off at the broker, before it delays the
others. They are made a few at a time, so that the retained messages never overflow the broker's queue, and made
again every minute, which repairs whatever was lost even so. The broker answers requests in order, so each answer
also shows that it is alive and that all earlier messages have arrived.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

AVAILABILITY = "floorwatch/+/availability"
ALARMS = "floorwatch/+/+/alarm"
NEW_FLATS = [AVAILABILITY, ALARMS]
NOTHING = "floorwatch/+/nothing"  # asked for only to get an answer
STRANGERS = ""  # the node under which those that are not admitted share an allowance
AT_A_TIME = 20
ROUND_S = 60.0
ANSWER_S = 5.0
LOOK_FOR_NEW_S = 10.0
# A box sends a few messages a minute. In a storm of alarms it sends a few a second.
BURST, PER_S, BYTES_A_MESSAGE = 500, 50, 4096
CUT_OFF_S, LONGEST_CUT_OFF_S = 30.0, 960.0


class Wire(Protocol):
    def watch(self, topics: list[str]) -> None: ...
    def unwatch(self, topics: list[str]) -> None: ...


@dataclass
class _Allowance:
    left: float = BURST
    at: float = -math.inf
    cut_off_s: float = 0  # the last time
    cut_off_at: float = -math.inf


class Subscriptions:
    """`topics_of` gives the retained topics of a node, which are fetched once a second while it is cut off."""

    def __init__(self, wire: Wire, topics_of: Callable[[str], list[str]]) -> None:
        self._wire, self._topics_of = wire, topics_of
        self.connected = self.caught_up = False
        self.cut_off: set[str] = set()
        self.answer_s = 0.0  # how long the broker's last answer took
        self._nodes: dict[str, _Allowance] = {STRANGERS: _Allowance()}
        self._wanted: dict[str, None] = {}  # nodes to subscribe to, in order
        self._round: deque[str] = deque()
        self._asked: deque[tuple[float, bool]] = deque()  # when, and whether it was for nothing
        self._round_at = self._look_at = 0.0

    def waited_s(self, at: float) -> float:
        return at - self._asked[0][0] if self._asked else 0

    def on_connect(self, at: float) -> None:
        self.connected, self.caught_up, self._round_at = True, False, at + ROUND_S
        self._asked.clear()
        self._want_all()
        self._look_for_new_flats(at)

    def on_loss(self) -> None:
        self.connected = self.caught_up = False

    def on_answer(self, at: float) -> None:
        if self._asked:
            asked_at, for_nothing = self._asked.popleft()
            self.answer_s = at - asked_at
            self.caught_up |= for_nothing and not self._wanted
            self._go_on(at)

    def add(self, node: str, at: float) -> None:
        if node not in self._nodes:
            self._nodes[node], self._wanted[node] = _Allowance(), None
            self._go_on(at)

    def keep_only(self, nodes: Iterable[str]) -> None:
        if gone := self._nodes.keys() - {STRANGERS, *nodes, *self.cut_off}:
            self._wire.unwatch([_all_of(node) for node in gone])
            for node in gone:
                del self._nodes[node]
                self._wanted.pop(node, None)

    def allows(self, node: str, size: int, at: float) -> bool:
        """Counts one message. A node that has used up its allowance is cut off, for twice as long each time."""
        if node in self.cut_off:
            return False
        allowance = self._nodes[node]
        allowance.left = min(BURST, allowance.left + (at - allowance.at) * PER_S) - 1 - size / BYTES_A_MESSAGE
        allowance.at = at
        if allowance.left < 0:
            again = at - allowance.cut_off_at < 2 * LONGEST_CUT_OFF_S
            allowance.cut_off_s = min(2 * allowance.cut_off_s, LONGEST_CUT_OFF_S) if again else CUT_OFF_S
            allowance.cut_off_at = at
            self.cut_off.add(node)
            self._wire.unwatch([_all_of(node), *NEW_FLATS])
            self._want_all()  # the broker may have dropped their messages in the flood
        return allowance.left >= 0

    def tick(self, at: float) -> None:
        """About once a second."""
        if not self.connected or self.waited_s(at) > 1:
            return
        for node in list(self.cut_off):
            if at - self._nodes[node].cut_off_at >= self._nodes[node].cut_off_s:
                self.cut_off.remove(node)
                self._wanted[node], self._look_at = None, at
            elif node != STRANGERS:
                self._fetch(self._topics_of(node), at)
        if at >= self._look_at:
            self._look_for_new_flats(at)
        if at >= self._round_at and not self._round:
            self._round, self._round_at = deque(self._nodes), at + ROUND_S
        for _ in range(min(len(self._round), math.ceil(len(self._nodes) / ROUND_S))):
            self._wanted[self._round.popleft()] = None
        self._go_on(at, even_for_nothing=True)

    def _want_all(self) -> None:
        self._wanted.update(dict.fromkeys(self._nodes))

    def _look_for_new_flats(self, at: float) -> None:
        """These topics match every node, so while one floods they are fetched now and then, and not followed."""
        if self.cut_off:
            self._fetch([AVAILABILITY], at)
        else:
            self._ask(NEW_FLATS, at)
        self._look_at = at + (LOOK_FOR_NEW_S if self.cut_off else ROUND_S)

    def _go_on(self, at: float, *, even_for_nothing: bool = False) -> None:
        if not self.connected or self._asked:
            return
        nodes = list(islice(self._wanted, AT_A_TIME))
        for node in nodes:
            del self._wanted[node]
        topics = [_all_of(node) for node in nodes if node in self._nodes and node not in (STRANGERS, *self.cut_off)]
        if nodes or even_for_nothing or not self.caught_up:
            self._ask(topics or [NOTHING], at)

    def _fetch(self, topics: list[str], at: float) -> None:
        self._ask(topics, at)
        self._wire.unwatch(topics)

    def _ask(self, topics: list[str], at: float) -> None:
        self._asked.append((at, topics == [NOTHING]))
        self._wire.watch(topics)


def _all_of(node: str) -> str:
    return f"floorwatch/{node}/#"
