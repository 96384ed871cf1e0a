"""Tells systemd that the daemon is up, and feeds its watchdog from the loop that does the work."""

import contextlib
import os
import socket

from floorwatch.home.clock import Moment
from floorwatch.outputs.hub import Output


class Systemd(Output):
    def start(self) -> None:
        _notify("READY=1")

    def tick(self, now: Moment) -> None:
        _notify("WATCHDOG=1")

    def close(self) -> None:
        _notify("STOPPING=1")


def _notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
