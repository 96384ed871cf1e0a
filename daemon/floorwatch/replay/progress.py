"""A progress bar for long replays, on a terminal only."""

import sys
from typing import Self

from tqdm import tqdm

QUIET_S = 1.0  # a short replay shows none


class Progress:
    def __init__(self, files: int) -> None:
        tqdm.monitor_interval = 0  # no thread of its own, since replay forks
        look = "{percentage:3.0f}% {bar} {remaining} left"
        self._bar = tqdm(total=files, bar_format=look, delay=QUIET_S, miniters=0, leave=False, disable=None)
        self._shown = False

    def at(self, files_done: float) -> None:
        self._shown |= bool(self._bar.update(files_done - self._bar.n))

    def clear(self) -> None:
        """Makes room for a line of output."""
        if self._shown:
            self._bar.clear()
            sys.stderr.flush()
            self._shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()
