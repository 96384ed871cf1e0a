"""The routes. Plain functions run on worker threads, so a slow disk cannot hold up an acknowledgement."""

import asyncio
from importlib.resources import files

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from floorwatch.errors import FloorwatchError
from floorwatch.home import orders
from floorwatch.web import monitoring
from floorwatch.web.box import Box
from floorwatch.web.history_api import HistoryApi
from floorwatch.web.responses import as_json
from floorwatch.web.setup_api import SetupApi


class Api:
    def __init__(self, box: Box, *, via: str) -> None:
        self._box, self._via = box, via
        routes = [
            Route("/api/status", self.status),
            Route("/api/session", lambda request: as_json({"login": "user" in request.scope})),
            Route("/api/command", self.command, methods=["POST"]),
            *HistoryApi(box).routes(),
            *SetupApi(box).routes(),
            *monitoring.routes(box),
            Mount("/", StaticFiles(directory=str(files("floorwatch.web") / "static"), html=True)),
        ]
        self.app = Starlette(routes=routes, exception_handlers={FloorwatchError: _refusal, ClientDisconnect: _refusal})

    async def status(self, request: Request) -> Response:
        """With `after`, the revision that the page has, it waits a while for a newer one."""
        await self._box.changes.wait(request.query_params.get("after"))
        return as_json(await asyncio.wrap_future(self._box.snapshot()))

    async def command(self, request: Request) -> Response:
        # No form on another site can send this type.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            return PlainTextResponse("Send application/json.", 415)
        body = b""
        async for part in request.stream():
            if len(body := body + part) > orders.MAX_COMMAND_BYTES:
                break
        order = orders.Order(request.query_params.get("room", "")[:200], orders.parse(body, orders.LOCAL), self._via)
        return as_json({"words": await asyncio.wrap_future(self._box.send(order))})


def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
