"""The home's state as messages. They are copies, so any thread may keep them."""

from floorwatch import __version__
from floorwatch.home.clock import Moment, utc
from floorwatch.home.home import Home
from floorwatch.home.messages import Health, Info, State
from floorwatch.notices import Finding


def state(home: Home, room: str) -> State:
    alarms, count = home.alarms.listed(room)
    return State(
        node=home.rules.node,
        room=room,
        status="alarm" if alarms else "clear",
        fall=any(not alarm.test for alarm in alarms),
        alarms=alarms,
        window=home.rooms[room].windows.current,
        open_count=count,
        closed=home.alarms.latest_closed(room),
        sensitivity=home.rooms[room].report.calibration.sensitivity,
    )


def health(home: Home, name: str, now: Moment, instance: str, box_notices: list[Finding]) -> Health:
    room, moved = home.rooms[name], home.inactivity.kept.last_movement.get(name)
    return Health(
        node=home.rules.node,
        room=name,
        time=now.time,
        instance=instance,
        ok=not room.problems,
        problems=room.problems,
        notices=room.report.notices + box_notices,
        noise_db=room.report.noise_db,
        last_movement=utc(moved) if moved else None,
    )


def readiness(home: Home, name: str) -> tuple[bool, list[str]]:
    """Whether the room is protected and commissioned, and sentences that say what is and is not covered."""
    room, reasons = home.rooms[name], home.protection.of_room(name)
    commissioned, sentences = room.commissioning.verdict(room.report.calibration)
    unprotected = [f"Not protected now: {reason.message}." for reason in reasons]
    return room.configured and commissioned and not reasons, unprotected + sentences


def ready(home: Home) -> bool:
    return all(readiness(home, name)[0] for name in home.rules.rooms)


def info(home: Home) -> Info:
    return Info(
        node=home.rules.node,
        version=__version__,
        model=home.rules.model,
        rooms=list(home.rooms),
        protected=home.protection.protected,
        reasons=home.protection.reasons,
        ready=ready(home),
        seq=home.journal.seq,
    )
