"""Lets a request wait for news, so that an open page shows it at once and costs almost nothing in between."""

import asyncio
import contextlib
import secrets

LONGEST_WAIT_S = 5.0  # a page that hears nothing for much longer says that it has lost contact


class Changes:
    """A revision that any thread may move on, and that the server's event loop may wait for."""

    def __init__(self) -> None:
        self._run, self._count = secrets.token_hex(4), 0
        self._waiting: dict[asyncio.Event, asyncio.AbstractEventLoop] = {}

    @property
    def revision(self) -> str:
        return f"{self._run}.{self._count}"

    def announce(self) -> None:
        self._count += 1
        while self._waiting:
            with contextlib.suppress(KeyError, RuntimeError):  # that wait, or its loop, has just ended
                news, loop = self._waiting.popitem()
                loop.call_soon_threadsafe(news.set)

    async def wait(self, seen: str | None) -> None:
        """Returns once the revision is not `seen`, or after `LONGEST_WAIT_S`."""
        news = asyncio.Event()
        self._waiting[news] = asyncio.get_running_loop()
        try:
            if seen == self.revision:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(LONGEST_WAIT_S):
                        await news.wait()
        finally:
            self._waiting.pop(news, None)
