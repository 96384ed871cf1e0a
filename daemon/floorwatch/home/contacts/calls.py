"""What passes between the home and a contact's channel."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from floorwatch.home.events import Change

Urgency = Literal["siren", "normal", "quiet", "silent"]  # wakes a sleeper; sounds; only shows; does not even show
Purpose = Literal["alarm", "update", "test", "notice"]
Button = Literal["take", "resolve", "false_alarm", "silence", "got_it"]


@dataclass(frozen=True, eq=False)
class Call:
    """One message for one contact."""

    contact: str
    purpose: Purpose
    urgency: Urgency
    title: str
    text: str
    change: "Change"  # the public event that it tells of
    thread: str = ""  # shared by the messages about one matter, so that a `Hush` can name them
    buttons: dict[Button, str] = field(default_factory=dict)  # each with its one-use code
    repeat: bool = False


@dataclass(frozen=True, eq=False)
class Hush:
    """Stops a phone that rings by itself. With `for_good`, it also withdraws the message that closes the alarm."""

    contact: str
    thread: str
    for_good: bool


@dataclass(frozen=True, eq=False)
class Probe:
    """Finds out whether the contact's service can be reached, and sends nothing to the phone."""

    contact: str


Request = Call | Hush | Probe


@dataclass(frozen=True)
class Result:
    """Each request gets one."""

    trouble: str = ""  # empty if it went through. It never holds a secret
    refused: bool = False  # the service understood, and said no, so to ask again soon is useless
    wait_s: float = 0  # for which the service wants no request at all
    receipt: str = ""  # with which to ask whether the call's one button was pressed
