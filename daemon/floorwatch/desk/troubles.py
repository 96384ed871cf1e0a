"""What is wrong with a flat, other than an alarm. A flat is shown as protected only on fresh word from its box."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from floorwatch.desk.flat import Flat

# In the order in which the page lists them.
Kind = Literal[
    "inactive",
    "offline",
    "deaf",
    "uncalibrated",
    "unprotected",
    "unreadable",
    "flooding",
    "duplicate",
    "paused",
    "clock",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
STILL_PROTECTED: set[Kind] = {"inactive", "clock"}
SILENT_S = 95.0  # boxes of every release send their health every 30 s, so this is three missed
MAX_OF_A_KIND = 4


class Trouble(NamedTuple):
    kind: Kind
    words: str
    since: float | None = None
    room: str | None = None
    until: float | None = None


def is_offline(flat: Flat, now: float) -> bool:
    """A daemon that hangs stays `online`, but its health stops."""
    return not flat.online or now - (flat.heard or flat.first_seen) > SILENT_S


def troubles(flat: Flat, now: float) -> list[Trouble]:
    """The worst first."""
    found = list(_of_flat(flat, now))
    return [each for kind in KINDS for each in [one for one in found if one.kind == kind][:MAX_OF_A_KIND]]


def _of_flat(flat: Flat, now: float) -> Iterator[Trouble]:
    if flat.activity and flat.activity.inactive:
        yield Trouble("inactive", "No movement has been heard.", flat.when(flat.activity.last_movement))
    if flat.flooding:
        yield Trouble("flooding", "The box sends far too much, so the desk looks at it only once a second.")
    if is_offline(flat, now):  # whatever else it said is out of date
        if flat.online:
            yield Trouble("offline", "The box is connected, but has stopped reporting.", flat.heard)
        elif flat.heard or flat.online is False:
            yield Trouble("offline", "The box has lost power or its connection, or was stopped.", flat.heard)
        else:
            yield Trouble("offline", "The broker knows nothing of this box.")
        return
    yield from _reasons(flat)
    yield from _doubts(flat)


def _reasons(flat: Flat) -> Iterator[Trouble]:
    """Rooms speak for themselves. `info`, which 0.1.0 lacks and an old ACL denies, adds since when, and the rest."""
    info = None if flat.old_release else flat.info
    reasons = info.reasons if info else []
    since = {(reason.code, reason.room): flat.when(reason.since) for reason in reasons}
    for name in flat.room_names():
        room = flat.rooms.get(name)
        problems = {each.code: each.message for each in room.health.problems} if room and room.health else {}
        if (lost := problems.pop("enrolment_damaged", None)) is not None:
            yield Trouble("uncalibrated", "It may miss falls.", since.get(("uncalibrated", name)), name)
        unexplained = room and room.health and not room.health.ok and lost is None
        if (problems or unexplained or ("deaf", name) in since) and "not_configured" not in problems:
            yield Trouble("deaf", next(iter(problems.values()), ""), since.get(("deaf", name)), name)
        if room and room.state and (window := room.state.window):
            words = f"By {window.by}." if window.by else ""
            yield Trouble("paused", words, since.get(("paused", name)), name, flat.when(window.until))
    for reason in reasons:
        if reason.code not in ("deaf", "uncalibrated", "paused"):
            yield Trouble("unprotected", reason.message, flat.when(reason.since), reason.room)
    if info and not (info.protected or reasons):
        yield Trouble("unprotected", "The box does not say why.")


def _doubts(flat: Flat) -> Iterator[Trouble]:
    rooms = [flat.rooms.get(name) for name in flat.room_names()]
    if flat.unreadable:
        yield Trouble("unreadable", f"The desk cannot read what the box sends ({min(flat.unreadable)}).")
    elif not (rooms and all(room and room.state and room.health for room in rooms)):
        yield Trouble("unreadable", "The box has not reported on all its rooms.")
    if any(each.code == "duplicate_node" for room in rooms if room and room.health for each in room.health.notices):
        yield Trouble("duplicate", "Two boxes use this name, so an alarm may come from another flat.")
    if flat.ahead_s:
        words = f"The box's clock is {abs(flat.ahead_s) / 60:,.0f} minutes {'fast' if flat.ahead_s > 0 else 'slow'}."
        yield Trouble("clock", f"{words} Times here are corrected.")
