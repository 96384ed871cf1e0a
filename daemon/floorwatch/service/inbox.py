"""How other threads get work done on the listening thread, which owns all live state."""

import contextlib
import logging
import os
import selectors
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from floorwatch.errors import FloorwatchError

log = logging.getLogger(__name__)

T = TypeVar("T")
MAX_WAITING = 500  # of work that outsiders can cause
AT_A_TIME = 10  # between looks at the sound cards


class Inbox:
    def __init__(self, selector: selectors.BaseSelector) -> None:
        self._waiting: deque[Callable[[], object]] = deque()
        self._bell, self._button = os.pipe()
        os.set_blocking(self._button, False)
        selector.register(self._bell, selectors.EVENT_READ, self._work)

    @property
    def full(self) -> bool:
        return len(self._waiting) >= MAX_WAITING

    def post(self, work: Callable[[], object]) -> None:
        self._waiting.append(work)
        self._ring()

    def ask(self, work: Callable[[], T]) -> Future[T]:
        if self.full:
            raise FloorwatchError("the daemon has too many requests; try again")
        answer: Future[T] = Future()

        def run() -> None:
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(work())
                except Exception as error:
                    answer.set_exception(error)

        self.post(run)
        return answer

    def _ring(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._button, b".")

    def _work(self, _: float) -> None:
        os.read(self._bell, 4096)
        for _ in range(min(len(self._waiting), AT_A_TIME)):
            try:
                self._waiting.popleft()()
            except Exception:  # nothing that is asked of the daemon may stop it listening
                log.exception("a request failed")
        if self._waiting:
            self._ring()
