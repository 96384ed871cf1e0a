"""What people can ask of a room, through MQTT, the page or the command line."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from floorwatch.errors import FloorwatchError

MAX_COMMAND_BYTES = 4096
MAX_PAUSE_MINUTES = 8 * 60


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()


Text = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]


class Request(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    by: Text | None = None


class Ack(Request):
    command: Literal["ack"]
    id: Text


class Label(Request):
    """Teaches the room. `false` also clears the alarm, and `undo` takes the lesson back."""

    command: Literal["label"]
    id: Text
    label: Literal["false", "real", "undo"]
    note: Text = ""


class Test(Request):
    command: Literal["test"]


class Pause(Request):
    command: Literal["pause"]
    minutes: float = Field(60, gt=0, le=MAX_PAUSE_MINUTES)


class Resume(Request):
    """Ends the room's window now. An enrolment learns from what it has heard, unless it is discarded."""

    command: Literal["resume"]
    discard: bool = False


class Away(Request):
    """For the whole flat. It stops only the inactivity signal."""

    command: Literal["away"]
    on: bool


class Listen(Request):
    command: Literal["listen"]
    kind: Literal["enroll_fall", "enroll_normal", "check"]
    seconds: float = Field(60, ge=1, le=3600)
    place: Text = ""  # of a check


class Sensitivity(Request):
    command: Literal["sensitivity"]
    step: int = Field(ge=-2, le=2)


class DeleteClip(Request):
    command: Literal["delete_clip"]
    id: Text


Remote = Ack | Label | Test | Pause | Resume | Away
Command = Remote | Listen | Sensitivity | DeleteClip
OVER_MQTT: TypeAdapter[Remote] = TypeAdapter(Annotated[Remote, Field(discriminator="command")])
LOCAL: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="command")])


def parse(payload: bytes, allowed: TypeAdapter[Any]) -> Command:
    if len(payload) > MAX_COMMAND_BYTES:
        raise FloorwatchError(f"a command may have at most {MAX_COMMAND_BYTES} bytes")
    try:
        command: Command = allowed.validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        raise FloorwatchError(_one_line(" ".join([*map(str, first["loc"][1:]), first["msg"]]))[:200]) from error
    return command
