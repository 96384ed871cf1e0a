"""Serves the API on the page's address and on the control socket. A failure here is only ever a notice."""

import asyncio
import ipaddress
import logging
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from floorwatch.service.daemon import Daemon
from floorwatch.web.api import Api
from floorwatch.web.control import socket_path
from floorwatch.web.guard import Guard

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 64  # each holds a file descriptor, which the cards and the broker need too
MAX_FROM_ONE_ADDRESS = 24
RETRY_S = 5.0


class _Connection(H11Protocol):
    """uvicorn limits requests, but lets any number of silent connections stay for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.born_at: float = self.loop.time()
        address = self.client and self.client[0]
        others = [c for c in self.connections if c is not self and isinstance(c, _Connection)]
        same = [c for c in others if (c.client and c.client[0]) == address]
        crowd = same if len(same) >= MAX_FROM_ONE_ADDRESS else others if len(others) >= MAX_CONNECTIONS else []
        if crowd:  # the oldest goes, so that a hoarder cannot lock others out
            oldest = min(crowd, key=lambda connection: connection.born_at)
            self.connections.discard(oldest)
            oldest.transport.abort()


def serve(daemon: Daemon, password: str | None) -> None:
    asyncio.run(_serve(daemon, password))


async def _serve(daemon: Daemon, password: str | None) -> None:
    web = daemon.config.web
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_keep_trying(daemon, "control", Api(daemon, via="command line").app))
        if web.enabled:
            tasks.create_task(_keep_trying(daemon, "page", Guard(Api(daemon, via="page").app, web, password)))


async def _keep_trying(daemon: Daemon, which: str, app: ASGIApp) -> None:
    while True:
        try:
            listener = _page_socket(daemon) if which == "page" else _control_socket(daemon)
            break
        except OSError as error:
            daemon.notices.report(f"no_{which}", f"the {which} socket cannot be opened: {error.strerror}")
            await asyncio.sleep(RETRY_S)
    daemon.notices.withdraw(f"no_{which}")
    config = uvicorn.Config(
        app, http=_Connection, ws="none", lifespan="off", log_config=None, log_level="error", access_log=False,
        proxy_headers=False, server_header=False, backlog=64,
    )  # fmt: skip
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    await asyncio.Event().wait()  # in place of uvicorn's own loop, which wakes ten times a second


def _page_socket(daemon: Daemon) -> socket.socket:
    web = daemon.config.web
    six = ipaddress.ip_address(web.host).version == 6
    listener = socket.create_server((web.host, web.port), family=socket.AF_INET6 if six else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    log.info("the page is at http://%s:%d/", f"[{web.host}]" if six else web.host, web.port)
    return listener


def _control_socket(daemon: Daemon) -> socket.socket:
    with socket_path(daemon.config.state_dir) as path:
        path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(str(path))
            path.chmod(0o600)
        except OSError:
            listener.close()
            raise
        return listener
