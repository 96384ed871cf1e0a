"""What people may do with an alarm. Each function returns the words for them, or raises Refusal."""

from floorwatch.home import commands
from floorwatch.home.alarms import TAKE_BACK_S, Alarms, Entry
from floorwatch.home.commands import Refusal
from floorwatch.home.messages import Outcome
from floorwatch.home.orders import Order

CLOSED_AS: dict[Outcome, str] = {
    "resolved": "resolved",
    "false_alarm": "closed as a false alarm",
    "cancelled": "cancelled",
    "lapsed": "closed",
}


def named(alarms: Alarms, order: Order, start_of_id: str) -> Entry | None:
    entry = alarms.find(start_of_id)
    return entry if entry and entry.alarm.room == order.room else None


def take(alarms: Alarms, order: Order, command: commands.Take) -> str:
    entry = _open(alarms, order, command.id)
    if not command.by:
        raise Refusal("say who is on their way, in `by`")
    if alarms.is_taken(entry) and entry.alarm.taken_by != command.by:
        raise Refusal(f"{entry.alarm.taken_by} is already on the way")
    for each in alarms.of_incident(entry.alarm.incident):
        alarms.take(each, command.by, command.note)
    return f"{command.by} is on the way. The alarm stays open, and calls again in ten minutes unless it is closed."


def ack(alarms: Alarms, order: Order, command: commands.Ack) -> str:
    entry = _open(alarms, order, command.id)
    (alarms.close_incident if command.all_rooms else alarms.close)(entry, "resolved", order.by, command.note)
    return f"Acknowledged {entry.alarm.id}."


def ack_all(alarms: Alarms, order: Order, command: commands.AckAll) -> str:
    """Alarms after the named one stay open, because the sender cannot have seen them."""
    if not (last := alarms.find(command.id)):
        raise Refusal(f"no open alarm has the id '{command.id}'")
    entries = [entry for entry in alarms.open.values() if entry.number <= last.number]
    for entry in entries:
        alarms.close(entry, "resolved", order.by, command.note)
    return f"Acknowledged {len(entries)} alarm{'s' * (len(entries) != 1)}; {len(alarms.open)} still open."


def reopen(alarms: Alarms, order: Order, command: commands.Reopen, now: float) -> str:
    entry = named(alarms, order, command.id)
    if entry and not entry.closed:
        return "That alarm is open."
    if not (entry and _can_take_back(entry, now)):
        raise Refusal(f"no alarm that a person closed in {order.room} in the last hour has the id '{command.id}'")
    return _reopen(alarms, entry, order.by)


def add_note(alarms: Alarms, order: Order, command: commands.AddNote) -> str:
    if not (entry := named(alarms, order, command.id)):
        raise Refusal(f"no recent alarm in {order.room} has the id '{command.id}'")
    if not command.note:
        raise Refusal("the note is empty")
    alarms.add_note(entry, order.by, command.note)
    return "The note is kept."


def label(alarms: Alarms, entry: Entry, order: Order, command: commands.Label, now: float) -> str:
    """What a label does to the alarm itself. The words are empty if it does nothing."""
    alarm, closed, had_label = entry.alarm, entry.closed, entry.labelled
    entry.labelled = command.label != "undo"
    if command.label == "false":
        if closed:
            return ""
        (alarms.close_incident if command.all_rooms else alarms.close)(entry, "false_alarm", order.by, command.note)
        return "Closed as a false alarm."
    if command.label == "real" and alarm.test:
        if alarm.cause != "fall" or now - entry.impact_at > TAKE_BACK_S:
            return ""
        alarms.make_real(entry, order.by)
        return "It is a real alarm now."
    if closed and _can_take_back(entry, now):
        # To confirm a fall that has been dealt with, or to take that label back, must wake nobody.
        dismissed = closed.outcome in ("false_alarm", "cancelled")
        if dismissed or (command.label == "undo" and not had_label):
            return _reopen(alarms, entry, order.by)
    return ""


def cancel(alarms: Alarms, order: Order, command: commands.Cancel, now: float) -> str:
    """From any room's button, since the resident may have walked there."""
    waiting = [entry for entry in alarms.open.values() if entry.waits_until is not None and now < entry.waits_until]
    if command.id:
        incident = (only := alarms.find(command.id)) and only.alarm.incident
        waiting = [entry for entry in waiting if entry.alarm.incident == incident]
    if not waiting:
        called = any(not entry.alarm.test for entry in alarms.open.values())
        raise Refusal("it is too late to cancel: help has been called" if called else "no alarm is waiting")
    for entry in waiting:
        alarms.close_incident(entry, "cancelled", order.by)
    return "Cancelled. Nobody will be called."


def inherit(alarms: Alarms, entry: Entry) -> None:
    """A suspect is raised long after another room's alarm for the same fall. An answer to that one covers it too."""
    others = [each for each in alarms.of_incident(entry.alarm.incident) if each is not entry]
    closings = [each.closed for each in alarms.of_incident(entry.alarm.incident, closed=True) if each.closed_for_all]
    if closings and (closed := closings[0]):
        alarms.close(entry, closed.outcome, closed.by)
    elif taker := next((each.alarm.taken_by for each in others if alarms.is_taken(each)), None):
        alarms.take(entry, taker)


def _open(alarms: Alarms, order: Order, start_of_id: str) -> Entry:
    if not (entry := named(alarms, order, start_of_id)):
        raise Refusal(f"no open alarm in {order.room} has the id '{start_of_id}'")
    if closed := entry.closed:
        raise Refusal(f"that alarm was already {CLOSED_AS[closed.outcome]} by {closed.by}")
    return entry


def _can_take_back(entry: Entry, now: float) -> bool:
    return bool(entry.closed and entry.closed.outcome != "lapsed" and now - entry.closed_at <= TAKE_BACK_S)


def _reopen(alarms: Alarms, entry: Entry, by: str) -> str:
    """With the other rooms' alarms that the same answer closed."""
    closed = entry.closed
    for each in alarms.of_incident(entry.alarm.incident, closed=True):
        if closed and each.closed and (each.closed.time, each.closed.by) == (closed.time, closed.by):
            alarms.reopen(each, by)
    return "The alarm is open again."
