"""Serves the API on the page's address and on the control socket. A failure here is only ever a notice."""

import asyncio
import socket

from starlette.types import ASGIApp

from floorwatch.web.api import Api
from floorwatch.web.box import Box
from floorwatch.web.control import socket_path
from floorwatch.web.guard import Guard
from floorwatch.web.login import Passwords
from floorwatch.web.serving import page_socket, serve_on

RETRY_S = 5.0


def serve(box: Box, password: str | None) -> None:
    asyncio.run(_serve(box, password))


async def _serve(box: Box, password: str | None) -> None:
    web = box.config.web
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_keep_trying(box, "control", Api(box, via="command line").app))
        if web.enabled:
            passwords = Passwords(lambda _: password) if password else None  # one for all, under any name
            tasks.create_task(_keep_trying(box, "page", Guard(Api(box, via="page").app, web, passwords)))


async def _keep_trying(box: Box, which: str, app: ASGIApp) -> None:
    while True:
        try:
            listener = page_socket(box.config.web) if which == "page" else _control_socket(box)
            break
        except OSError as error:
            box.notices.report(f"no_{which}", f"the {which} socket cannot be opened: {error.strerror}")
            await asyncio.sleep(RETRY_S)
    box.notices.withdraw(f"no_{which}")
    await serve_on(listener, app)


def _control_socket(box: Box) -> socket.socket:
    with socket_path(box.config.state_dir) as path:
        path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        try:
            listener.bind(str(path))
            path.chmod(0o600)
        except OSError:
            listener.close()
            raise
        return listener
