"""The routes. Plain functions run on worker threads, so a slow disk cannot hold up an acknowledgement."""

import asyncio
import io
import time
from importlib.resources import files
from typing import Any

import numpy as np
import soundfile
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from floorwatch.errors import FloorwatchError
from floorwatch.home import orders
from floorwatch.store import history
from floorwatch.store.snippet import Snippet
from floorwatch.web import monitoring
from floorwatch.web.box import Box

PAGE_SIZE = 20
LOOK_BACK_DAYS = 7
ENOUGH_DAYS = 3


class Api:
    def __init__(self, box: Box, *, via: str) -> None:
        self._box, self._via = box, via
        routes = [
            Route("/api/status", self.status),
            Route("/api/command", self.command, methods=["POST"]),
            Route("/api/events", self.events),
            Route("/api/events/{id}/spectrogram", self.spectrogram),
            Route("/api/events/{id}/sound", self.sound),
            Route("/api/outlook", self.outlook),
            Route("/api/lessons", self.lessons),
            *monitoring.routes(box),
            Mount("/", StaticFiles(directory=str(files("floorwatch.web") / "static"), html=True)),
        ]
        self.app = Starlette(routes=routes, exception_handlers={FloorwatchError: _refusal, ClientDisconnect: _refusal})

    async def status(self, _: Request) -> Response:
        return _json(await asyncio.wrap_future(self._box.snapshot()))

    async def command(self, request: Request) -> Response:
        # No form on another site can send this type.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            return PlainTextResponse("Send application/json.", 415)
        body = b""
        async for part in request.stream():
            if len(body := body + part) > orders.MAX_COMMAND_BYTES:
                break
        order = orders.Order(request.query_params.get("room", "")[:200], orders.parse(body, orders.LOCAL), self._via)
        return _json({"words": await asyncio.wrap_future(self._box.send(order))})

    def events(self, request: Request) -> Response:
        show, before = request.query_params.get("show"), request.query_params.get("before", "")
        self._box.writer.flush(0.3)
        with self._box.writer.database.transaction() as db:
            records = history.records(
                db,
                near_misses=show != "alarms",
                review=show == "review",
                before=int(before) if before.isdecimal() and len(before) < 18 else None,
                limit=PAGE_SIZE,
            )
        return _json({"events": records, "more": len(records) == PAGE_SIZE and show != "review"})

    def spectrogram(self, request: Request) -> Response:
        """What the encoder saw: frames of bands, in dB below the loudest cell."""
        model = self._box.model
        return _json(model.encoder.log_mel(self._clip(request)[1].window(model.front)).astype(int).tolist())

    def sound(self, request: Request) -> Response:
        record, clip = self._clip(request)
        by = f"{self._via} at {request.client.host}" if request.client else self._via
        with self._box.writer.database.transaction(write=True) as db:  # no note, no sound
            history.add_action(db, time.time(), record.room, record.id, "sound played", by)
        wav = io.BytesIO()
        audio = clip.audio - clip.audio.mean()
        soundfile.write(wav, audio * (0.8 / max(float(np.abs(audio).max()), 1e-9)), clip.rate_hz, format="WAV")
        return Response(wav.getvalue(), media_type="audio/wav")

    def outlook(self, request: Request) -> Response:
        """What each sensitivity would have done lately, and the false alarms that there really were."""
        name = request.query_params.get("room", "")
        if not (room := next((each for each in self._box.snapshot().result().rooms if each.state.room == name), None)):
            raise FloorwatchError("no such room")
        with self._box.writer.database.transaction() as db:
            rows = history.scores_since(db, name, time.time() - LOOK_BACK_DAYS * 86400)
        steps = []
        for step, threshold in room.thresholds.items():
            labels = [label for score, _, label in rows if score >= threshold]
            missed = sum(score < threshold and label == "real" for score, _, label in rows)
            steps.append({"step": step, "alarms": len(labels), "false": labels.count("false"), "missed": missed})
        days = min(LOOK_BACK_DAYS, room.commissioning.listened_s / 86400)
        labels = [label for _, kind, label in rows if kind == "alarm"]
        weekly = (
            {"false": labels.count("false") * 7 / days, "unlabelled": labels.count(None) * 7 / days}
            if days >= ENOUGH_DAYS
            else None
        )
        return _json({"steps": steps, "look_back_days": LOOK_BACK_DAYS, "listened_days": days, "weekly": weekly})

    def lessons(self, request: Request) -> Response:
        return _json(self._box.lessons.all(request.query_params.get("room")))

    def _clip(self, request: Request) -> tuple[history.Record, Snippet]:
        with self._box.writer.database.transaction() as db:
            record = history.record(db, request.path_params["id"])
            if not (clip := history.clip(db, record.id)):
                raise FloorwatchError("its sound has expired, was deleted or was never kept")
        return record, clip


def _json(content: Any) -> Response:
    return Response(to_json(content, by_alias=True), media_type="application/json")


def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)
