"""A progress line for long replays, on a terminal only."""

import sys
import time
from typing import Self

QUIET_S, EVERY_S = 1.0, 0.2


class Progress:
    def __init__(self, files: int) -> None:
        self._files, self._began = files, time.monotonic()
        self._next_at = self._began + QUIET_S if sys.stderr.isatty() else float("inf")
        self._shown = False

    def at(self, files_done: float) -> None:
        if (now := time.monotonic()) >= self._next_at and files_done:
            share = min(1.0, files_done / self._files)
            left_s = (now - self._began) * (1 - share) / share
            print(f"\r\033[K{share:.0%}, about {left_s:.0f} s left", end="", file=sys.stderr, flush=True)
            self._next_at, self._shown = now + EVERY_S, True

    def clear(self) -> None:
        if self._shown:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
            self._shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
