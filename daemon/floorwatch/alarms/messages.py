"""Every payload that the box publishes. docs/mqtt.md describes them; docs/schema.json is made from them."""

import uuid
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Heard = Literal["still", "sound", "footsteps"]
WindowKind = Literal["pause", "enroll_fall", "enroll_normal", "check"]


def utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(round(timestamp, 3), UTC)


class Message(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    version: Literal[1] = Field(1, alias="schema")

    def payload(self) -> str:
        return self.model_dump_json(by_alias=True)


class OpenAlarm(BaseModel):
    id: str = Field(description="a random UUID, the same on every repeat")
    incident: str = Field(description="shared by the sensors that heard one fall")
    node: str
    room: str
    time: datetime = Field(description="of the impact")
    score: float = Field(description="from 0 to 1; higher is more like a fall")
    test: bool
    after: Heard | None = Field(None, description="the most that has been heard since; null for the first seconds")


class Alarm(OpenAlarm, Message):
    """<room>/alarm"""

    repeat: bool


def lone_test_alarm(node: str, room: str, at: float, score: float) -> Alarm:
    """For a replay or the demo, where no daemon keeps it open."""
    ids = {"id": str(uuid.uuid4()), "incident": str(uuid.uuid4()), "node": node, "room": room}
    return Alarm.model_validate(ids | {"time": utc(at), "score": score, "test": True, "repeat": False})


class Window(BaseModel):
    """While one is open, falls in its room go out as tests."""

    kind: WindowKind
    until: datetime
    by: str


class State(Message):
    """<room>/state"""

    node: str
    room: str
    status: Literal["clear", "alarm"]
    fall: bool = Field(description="an open alarm is not a test")
    alarms: list[OpenAlarm] = Field(description="real ones first, then oldest first")
    window: Window | None


class Finding(BaseModel):
    code: str
    message: str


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
