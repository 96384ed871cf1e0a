"""The two ways in which work crosses threads: into the listening loop, and out of it to a worker."""

import contextlib
import logging
import os
import queue
import select
import selectors
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from floorwatch.errors import FloorwatchError

log = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[], object]
JOBS_A_TURN = 10  # of the inbox, between two looks at the sound cards


class _Jobs:
    """A queue of work for one thread."""

    def __init__(self, most: int, too_many: str) -> None:
        self._waiting: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self._most, self._too_many = most, too_many

    @property
    def full(self) -> bool:
        return self._waiting.qsize() >= self._most

    def post(self, work: Work) -> None:
        """Queues work that the daemon itself causes, which is never refused. Safe from any thread."""
        self._waiting.put(work)

    def ask(self, work: Callable[[], T]) -> Future[T]:
        """Queues work that outsiders can cause. It never raises: with a full queue, the future holds the refusal."""
        answer: Future[T] = Future()
        if self.full:
            answer.set_exception(FloorwatchError(self._too_many))
        else:
            self.post(partial(_settle, answer, work))
        return answer

    def _do_next(self) -> None:
        work = self._waiting.get()
        try:
            work()
        except Exception:  # no job may end the thread that does the others
            log.exception("a job failed")


class Inbox(_Jobs):
    """Work for the listening loop, which owns all live state and waits on `selector`."""

    def __init__(self, selector: selectors.BaseSelector) -> None:
        super().__init__(2000, "the daemon has too many requests; try again")
        self._read_end, self._write_end = os.pipe()
        os.set_blocking(self._write_end, False)
        selector.register(self._read_end, selectors.EVENT_READ, self._work)

    def post(self, work: Work) -> None:
        super().post(work)
        self._wake()

    def work_until(self, done: Callable[[], bool], within_s: float) -> None:
        """For a daemon whose loop has ended, and that has a few last things to see through."""
        ends_at = time.monotonic() + within_s
        while not done() and (left_s := ends_at - time.monotonic()) > 0:
            if select.select([self._read_end], [], [], min(left_s, 0.1))[0]:
                self._work(0)

    def _wake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._write_end, b".")

    def _work(self, _: float) -> None:
        os.read(self._read_end, 4096)
        for _ in range(min(self._waiting.qsize(), JOBS_A_TURN)):
            self._do_next()
        if not self._waiting.empty():
            self._wake()


class Worker(_Jobs):
    """A thread for work that may block. Unlike an executor's, a stuck one does not keep the process from ending."""

    def __init__(self, name: str, most: int = 50) -> None:
        super().__init__(most, f"too much is waiting for the {name}; try again")
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def _run(self) -> None:
        while True:
            self._do_next()


def _settle(answer: Future[T], work: Callable[[], T]) -> None:
    if answer.set_running_or_notify_cancel():
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)
