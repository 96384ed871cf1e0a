"""The snapshot that the page and `floorwatch status` show. It is built on the listening loop, and is a copy."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import BaseModel

from floorwatch import __version__
from floorwatch.audio.listener import RoomListener
from floorwatch.audio.sensor_health import gain_advice
from floorwatch.config import Config
from floorwatch.detect.gate import Meter
from floorwatch.detect.room import SENSITIVITY_STEPS
from floorwatch.home import views
from floorwatch.home.commissioning import Commissioning, Coverage
from floorwatch.home.contacts.contacts import ContactStatus
from floorwatch.home.events import Event, Heard, Reminder
from floorwatch.home.messages import Activity, Health, Reason, State
from floorwatch.outputs.commissioning import Commissioner, Progress
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.web.changes import Changes


class RoomStatus(BaseModel):
    state: State
    health: Health
    hearing: bool
    protected: bool
    meter: Meter | None
    gain_ok: bool
    advice: str
    enrolled: bool
    threshold: float
    thresholds: dict[int, float]  # by step of sensitivity; empty for a room that has left the config
    sensitivity: int
    progress: Progress | None  # of a live enrolment or a check
    commissioning: Commissioning
    coverage: dict[str, Coverage]  # by place
    test_passed: bool
    knows_ordinary: bool  # it has been taught ordinary sounds
    commissioned: bool
    ready: bool  # commissioned, and protected now
    verdict: list[str]


class Status(BaseModel):
    revision: str
    version: str
    model: str
    node: str
    time: datetime
    protected: bool
    reasons: list[Reason]
    ready: bool
    broker: bool | None  # whether alarms can be delivered; None with no broker configured
    heartbeat: bool  # one is configured, so somebody will know if the box dies
    contacts: list[ContactStatus]
    speaker: bool
    cancel_s: float
    keep_clips_days: float
    activity: Activity
    rooms: list[RoomStatus]


class StatusChanges(Changes, Output):
    """Moves the revision on after any event that may have changed the snapshot or the history."""

    _changed = False

    def handle(self, event: Event) -> None:
        everyday = isinstance(event, Heard) and not (event.alarm_id or event.verdict.near_miss)
        self._changed |= not (everyday or isinstance(event, Reminder))

    def flush(self) -> None:
        if self._changed:
            self._changed = False
            self.announce()


def status(
    config: Config, hub: Hub, listeners: Mapping[str, RoomListener], commissioner: Commissioner, revision: str
) -> Status:
    home = hub.home
    return Status(
        revision=revision,
        version=__version__,
        model=home.rules.model,
        node=config.node,
        time=now().time,
        protected=home.protection.protected,
        reasons=home.protection.reasons,
        ready=views.ready(home),
        broker=home.broker_reachable if config.mqtt else None,
        heartbeat=config.heartbeat is not None,
        contacts=home.contacts.statuses(),
        speaker=home.rules.speaker,
        cancel_s=home.rules.cancel_s,
        keep_clips_days=config.clips.keep_days,
        activity=home.inactivity.message(),
        rooms=[_room(hub, name, listeners.get(name), commissioner) for name in home.rooms],
    )


def _room(hub: Hub, name: str, listener: RoomListener | None, commissioner: Commissioner) -> RoomStatus:
    room = hub.home.rooms[name]
    meter = listener.meter() if listener else None
    gain_ok, advice = gain_advice(meter, clipped=bool(listener and listener.health.clipped_lately(now().at)))
    ready, verdict = views.readiness(hub.home, name)
    return RoomStatus(
        state=views.state(hub.home, name),
        health=hub.health(name),
        hearing=room.hearing,
        protected=room.configured and not hub.home.protection.of_room(name),
        meter=meter,
        gain_ok=gain_ok,
        advice=advice,
        enrolled=room.report.calibration.enrolled,
        threshold=listener.profile.threshold if listener else 0,
        thresholds={step: listener.profile.threshold_at(step) for step in SENSITIVITY_STEPS} if listener else {},
        sensitivity=room.report.calibration.sensitivity,
        progress=commissioner.progress(name),
        commissioning=room.commissioning.model_copy(deep=True),
        coverage={check.place: check.coverage(room.report.calibration) for check in room.commissioning.checks},
        test_passed=room.commissioning.test_passed,
        knows_ordinary=bool(listener and listener.profile.normals),
        commissioned=room.commissioning.verdict(room.report.calibration)[0],
        ready=ready,
        verdict=verdict,
    )
