"""The commands that set a room up. They come only from the page and the command line."""

from typing import Literal

from pydantic import Field

from floorwatch.home.commands import DeleteClip, Exact, Text


class Listen(Exact):
    """Opens a window for a live enrolment or a check. What it hears is only proposed, until `keep`."""

    command: Literal["listen"] = "listen"
    kind: Literal["enroll_fall", "enroll_normal", "check"]
    seconds: float = Field(60, ge=1, le=3600)
    place: Text = ""  # of a check


class Keep(Exact):
    """A person's yes to a proposal: its sounds are taught, or its check is noted."""

    command: Literal["keep"] = "keep"
    proposal: Text
    sounds: list[int] = Field(description="the numbers of those to keep")
    despite_doubts: bool = False


class Discard(Exact):
    command: Literal["discard"] = "discard"
    proposal: Text


class RemoveLesson(Exact):
    command: Literal["remove_lesson"] = "remove_lesson"
    id: Text


class RemoveCheck(Exact):
    command: Literal["remove_check"] = "remove_check"
    place: Text


class Gain(Exact):
    """Sets the capture level of the room's card."""

    command: Literal["gain"] = "gain"
    percent: int = Field(ge=1, le=100)


LocalOnly = Listen | Keep | Discard | RemoveLesson | RemoveCheck | Gain | DeleteClip
