"""A command on its way to the home: reading it from JSON, and where it came from."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from floorwatch.home.commands import Command, Refusal, Remote, Text, one_line
from floorwatch.home.setup_commands import LocalOnly

MAX_COMMAND_BYTES = 4096
OVER_MQTT: TypeAdapter[Any] = TypeAdapter(Annotated[Remote, Field(discriminator="command")])
LOCAL: TypeAdapter[Any] = TypeAdapter(Annotated[Remote | LocalOnly, Field(discriminator="command")])


class Unreadable(Command):
    """Stands for a payload that is no command, so that it gets its refusal like any other."""

    why: str


@dataclass(frozen=True, eq=False)
class Order:
    """One command, sent to one room. Two orders are never equal, so each can be given its own answer."""

    room: str
    command: Command
    via: str  # "MQTT", "page", "command line" or "phone"
    late: bool = False  # it was sent while the box could not be reached

    @property
    def by(self) -> str:
        return self.command.by or self.via


class _Envelope(BaseModel):
    command: Text = ""
    by: Text | None = None
    request: Text | None = None


def parse(payload: bytes, allowed: TypeAdapter[Any]) -> Command:
    """Never raises: what cannot be read becomes `Unreadable`."""
    if len(payload) > MAX_COMMAND_BYTES:
        return Unreadable(command="", why=f"a command may have at most {MAX_COMMAND_BYTES} bytes")
    try:
        command: Command = allowed.validate_json(payload)
    except ValidationError as error:
        first = error.errors()[0]
        return unreadable(payload, one_line(" ".join([*map(str, first["loc"][1:]), first["msg"]]))[:200])
    return command


def unreadable(payload: bytes, why: str) -> Unreadable:
    """Keeps as much of the payload as lets its sender recognise the refusal."""
    try:
        envelope = _Envelope.model_validate_json(payload[:MAX_COMMAND_BYTES])
    except ValidationError:
        envelope = _Envelope()
    return Unreadable(**dict(envelope), why=why)


def check_obeyable(order: Order) -> None:
    """Raises Refusal for an order that could not be read, or that has come too late to mean what it meant."""
    if isinstance(order.command, Unreadable):
        raise Refusal(order.command.why)
    if order.late and not order.command.obeyed_late:
        raise Refusal(f"`{order.command.command}` came late, as the box could not be reached; send it again if needed")
