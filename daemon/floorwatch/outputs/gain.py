"""Sets a card's gain for the page, and sets it again whenever the card comes back, since a card forgets it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from floorwatch.audio.mixer import AlsaMixer, Mixer
from floorwatch.audio.sensor_config import Sensor
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import Moment
from floorwatch.home.events import Delegated, Event, Loaded
from floorwatch.home.memory import recall
from floorwatch.home.setup_commands import Gain
from floorwatch.outputs.checks import Checks
from floorwatch.outputs.hub import Hub, Output
from floorwatch.threads import Worker


class Gains(Output):
    def __init__(self, sensors: Sequence[Sensor], hub: Hub, checks: Checks) -> None:
        self._sensors, self._hub, self._checks = {sensor.room: sensor for sensor in sensors}, hub, checks
        self.mixer_of: Callable[[Sensor], Mixer] = AlsaMixer
        self._worker = Worker("mixer")
        self._chosen: dict[str, int] = {}  # by card
        self._applied: set[str] = set()  # the rooms whose card has had it since it last sent no sound
        hub.delegate(Gain, self._set)

    def percent(self, room: str) -> int:
        """From any thread but the listening loop."""
        return self.mixer_of(self._sensor(room)).percent()

    def handle(self, event: Event) -> None:
        if isinstance(event, Loaded):
            self._chosen = recall(event.memory, "gains", dict[str, int], {}) | self._chosen

    def tick(self, now: Moment) -> None:
        for room, sensor in self._sensors.items():
            if self._hub.home.rooms[room].report.noise_db is None:
                self._applied.discard(room)
            elif room not in self._applied and (percent := self._chosen.get(_card(sensor))):
                self._applied.add(room)
                self._worker.ask(partial(self._set_again, sensor, percent))

    def memory(self) -> dict[str, Any]:
        return {"gains": dict(self._chosen)}

    def _set(self, command: Gain, work: Delegated) -> Future[str]:
        sensor = self._sensor(work.order.room)

        def job() -> str:
            self.mixer_of(sensor).set(command.percent)
            self._hub.inbox.post(note)
            return "The gain is set."

        def note() -> None:
            self._chosen[_card(sensor)] = command.percent
            for room in (room for room, other in self._sensors.items() if other.source == sensor.source):
                self._applied.add(room)
                self._checks.void(room)

        return self._worker.ask(job)

    def _set_again(self, sensor: Sensor, percent: int) -> None:
        try:
            self.mixer_of(sensor).set(percent)
            self._hub.notices.withdraw("gain")
        except FloorwatchError as error:
            self._hub.notices.report("gain", f"the gain of {sensor.room} could not be set again: {error}")

    def _sensor(self, room: str) -> Sensor:
        if room not in self._sensors:
            raise FloorwatchError(f"{room} has no sensor")
        return self._sensors[room]


def _card(sensor: Sensor) -> str:
    return f"{sensor.label} {sensor.usb_port or ''}"
