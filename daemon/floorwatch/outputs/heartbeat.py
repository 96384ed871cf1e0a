"""Calls a service outside the flat while all is well. That service raises its own alarm when the calls stop."""

import math
from concurrent.futures import Future

from floorwatch import config
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import Moment
from floorwatch.outputs.hub import Hub, Output
from floorwatch.threads import Worker

STEADY_S = 30.0


def call(settings: config.Heartbeat) -> None:
    """Raises FloorwatchError. The URL is a secret, so an error names only its host."""
    from floorwatch.outputs.web_request import Unreachable, request

    address = settings.address()
    try:
        with request(str(address)) as response:
            body = response.read().strip()
    except Unreachable as error:
        raise FloorwatchError(f"the heartbeat failed: {error}") from None
    if not response.ok:
        raise FloorwatchError(f"the heartbeat to {address.host} failed, with status {response.status}")
    # Healthchecks answers 200 to these as well, and counts neither.
    if cause := {b"OK (not found)": "knows no such address", b"OK (rate limited)": "is called too often"}.get(body):
        raise FloorwatchError(f"the heartbeat failed: {address.host} {cause}")


class Heartbeat(Output):
    """It beats while the flat is protected, or would be but for a pause."""

    def __init__(self, settings: config.Heartbeat, hub: Hub) -> None:
        self._settings, self._hub, self._worker = settings, hub, Worker("heartbeat")
        self._due_at = -math.inf
        self._calling: Future[None] | None = None

    def tick(self, now: Moment) -> None:
        if not self._hub.home.protection.in_order:  # a card that works now and then must not keep the watcher content
            self._due_at = max(self._due_at, now.at + min(self._settings.every_s, STEADY_S))
        elif now.at >= self._due_at and (not self._calling or self._calling.done()):
            self._due_at = now.at + self._settings.every_s
            self._calling = self._worker.ask(self._call)

    def _call(self) -> None:
        try:
            call(self._settings)
            self._hub.notices.withdraw("heartbeat")
        except FloorwatchError as error:
            self._hub.notices.report("heartbeat", str(error))
