"""What a home finds at its start: on its own disk, and in the retained state that the broker has kept."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel, TypeAdapter, ValidationError

from floorwatch.home.messages import ClosedAlarm, OpenAlarm

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class StoredAlarm:
    alarm: OpenAlarm
    closed: ClosedAlarm | None = None
    labelled: bool = False


@dataclass(frozen=True)
class Stored:
    alarms: list[StoredAlarm] = field(default_factory=list)  # oldest first
    memory: dict[str, Any] = field(default_factory=dict)


class LastRun(BaseModel):
    time: AwareDatetime  # when it was last known to be running
    boot: str
    stopped: bool


def recall(memory: dict[str, Any], key: str, shape: type[T], otherwise: U) -> T | U:
    """One remembered value. A damaged one costs only itself."""
    try:
        return TypeAdapter(shape).validate_python(memory[key])
    except (KeyError, ValidationError):
        return otherwise
