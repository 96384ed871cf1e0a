"""The state that the box publishes. docs/mqtt.md describes it; docs/schema.json is made from it and from events.py."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from floorwatch.home.clock import utc
from floorwatch.ids import new_id
from floorwatch.notices import Finding

After = Literal["still", "sound", "footsteps"]
WindowKind = Literal["pause", "enroll_fall", "enroll_normal", "check"]
WhyTest = Literal[WindowKind, "requested", "replay"]
Cause = Literal["fall", "help", "test"]
Outcome = Literal["resolved", "false_alarm", "cancelled", "lapsed"]
ReasonCode = Literal["deaf", "paused", "uncalibrated", "unreachable", "nobody_to_wake"]


class Message(BaseModel):
    """A whole payload. Keys that 0.1.0 lacked have defaults, so that its payloads can still be read."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    schema_version: Literal[1] = Field(1, alias="schema")

    def payload(self) -> str:
        return self.model_dump_json(by_alias=True)


class Note(BaseModel):
    time: AwareDatetime
    by: str
    text: str


class OpenAlarm(BaseModel):
    id: str = Field(description="a random UUID, the same on every repeat")
    incident: str = Field(description="shared by the sensors that heard one fall")
    node: str
    room: str
    time: AwareDatetime = Field(description="of the impact")
    score: float = Field(description="from 0 to 1; higher is more like a fall")
    test: bool
    after: After | None = Field(None, description="the most that has been heard since; null for the first seconds")
    cause: Cause = Field("fall", description="a sound, the `help` command or the `test` command")
    why_test: WhyTest | None = None
    sure: bool = Field(True, description="false for an alarm that began as a suspect")
    model: str | None = Field(None, description="the model that raised it")
    cancel_until: AwareDatetime | None = Field(None, description="set while the resident can still cancel it")
    taken_by: str | None = Field(None, description="who last said that they are on their way")
    taken_time: AwareDatetime | None = None
    reopened: int = Field(0, description="how often it has been opened again")
    notes: tuple[Note, ...] = Field((), description="the latest five, oldest first")


class ClosedAlarm(BaseModel):
    id: str
    time: AwareDatetime = Field(description="when it was closed")
    by: str
    outcome: Outcome
    reopened: int = Field(0, description="how often it had been opened again by then")
    notes: tuple[Note, ...] = ()


class Alarm(OpenAlarm, Message):
    """<room>/alarm"""

    repeat: bool


def replayed_alarm(node: str, room: str, wall: float, score: float, *, sure: bool = True) -> Alarm:
    """A test alarm for a replay or the demo, where no daemon keeps it open."""
    alarm = OpenAlarm(id=new_id(), incident=new_id(), node=node, room=room, time=utc(wall), score=score, test=True)
    return Alarm(**dict(alarm) | {"why_test": "replay", "sure": sure}, repeat=False)


class Window(BaseModel):
    """While one is open, falls in its room go out as tests."""

    kind: WindowKind
    until: datetime
    by: str


class Reason(BaseModel):
    """Why a fall now would wake nobody."""

    code: ReasonCode
    room: str | None = Field(description="null if it holds for the whole flat")
    message: str
    since: datetime


class State(Message):
    """<room>/state"""

    node: str
    room: str
    status: Literal["clear", "alarm"]
    fall: bool = Field(description="an open alarm is not a test")
    alarms: list[OpenAlarm] = Field(description="real ones first, then oldest first; of over 100, the newest first")
    window: Window | None
    open_count: int = Field(0, description="of all the room's open alarms, listed or not")
    closed: list[ClosedAlarm] = Field([], description="the room's latest closed real alarms, newest first")
    sensitivity: int = 0


class Health(Message):
    """<room>/health"""

    node: str
    room: str
    time: datetime
    instance: str = Field(description="changes when the daemon restarts")
    ok: bool = Field(description="false only when the room cannot hear or decide")
    problems: list[Finding]
    notices: list[Finding]
    noise_db: float | None = Field(description="the noise floor, in dB of full scale")
    last_movement: datetime | None


class Activity(Message):
    """activity"""

    node: str
    inactive: bool = Field(description="nobody has moved in any room for `inactivity_hours`")
    away: bool
    last_movement: datetime | None
    away_changed: AwareDatetime | None = Field(None, description="when `away` last changed")


class Info(Message):
    """info"""

    node: str
    version: str = Field(description="of floorwatch")
    model: str
    rooms: list[str]
    protected: bool
    reasons: list[Reason] = Field(description="why the flat is not protected")
    ready: bool = Field(description="protected, and commissioned with today's model and settings")
    seq: int = Field(description="of the latest event")
