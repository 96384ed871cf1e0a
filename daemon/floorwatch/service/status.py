"""The live picture that the page and `floorwatch status` show. Built on the listening thread."""

import time

from pydantic import BaseModel

from floorwatch import __version__
from floorwatch.alarms.messages import Activity, Health, State
from floorwatch.detect.gate import Meter
from floorwatch.listen.sensor import gain_advice
from floorwatch.service.commissioning import Commissioning
from floorwatch.service.daemon import Daemon
from floorwatch.service.windows import Result


class RoomStatus(BaseModel):
    state: State
    health: Health
    meter: Meter | None
    gain_ok: bool
    advice: str
    enrolled: bool
    threshold: float
    sensitivity: int
    result: Result | None
    commissioning: Commissioning
    ready: bool
    verdict: list[str]


class Status(BaseModel):
    version: str
    node: str
    broker: bool | None  # whether alarms can be delivered; None with no broker configured
    keep_clips_days: float
    activity: Activity
    rooms: list[RoomStatus]


def status(daemon: Daemon) -> Status:
    config, now = daemon.config, time.monotonic()
    rooms = []
    for name, room in daemon.desk.rooms.items():
        listener, commissioning = room.listener, room.windows.commissioning
        meter, enrolled = listener.meter(), bool(listener.profile.shots)
        gain_ok, advice = gain_advice(meter, clipped=listener.watch.clipped_lately(now))
        ready, verdict = commissioning.verdict(hearing=listener.hearing, enrolled=enrolled)
        rooms.append(
            RoomStatus(
                state=daemon.desk.state(name),
                health=daemon.health(name, now),
                meter=meter,
                gain_ok=gain_ok,
                advice=advice,
                enrolled=enrolled,
                threshold=listener.profile.threshold,
                sensitivity=listener.profile.sensitivity,
                result=room.windows.result,
                commissioning=commissioning.model_copy(),
                ready=ready,
                verdict=verdict,
            )
        )
    return Status(
        version=__version__,
        node=config.node,
        broker=daemon.teller.delivering if daemon.teller else None,
        keep_clips_days=config.clips.keep_days,
        activity=daemon.desk.flat.message(config.node, config.alarms.inactivity_hours),
        rooms=rooms,
    )
