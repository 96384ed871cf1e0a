"""What, besides an alarm, is worth a contact's attention, and in which words."""

from collections.abc import Iterable, Iterator

from floorwatch.home.contacts.line import Line
from floorwatch.home.contacts.notifying import Condition, Notifying
from floorwatch.home.contacts.wording import clock
from floorwatch.home.events import Change, Closed, Raised, Refused, Started
from floorwatch.home.messages import Reason

DEAF_S = 30.0  # longer than a restart, or a card that is plugged in again
FAILING_S = 120.0
LONG_GAP_S = 900.0  # the last sign of life on the disk may be ten minutes old


def lasting(
    reasons: Iterable[Reason], lines: Iterable[Line], *, inactive_hours: float | None, broker_down: bool
) -> Iterator[Condition]:
    for reason in reasons:
        if reason.room and reason.code in ("deaf", "uncalibrated"):
            words = f"A fall in {reason.room} could go unheard. {reason.message}."
            yield Condition(reason.code, reason.room, words, f"{reason.room} is listening as it should again.", DEAF_S)
    for line in lines:
        if line.trouble:
            words = f"An alarm would not reach {line.name}: {line.trouble}."
            yield Condition("contact_failing", line.name, words, f"{line.name} can be reached again.", FAILING_S)
    if broker_down:
        words = "An alarm would not reach the MQTT broker, or anything that listens to it."
        yield Condition("broker_failing", "", words, "The MQTT broker can be reached again.", FAILING_S)
    if inactive_hours is not None:  # someone may be lying on the floor, so this one wakes people
        words = f"Nobody has been heard moving for {inactive_hours:.3g} hours. Please check on them."
        yield Condition("inactive", "", words, "Movement has been heard, or the home is set to away.", urgency="siren")


def fall_in_pause(change: Raised) -> Condition:
    alarm = change.alarm
    words = (
        f"What sounded like a fall was heard in {alarm.room} at {clock(alarm.time, change.time)}, while the room was"
        " paused. Nobody has been called. Further ones in this pause will not be told."
    )
    return Condition("fall_in_pause", alarm.room, words, f"The pause in {alarm.room} is over.")


def tell_of(change: Change, notifying: Notifying) -> None:
    """The changes that are told once."""
    match change:
        case Closed(outcome="cancelled", alarm=alarm):
            words = f"A fall was heard in {alarm.room} at {clock(alarm.time, change.time)}. It was cancelled in time"
            notifying.tell_once("cancelled", f"{words} ({change.by}), so nobody was called.", "quiet", room=alarm.room)
        case Refused(command="help", late=True):
            words = f"Help was asked for in {change.room} while the box could not be reached. Please check on them."
            notifying.tell_once("late_help", words, "siren", room=change.room)
        case Started(off_since=since) if since:
            if (change.rebooted and not change.clean) or (change.time - since).total_seconds() > LONG_GAP_S:
                why = "" if change.clean else ", perhaps in a power cut"
                words = f"The box was off from about {clock(since, change.time)}{why}, and is running again."
                notifying.tell_once("gap", f"{words} A fall in that time was not heard.")
