"""What people can ask of the home, through MQTT, a phone, the page or the command line."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from floorwatch.errors import FloorwatchError

MAX_PAUSE_MINUTES = 8 * 60
# Control characters, line breaks and marks that reverse the text around them. Joiners stay, for emoji and scripts.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str) -> str:
    return _UNSAFE.sub(" ", text).strip()


Text = Annotated[str, Field(max_length=200), AfterValidator(one_line)]


class Refusal(FloorwatchError):
    """A command that cannot be obeyed. Its message tells the sender why."""


class Command(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    command: str
    by: Text | None = None
    request: Text | None = Field(None, description="any word of the sender's, repeated in the events that answer it")

    obeyed_late: ClassVar[bool] = False


class Exact(Command):
    """A command that can lower protection, so an unknown key or a value of the wrong type refuses it."""

    model_config = ConfigDict(extra="forbid", strict=True)


class AboutAlarm(Command):
    """A command that names an alarm, so it means the same however late it arrives."""

    id: Text
    note: Text = ""

    obeyed_late: ClassVar[bool] = True


class Take(AboutAlarm):
    """`by` is on their way. It covers every room that heard the fall."""

    command: Literal["take"] = "take"


class Ack(AboutAlarm):
    """Closes the alarm."""

    command: Literal["ack"] = "ack"
    all_rooms: bool = Field(False, description="also closes the alarms of other rooms that heard the same fall")


class AckAll(AboutAlarm):
    """Closes this alarm and every earlier one, in all rooms."""

    command: Literal["ack_all"] = "ack_all"


class Reopen(AboutAlarm):
    """Takes back a closing, within the hour."""

    command: Literal["reopen"] = "reopen"


class AddNote(AboutAlarm):
    """Adds `note` to an alarm, open or lately closed, for everyone who sees it."""

    command: Literal["note"] = "note"


class Label(AboutAlarm):
    """Teaches the room. `false` also closes the alarm; `real` and `undo` take that back."""

    command: Literal["label"] = "label"
    label: Literal["false", "real", "undo"]
    all_rooms: bool = Field(False, description="`false` also closes the alarms of other rooms that heard the fall")


class Cancel(Exact):
    """The resident's "I am fine", while the box waits before it calls."""

    command: Literal["cancel"] = "cancel"
    id: Text | None = None


class Help(Command):
    """Raises a real alarm with no wait, even in a pause."""

    command: Literal["help"] = "help"


class Test(Command):
    command: Literal["test"] = "test"
    loud: bool = Field(False, description="phones ring as they would for a fall")


class Pause(Exact):
    command: Literal["pause"] = "pause"
    minutes: float = Field(60, gt=0, le=MAX_PAUSE_MINUTES)


class Resume(Command):
    """Ends the room's window now. An enrolment learns from what it has heard, unless it is discarded."""

    command: Literal["resume"] = "resume"
    discard: bool = False


class Away(Exact):
    """For the whole flat. It stops only the inactivity signal."""

    command: Literal["away"] = "away"
    on: bool


class Sensitivity(Exact):
    command: Literal["sensitivity"] = "sensitivity"
    step: int = Field(ge=-2, le=2)


class DeleteClip(Command):
    command: Literal["delete_clip"] = "delete_clip"
    id: Text


Remote = Take | Ack | AckAll | Reopen | AddNote | Label | Cancel | Help | Test | Pause | Resume | Away | Sensitivity
