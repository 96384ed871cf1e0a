"""The routes that read the history: its events, their sound, and what other sensitivities would have done."""

import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from floorwatch.errors import FloorwatchError
from floorwatch.store import history
from floorwatch.store.snippet import Snippet
from floorwatch.web.box import Box
from floorwatch.web.responses import as_json, as_sound

PAGE_SIZE = 20
MOST_REFRESHED = 100
LOOK_BACK_DAYS = 7
ENOUGH_DAYS = 3


class HistoryApi:
    def __init__(self, box: Box) -> None:
        self._box = box

    def routes(self) -> list[Route]:
        return [
            Route("/api/events", self.events),
            Route("/api/events/{id}/spectrogram", self.spectrogram),
            Route("/api/events/{id}/sound", self.sound),
            Route("/api/outlook", self.outlook),
        ]

    def events(self, request: Request) -> Response:
        """The page that follows the event numbered `before`, and as `also`, the present state of the ids so given."""
        show, before = request.query_params.get("show"), request.query_params.get("before", "")
        self._box.writer.flush(0.3)
        with self._box.writer.database.transaction() as db:
            records = history.records(
                db,
                near_misses=show != "alarms",
                review=show == "review",
                before=int(before) if before.isdecimal() and len(before) < 18 else None,
                limit=PAGE_SIZE + 1,
            )
            also = history.records_of(db, request.query_params.get("also", "").split()[:MOST_REFRESHED])
        return as_json({"events": records[:PAGE_SIZE], "more": len(records) > PAGE_SIZE, "also": also})

    def spectrogram(self, request: Request) -> Response:
        """What the encoder saw: frames of bands, in dB below the loudest cell."""
        model = self._box.model
        return as_json(model.encoder.log_mel(self._clip(request)[1].window(model.front)).astype(int).tolist())

    def sound(self, request: Request) -> Response:
        record, clip = self._clip(request)
        return as_sound(self._box, request, [clip], record.room, record.id)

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
        return as_json({"steps": steps, "look_back_days": LOOK_BACK_DAYS, "listened_days": days, "weekly": weekly})

    def _clip(self, request: Request) -> tuple[history.Record, Snippet]:
        with self._box.writer.database.transaction() as db:
            record = history.record(db, request.path_params["id"])
            if not (clip := history.clip(db, record.id)):
                raise FloorwatchError("its sound has expired, was deleted or was never kept")
        return record, clip
