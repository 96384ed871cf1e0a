"""The desk's routes. They all run on the event loop, which owns the desk."""

import time
from importlib.resources import files

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from floorwatch.desk import metrics, views
from floorwatch.desk.answers import Answer
from floorwatch.desk.carers import Carers
from floorwatch.desk.desk import CONNECTING, READING, Desk
from floorwatch.errors import FloorwatchError
from floorwatch.home.orders import MAX_COMMAND_BYTES
from floorwatch.web import exposition

PRESENT_S = 15.0  # an open page asks at least every five seconds


class DeskApi:
    def __init__(self, desk: Desk, carers: Carers) -> None:
        self._desk, self._carers = desk, carers
        self._asked_at: dict[str, float] = {}  # by carer
        routes = [
            Route("/api/desk", self.everything),
            Route("/api/flat", self.flat),
            Route("/api/answer", self.answer, methods=["POST"]),
            Route("/healthz", self.healthz),
            Route("/metrics", self.metrics),
            Mount("/common", StaticFiles(directory=str(files("floorwatch.web") / "static" / "common"))),
            Mount("/", StaticFiles(directory=str(files("floorwatch.desk") / "static"), html=True)),
        ]
        self.app = Starlette(
            routes=routes,
            middleware=[Middleware(GZipMiddleware, compresslevel=1)],
            exception_handlers={FloorwatchError: _refusal, ClientDisconnect: _refusal},
        )

    async def everything(self, request: Request) -> Response:
        """It waits for news if the page has the latest revision."""
        desk, carer = self._desk, self._carer(request)
        self._asked_at[carer] = time.monotonic()
        await desk.changes.wait(request.query_params.get("after"))
        head = {
            "revision": desk.changes.revision,
            "time": round(1000 * time.time()),
            "you": carer,
            "blind": desk.blind
            and {
                "words": desk.blind,
                "since": round(1000 * desk.blind_since),
                "starting": desk.blind in (CONNECTING, READING),
            },
            "full": desk.board.full,
        }
        return Response(to_json(head)[:-1] + b',"flats":' + desk.board.encoded() + b"}", media_type="application/json")

    async def flat(self, request: Request) -> Response:
        self._carer(request)
        if not (flat := self._desk.board.flats.get(request.query_params.get("node", ""))):
            raise HTTPException(404, "The desk knows no such flat.")
        return Response(to_json(views.details(flat)), media_type="application/json")

    async def answer(self, request: Request) -> Response:
        """It goes out under the name of the login, whatever the request says."""
        carer, length = self._carer(request), request.headers.get("content-length", "")
        # No form on another site can send this type.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            raise HTTPException(415, "Send application/json.")
        if not (length.isdecimal() and int(length) <= MAX_COMMAND_BYTES):
            raise HTTPException(413, f"An answer may have {MAX_COMMAND_BYTES} bytes.")
        try:
            answer = Answer.model_validate_json(await request.body())
        except ValidationError as error:
            first = error.errors()[0]
            raise HTTPException(400, " ".join([*map(str, first["loc"]), first["msg"]])) from None
        await self._desk.answer(answer, carer)
        return Response(b"{}", media_type="application/json")

    async def healthz(self, _: Request) -> Response:
        """It is about the desk, and not the flats: of 500, one is always unprotected."""
        return PlainTextResponse(f"{self._desk.blind or 'watching'}\n", 503 if self._desk.blind else 200)

    async def metrics(self, _: Request) -> Response:
        present = sum(time.monotonic() - at < PRESENT_S for at in self._asked_at.values())
        return exposition.response(metrics.families(self._desk, present, time.time()))

    def _carer(self, request: Request) -> str:
        if not (name := self._carers.find(request.scope["user"])):
            raise HTTPException(401, "Only a carer may see this.")
        return name


def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 409)
