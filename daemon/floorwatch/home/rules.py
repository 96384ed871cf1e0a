"""What the home needs to know of the config and of the box."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContactRule:
    name: str
    after_s: float = 0


@dataclass(frozen=True)
class Rules:
    node: str
    rooms: tuple[str, ...]
    model: str = ""
    remind_s: float = 60
    inactivity_hours: float = 12
    cancel_s: float = 0
    broker: bool = False  # one is configured
    contacts: tuple[ContactRule, ...] = ()
    boot: str = ""  # changes when the machine starts
