"""What is amiss, by stable code. Any thread may report or withdraw."""

import logging
import math
import time

from floorwatch.alarms.messages import Finding

log = logging.getLogger(__name__)


class Notices:
    def __init__(self) -> None:
        self._standing: dict[str, tuple[str, float]] = {}

    def report(self, code: str, words: str, for_s: float = math.inf) -> None:
        if self._standing.get(code, ("", 0))[0] != words:
            log.warning("%s", words)
        self._standing[code] = words, time.monotonic() + for_s

    def withdraw(self, code: str) -> None:
        self._standing.pop(code, None)

    def current(self) -> list[Finding]:
        now = time.monotonic()
        standing = self._standing.copy()
        return [Finding(code=code, message=words) for code, (words, until) in standing.items() if now < until]
