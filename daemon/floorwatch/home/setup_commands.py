"""The commands that set a room up. They come only from the page and the command line."""

from typing import Literal

from pydantic import Field

from floorwatch.home.commands import DeleteClip, Exact, Text


class Listen(Exact):
    """Opens a window for a live enrolment or a check."""

    command: Literal["listen"] = "listen"
    kind: Literal["enroll_fall", "enroll_normal", "check"]
    seconds: float = Field(60, ge=1, le=3600)
    place: Text = ""  # of a check


LocalOnly = Listen | DeleteClip
