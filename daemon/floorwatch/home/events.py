"""What the home tells its outputs.

A `Change` is public: it gets a number and goes on the `events` topic. The dataclasses after them stay in the box.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from floorwatch.detect.verdict import Verdict
from floorwatch.home.clock import utc
from floorwatch.home.contacts.calls import Request
from floorwatch.home.messages import ClosedAlarm, Message, OpenAlarm, Outcome, Reason, ReasonCode, Window, WindowKind
from floorwatch.home.orders import Order

Prompt = Literal["heard", "heard_wait", "calling", "called", "nobody", "coming", "cancelled", "test"]


class Change(Message):
    """The journal fills in the first four."""

    seq: int = Field(0, description="counts up by one, across restarts")
    time: datetime = utc(0)
    node: str = ""
    request: str | None = Field(None, description="from the command that caused it")
    event: str


class AlarmChange(Change):
    id: str
    room: str
    test: bool
    sure: bool
    by: str | None = Field(description="null if it came from a sound")
    alarm: OpenAlarm = Field(description="as it stands after the change")


def about(alarm: OpenAlarm) -> dict[str, Any]:
    """The fields that every change of this alarm has."""
    return {"id": alarm.id, "room": alarm.room, "test": alarm.test, "sure": alarm.sure, "alarm": alarm.model_copy()}


class Raised(AlarmChange):
    """A new alarm, or a fall in a pause or a check that a person has made real."""

    event: Literal["raised"] = "raised"
    loud: bool = Field(description="phones ring for it: a real alarm, or a test that was asked to be loud")


class Taken(AlarmChange):
    event: Literal["taken"] = "taken"
    note: str = ""


class Closed(AlarmChange):
    event: Literal["closed"] = "closed"
    outcome: Outcome
    note: str = ""


class Reopened(AlarmChange):
    event: Literal["reopened"] = "reopened"


class Noted(Change):
    event: Literal["noted"] = "noted"
    id: str
    room: str
    by: str
    note: str


class Paused(Change):
    """A window has opened, or a pause has got a new end."""

    event: Literal["paused"] = "paused"
    room: str
    by: str
    window: Window
    place: str = Field("", description="of a check")


class Resumed(Change):
    event: Literal["resumed"] = "resumed"
    room: str
    by: str | None = Field(description="null if the window ran out")
    kind: WindowKind
    discard: bool = False


class Unprotected(Change):
    """A fall in this room would wake nobody. Sent again whenever the reasons change."""

    event: Literal["unprotected"] = "unprotected"
    room: str
    reason: ReasonCode = Field(description="the first of the reasons")
    reasons: list[Reason]


class Protected(Change):
    event: Literal["protected"] = "protected"
    room: str


class AwayChanged(Change):
    event: Literal["away", "home"]
    by: str | None = Field(description="null if a walk ended it")


class InactivityChanged(Change):
    event: Literal["inactive", "active"]


class Started(Change):
    event: Literal["started"] = "started"
    off_since: datetime | None = Field(description="when it last ran; up to ten minutes early unless `clean`")
    clean: bool = Field(description="it had been stopped, and did not crash or lose power")
    rebooted: bool


class Stopped(Change):
    event: Literal["stopped"] = "stopped"


class Called(Change):
    """A contact's service has taken the first call about an alarm. That is not an answer."""

    event: Literal["called"] = "called"
    id: str
    room: str
    test: bool
    contact: str


class TestAnswered(Change):
    event: Literal["test_answered"] = "test_answered"
    id: str
    room: str
    by: str


class Notice(Change):
    """Something that the contacts are told, and that is no alarm."""

    event: Literal["notice"] = "notice"
    code: str
    room: str | None
    message: str
    over: bool = Field(False, description="it says that an earlier notice with this code and room no longer holds")


class CommandChange(Change):
    room: str
    by: str
    command: str
    id: str | None
    message: str


class Done(CommandChange):
    """Answers a command that was obeyed, if no other event does."""

    event: Literal["done"] = "done"


class Refused(CommandChange):
    event: Literal["refused"] = "refused"
    late: bool


_AboutAlarms = Raised | Taken | Closed | Reopened | Noted | Called | TestAnswered
_AboutTheFlat = Paused | Resumed | Unprotected | Protected | AwayChanged | InactivityChanged | Notice
PublicEvent = _AboutAlarms | _AboutTheFlat | Started | Stopped | Done | Refused


@dataclass(frozen=True)
class Heard:
    """Every verdict, after the changes that it caused."""

    room: str
    verdict: Verdict
    impact_at: float
    window: WindowKind | None  # that the impact fell in
    alarm_id: str | None  # that it raised


@dataclass(frozen=True)
class Reminder:
    """An open alarm is due to be sent again."""

    alarm: OpenAlarm


@dataclass(frozen=True)
class AlarmUpdated:
    """An alarm has changed in a way that needs no public event: its `after`, say, or what the broker knew of it."""

    alarm: OpenAlarm
    closed: ClosedAlarm | None = None


@dataclass(frozen=True)
class Unsaved:
    """Something in `Home.memory` or in a room's state has changed, with no public event to say so."""


@dataclass(frozen=True)
class Loaded:
    """The disk has been read. It holds what each output's `memory` gave in the last run."""

    memory: dict[str, Any]


@dataclass(frozen=True)
class Delegated:
    """A command whose work, or the rest of it, lies outside the home. It is answered through `Home.finish`."""

    order: Order
    event_id: str | None  # the full id, if the home knows the one that the command names
    done: str  # what the home has done already


@dataclass(frozen=True)
class Answer:
    """The words for whoever sent an order. Each order gets exactly one."""

    order: Order
    words: str
    obeyed: bool


@dataclass(frozen=True)
class Say:
    """For the speaker."""

    prompt: Prompt
    name: str = ""  # of who is coming


@dataclass(frozen=True)
class PartFailed:
    """A fault in the home's own code, in a part that the rest can do without."""

    part: str
    error: Exception


Event = Change | Heard | Reminder | AlarmUpdated | Unsaved | Loaded | Delegated | Answer | Request | Say | PartFailed
