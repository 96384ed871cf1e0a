"""What the desk reads of a box's payloads. They are untrusted, and may come from an older or a newer release.

So these are not the box's own strict messages. Text is cut and made one line, lists are cut, and a detail that cannot
be read falls back to the default that rings: a fall must not be lost for an odd score. Only the topic says which flat
and room a payload is about.
"""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    StrictBool,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic_core import PydanticUseDefault

from floorwatch.home.alarms import CLOSED_SHOWN, MAX_SHOWN
from floorwatch.home.commands import one_line
from floorwatch.home.messages import After, Cause, Outcome, WhyTest

MAX_BYTES = 256 * 1024
MAX_TEXT = 200
MAX_ROOMS = 32

T = TypeVar("T")


def _or_default(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


def _at_most(count: int) -> BeforeValidator:
    return BeforeValidator(lambda value: value[:count] if isinstance(value, list) else value)


Lenient = Annotated[T, WrapValidator(_or_default)]
Text = Annotated[str, AfterValidator(lambda text: one_line(text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"))]
Id = Annotated[str, Field(min_length=1, max_length=64)]


class Note(BaseModel):
    time: AwareDatetime
    by: Text
    text: Text


Notes = Lenient[Annotated[list[Note], _at_most(5)]]


class Alarm(BaseModel):
    id: Id
    incident: Lenient[Id | None] = None
    time: Lenient[AwareDatetime | None] = None
    test: Lenient[StrictBool] = False
    sure: Lenient[StrictBool] = True
    cause: Lenient[Cause] = "fall"
    why_test: Lenient[WhyTest | None] = None
    after: Lenient[After | None] = None
    taken_by: Lenient[Text | None] = None
    taken_time: Lenient[AwareDatetime | None] = None
    reopened: Lenient[Annotated[int, Field(ge=0, le=10**9)]] = 0
    notes: Notes = []


class Closing(BaseModel):
    id: Id
    time: AwareDatetime
    by: Lenient[Text] = ""
    outcome: Lenient[Outcome] = "resolved"
    notes: Notes = []


class Window(BaseModel):
    until: Lenient[AwareDatetime | None] = None
    by: Lenient[Text] = ""


class State(BaseModel):
    alarms: Annotated[list[Alarm], _at_most(MAX_SHOWN)]
    open_count: Lenient[Annotated[int, Field(ge=0, le=10**9)] | None] = None  # 0.1.0 sends none
    closed: Lenient[Annotated[list[Closing], _at_most(CLOSED_SHOWN)]] = []
    window: Window | None = None


class Finding(BaseModel):
    code: Text
    message: Text


class Health(BaseModel):
    time: AwareDatetime
    ok: StrictBool
    problems: Lenient[Annotated[list[Finding], _at_most(5)]] = []
    notices: Lenient[Annotated[list[Finding], _at_most(10)]] = []


class Activity(BaseModel):
    inactive: StrictBool
    away: Lenient[StrictBool] = False
    last_movement: Lenient[AwareDatetime | None] = None


class Reason(BaseModel):
    code: Text
    room: Lenient[Text | None] = None
    message: Lenient[Text] = ""
    since: Lenient[AwareDatetime | None] = None


class Info(BaseModel):
    protected: StrictBool
    reasons: Lenient[Annotated[list[Reason], _at_most(3 * MAX_ROOMS)]] = []
    rooms: Lenient[Annotated[list[Text], _at_most(MAX_ROOMS)]] = []
    version: Lenient[Text] = ""
    ready: Lenient[StrictBool] = False


class Event(BaseModel):
    """Only as the answer to a command."""

    event: Text
    request: Text
    message: Lenient[Text] = ""


class Answer(BaseModel):
    """A command that takes or closes an alarm, from this desk or from anyone else."""

    command: Literal["take", "ack", "ack_all", "label"]
    id: Id
    by: Text | None = None
    label: Text | None = None
    request: Text | None = None
