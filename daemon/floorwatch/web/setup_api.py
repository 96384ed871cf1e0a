"""The routes that commissioning reads: a step's proposal, a room's lessons, and its gain."""

import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from floorwatch.errors import FloorwatchError
from floorwatch.store.snippet import Snippet
from floorwatch.teach.proposal import Proposal
from floorwatch.web.box import Box
from floorwatch.web.responses import as_json, as_sound

SHAPE_BARS = 48


class SetupApi:
    def __init__(self, box: Box) -> None:
        self._box = box

    def routes(self) -> list[Route]:
        return [
            Route("/api/proposals/{id}", self.proposal),
            Route("/api/proposals/{id}/{number:int}/sound", self.proposed_sound),
            Route("/api/lessons", self.lessons),
            Route("/api/lessons/{id}/sound", self.lesson_sound),
            Route("/api/gain", self.gain),
        ]

    def proposal(self, request: Request) -> Response:
        sounds = [
            {"where": each.where, "over_db": round(each.snippet.prominence_db), "doubts": each.doubts}
            | {"shape": _shape(each.snippet)}
            for each in self._proposal(request).sounds
        ]
        return as_json({"sounds": sounds})

    def proposed_sound(self, request: Request) -> Response:
        sounds = self._proposal(request).sounds[request.path_params["number"] :][:1]
        return as_sound(self._box, request, [each.snippet for each in sounds], _room(request))

    def lessons(self, request: Request) -> Response:
        return as_json(self._box.lessons.all(request.query_params.get("room")))

    def lesson_sound(self, request: Request) -> Response:
        return as_sound(self._box, request, self._box.lessons.snippets(request.path_params["id"]), _room(request))

    def gain(self, request: Request) -> Response:
        """The card's level in percent, or else why it has none."""
        try:
            return as_json({"percent": self._box.gains.percent(_room(request))})
        except FloorwatchError as error:
            return as_json({"percent": None, "why": str(error)})

    def _proposal(self, request: Request) -> Proposal:
        return self._box.commissioner.proposal(_room(request), request.path_params["id"])


def _room(request: Request) -> str:
    return request.query_params.get("room", "")[:200]


def _shape(snippet: Snippet) -> list[int]:
    """Its loudness through time, in dB over the background."""
    levels_db = [10 * np.log10(part.var() + 1e-12) for part in np.array_split(snippet.audio, SHAPE_BARS)]
    return [max(0, round(float(level_db - max(levels_db) + snippet.prominence_db))) for level_db in levels_db]
