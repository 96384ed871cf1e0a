"""The two kinds of answer that the routes give."""

import io
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import soundfile
import soxr
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from floorwatch.errors import FloorwatchError
from floorwatch.home.commands import one_line
from floorwatch.store import history
from floorwatch.store.snippet import Snippet
from floorwatch.web.box import Box

PLAYED_AT_HZ = 16000
MOST_PLAYED = 30  # snippets in a row


def as_json(content: Any) -> Response:
    return Response(to_json(content, by_alias=True), media_type="application/json")


def as_sound(
    box: Box, request: Request, snippets: Sequence[Snippet], room: str, event_id: str | None = None
) -> Response:
    """One WAV of the snippets, each made loud enough to hear. The history notes who asked, or there is no sound."""
    if not snippets:
        raise FloorwatchError("its sound has expired, was deleted or was never kept")
    name = one_line(request.query_params.get("by", ""))[:200] or "page"
    by = f"{name} at {request.client.host}" if request.client else "command line"
    with box.writer.database.transaction(write=True) as db:
        history.add_action(db, time.time(), room, event_id, "sound played", by)
    parts = [
        soxr.resample(each.audio - each.audio.mean(), each.rate_hz, PLAYED_AT_HZ) for each in snippets[:MOST_PLAYED]
    ]
    audio = np.concatenate([part * (0.8 / max(float(np.abs(part).max()), 1e-9)) for part in parts])
    soundfile.write(wav := io.BytesIO(), audio, PLAYED_AT_HZ, format="WAV")
    return Response(wav.getvalue(), media_type="audio/wav")
