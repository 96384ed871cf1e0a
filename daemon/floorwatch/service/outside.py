"""Signs of life for those who watch the daemon: systemd, and a heartbeat service outside the flat."""

import contextlib
import math
import os
import socket
import threading

from floorwatch.alarms.notices import Notices
from floorwatch.config import Heartbeat
from floorwatch.errors import FloorwatchError

STEADY_S = 30.0


def notify_systemd(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


def call(config: Heartbeat) -> None:
    """The URL is a secret, so an error names only its host."""
    import http.client
    import urllib.request

    try:
        urllib.request.urlopen(str(config.url), timeout=10).close()
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise FloorwatchError(f"the heartbeat to {config.url.host} failed ({cause})") from error


class Pulse:
    """Calls the heartbeat URL, but only when the listening loop says that all is well."""

    def __init__(self, config: Heartbeat, notices: Notices) -> None:
        self._config, self._notices = config, notices
        self._due_at = -math.inf
        self._caller: threading.Thread | None = None

    def tick(self, now: float, *, well: bool) -> None:
        if not well:  # a card that works for a moment now and then must not keep the watcher content
            self._due_at = max(self._due_at, now + min(self._config.every_s, STEADY_S))
        elif now >= self._due_at and not (self._caller and self._caller.is_alive()):
            self._due_at = now + self._config.every_s
            self._caller = threading.Thread(target=self._call, name="heartbeat", daemon=True)
            self._caller.start()

    def _call(self) -> None:
        try:
            call(self._config)
            self._notices.withdraw("heartbeat")
        except FloorwatchError as error:
            self._notices.report("heartbeat", str(error))
