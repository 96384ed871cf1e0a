"""Things that are amiss but leave the box listening, each under a stable code."""

import logging
import math
import time

from pydantic import BaseModel

log = logging.getLogger(__name__)


class Finding(BaseModel):
    code: str
    message: str


class Notices:
    """The notices that stand now. Any thread may report or withdraw one."""

    def __init__(self) -> None:
        self._standing: dict[tuple[str, str], tuple[Finding, float]] = {}

    def report(self, code: str, words: str, for_s: float = math.inf, *, about: str = "") -> None:
        """Logs words that are new. Notices of one code `about` different things stand together."""
        before = self._standing.get((code, about))
        if not before or before[0].message != words:
            log.warning("%s", words)
        self._standing[code, about] = Finding(code=code, message=words), time.monotonic() + for_s

    def withdraw(self, code: str, *, about: str = "") -> None:
        self._standing.pop((code, about), None)

    def current(self) -> list[Finding]:
        now = time.monotonic()
        return [finding for finding, until in self._standing.copy().values() if now < until]
