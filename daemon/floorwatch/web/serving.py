"""Runs an app on a socket, within limits that leave the rest of the process alone."""

import asyncio
import contextlib
import ipaddress
import logging
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from floorwatch.config import Web

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 64  # each holds a file descriptor, which the cards and the broker need too
MAX_FROM_ONE_ADDRESS = 24


class _LimitedListener(socket.socket):
    """Limits the connections that it has accepted. uvicorn limits requests, but lets silent connections stay."""

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(fileno=listener.detach())
        self._accepted: list[tuple[socket.socket, object]] = []  # oldest first, each with its client's address

    def accept(self) -> tuple[socket.socket, Any]:
        connection, peer = super().accept()
        address = peer[0] if isinstance(peer, tuple) else None
        others = self._accepted = [each for each in self._accepted if each[0].fileno() >= 0]
        same = [each for each in others if each[1] == address]
        crowd = same if len(same) >= MAX_FROM_ONE_ADDRESS else others if len(others) >= MAX_CONNECTIONS else []
        if crowd:  # the oldest goes, so that a hoarder cannot lock others out
            others.remove(crowd[0])
            with contextlib.suppress(OSError):
                crowd[0][0].shutdown(socket.SHUT_RDWR)
        others.append((connection, address))
        return connection, peer


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, which would cost a third of the daemon's time."""
        await asyncio.Event().wait()


async def serve_on(listener: socket.socket, app: ASGIApp, **options: Any) -> None:
    """Until it is cancelled. The `options` are uvicorn's."""
    config = uvicorn.Config(
        app, http="h11", ws="none", lifespan="off", log_config=None, log_level="error", access_log=False,
        proxy_headers=False, server_header=False, backlog=32, **options,
    )  # fmt: skip
    await _Server(config).serve([_LimitedListener(listener)])


def page_socket(web: Web) -> socket.socket:
    six = ipaddress.ip_address(web.host).version == 6
    listener = socket.create_server((web.host, web.port), family=socket.AF_INET6 if six else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info("the page is at http://%s:%d/", f"[{web.host}]" if six else web.host, web.port)
    return listener
