"""The box's /healthz and /metrics. Both ask the listening loop, so a loop that is stuck reads as a failure."""

import asyncio

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from floorwatch.errors import FloorwatchError
from floorwatch.web.box import Box

PATIENCE_S = 3.0
STUCK = "not protected: the daemon does not answer\n"


def routes(box: Box) -> list[Route]:
    async def healthz(_: Request) -> Response:
        try:
            status = await asyncio.wait_for(asyncio.wrap_future(box.snapshot()), PATIENCE_S)
        except (TimeoutError, FloorwatchError):
            return PlainTextResponse(STUCK, 503)
        if status.protected:
            return PlainTextResponse("protected\n")
        return PlainTextResponse("".join(f"not protected: {reason.message}\n" for reason in status.reasons), 503)

    async def metrics(_: Request) -> Response:
        from floorwatch.web import box_metrics, exposition  # they load prometheus_client

        asked = asyncio.gather(asyncio.wrap_future(box.snapshot()), asyncio.wrap_future(box.metrics.snapshot()))
        try:
            status, counts = await asyncio.wait_for(asked, PATIENCE_S)
        except (TimeoutError, FloorwatchError):
            return PlainTextResponse(STUCK, 503)
        return exposition.response(box_metrics.families(status, counts))

    return [Route("/healthz", healthz), Route("/metrics", metrics)]
