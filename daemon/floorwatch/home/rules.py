"""What the home needs to know of the config and of the box."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ContactRule:
    """One contact, and what their channel can do."""

    name: str
    after_s: float = 0
    channel: str = "webhook"
    answers: Literal["buttons", "receipt", "none"] = "none"  # with `receipt`, it rings by itself and has one button
    repeat_s: float = 60
    daily: int | None = None  # messages that the service allows
    can_be_quiet: bool = True


@dataclass(frozen=True)
class Rules:
    node: str
    rooms: tuple[str, ...]
    model: str = ""
    remind_s: float = 60
    inactivity_hours: float = 12
    speaker: bool = False
    cancel_s: float = 0
    broker: bool = False  # one is configured
    contacts: tuple[ContactRule, ...] = ()
    boot: str = ""  # changes when the machine starts
