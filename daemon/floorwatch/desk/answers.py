"""A carer's answer, as the commands that carry it to a box."""

from typing import Any, Literal

from pydantic import BaseModel

from floorwatch.desk.flat import Flat
from floorwatch.desk.views import incident_of
from floorwatch.home.commands import Refusal, Text

MAX_COMMANDS = 20

Commands = list[tuple[str, dict[str, Any]]]  # each with its room; the first is the one that the carer waits for


class Answer(BaseModel):
    """All that a desk can do. It cannot pause a room, or otherwise lower a flat's protection."""

    node: str
    room: str
    id: str
    command: Literal["take", "ack", "ack_all", "label", "reopen", "note"]
    label: Literal["false", "real", "undo"] | None = None
    note: Text = ""


def commands_for(flat: Flat, answer: Answer) -> Commands:
    """Raises Refusal."""
    room = flat.rooms.get(answer.room)
    alarm = next((alarm for alarm in room.alarms() if alarm.id == answer.id), None) if room else None
    closing = next((each for each in room.state.closed if each.id == answer.id), None) if room and room.state else None
    if not (alarm or closing):
        raise Refusal("That alarm is no longer open.")
    if flat.old_release and answer.command not in ("ack", "label"):
        raise Refusal("This box has an older floorwatch, which can only close an alarm. Ask for it to be upgraded.")
    command = answer.model_dump(include={"command", "id", "label", "note"}, exclude_none=True)
    others: dict[str, tuple[str, str]] = {}  # the room and id of each further alarm that needs a command of its own
    if answer.command in ("ack", "label"):
        command["all_rooms"] = True
        if alarm and flat.old_release and answer.label in (None, "false"):  # it knows no `all_rooms`
            others = {a.id: (name, a.id) for name, a in flat.alarms() if incident_of(a) == incident_of(alarm)}
    elif answer.command == "take" and alarm:  # whoever goes to a flat goes to its earlier alarms too
        others = {incident_of(a): (name, a.id) for name, a in reversed(flat.alarms()) if not a.test}
        others.pop(incident_of(alarm), None)
    elif answer.command == "reopen" and closing:  # all that one answer closed
        states = {name: each.state for name, each in flat.rooms.items() if each.state}
        closings = [(name, each) for name, state in states.items() for each in state.closed]
        others = {c.id: (name, c.id) for name, c in closings if (c.time, c.by) == (closing.time, closing.by)}
    further = [(name, command | {"id": other, "note": ""}) for name, other in others.values() if other != answer.id]
    return [(answer.room, command), *further][:MAX_COMMANDS]
