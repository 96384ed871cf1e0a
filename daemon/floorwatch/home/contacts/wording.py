"""What a contact reads about an alarm: a title and a text, for someone who has just woken."""

from collections.abc import Sequence
from datetime import datetime

from floorwatch.home.events import Closed, Taken
from floorwatch.home.messages import After, OpenAlarm, Outcome

AFTER: dict[After | None, str] = {
    None: "What followed is not known.",
    "still": "Nothing has been heard since.",
    "sound": "Some sound has been heard since.",
    "footsteps": "Footsteps have been heard since; they may be someone else's.",
}
OUTCOMES: dict[Outcome, str] = {
    "resolved": "Resolved",
    "false_alarm": "False alarm",
    "cancelled": "Cancelled",
    "lapsed": "Over",
}
JUST_NOW_S = 12.0


def clock(time: datetime, now: datetime) -> str:
    """By the box's time zone, which is named because the reader may be in another."""
    return f"{time.astimezone():%H:%M %Z}" if abs(now - time).days < 1 else f"{time.astimezone():%H:%M %Z on %d %B}"


def alarm(alarms: Sequence[OpenAlarm], now: datetime, others_open: int) -> tuple[str, str]:
    """For the alarms of one incident, oldest first."""
    first, rooms = alarms[0], " and ".join(alarm.room for alarm in alarms)
    age_s = (now - first.time).total_seconds()
    when = clock(first.time, now) + f", {age_s // 60:.0f} min ago" * (60 <= age_s < 86400)
    if first.cause == "help":
        title, what = f"HELP: {first.node}, {rooms}", f"The help button was pressed in {rooms} at {when}."
    elif any(alarm.sure for alarm in alarms):
        title, what = f"FALL: {first.node}, {rooms}", f"A fall was heard in {rooms} at {when}."
    else:
        title = f"POSSIBLE FALL: {first.node}, {rooms}"
        what = f"What may be a fall was heard in {rooms} at {when}, and no walk followed."
    after = max((alarm.after for alarm in alarms), key=list(AFTER).index)
    sentences = [
        f"{first.node}: {what}",
        "It is too soon to say what followed." if after is None and age_s < JUST_NOW_S else AFTER[after],
        f"{first.taken_by} was on the way, but the alarm is still open." if first.taken_by else "",
        "It was closed, and has been opened again." if first.reopened else "",
        f"Other alarms still open: {others_open}." if others_open else "",
    ]
    return title, " ".join(filter(None, sentences))


def test(alarm: OpenAlarm, by: str | None, *, loud: bool, can_answer: bool) -> tuple[str, str]:
    text = f"This is a test of the fall alarm in {alarm.node}, {alarm.room}{f', sent by {by}' if by else ''}."
    text += " A real alarm will sound like this." if loud else " A real alarm is louder."
    return f"Test, not a fall: {alarm.node}", text + " Please answer it." * can_answer


def news(change: Taken | Closed) -> tuple[str, str]:
    alarm, note = change.alarm, f" Note: {change.note}" if change.note else ""
    about = f"the alarm of {clock(alarm.time, change.time)} in {alarm.node}, {alarm.room}"
    if isinstance(change, Taken):
        text = f"{change.by} has taken {about}. It calls again in ten minutes unless it is closed."
        return f"{change.by} is on the way: {alarm.node}", text + note
    return f"{OUTCOMES[change.outcome]}: {alarm.node}", f"{change.by} has closed {about}.{note}"


def closing_offer(alarm: OpenAlarm, now: datetime) -> tuple[str, str]:
    return (
        f"Close the alarm in {alarm.node}?",
        f"Your phone is quiet for ten minutes, but the alarm of {clock(alarm.time, now)} in {alarm.room} is still open,"
        " and others may be called. Acknowledge this message ONLY once you know that all is well: it closes the alarm.",
    )
