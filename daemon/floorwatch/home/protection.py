"""Whether a fall now would wake someone. It is judged here once, for every output."""

from collections.abc import Iterable, Iterator

from floorwatch.home.events import Protected, Unprotected
from floorwatch.home.journal import Journal
from floorwatch.home.messages import Reason, ReasonCode
from floorwatch.home.room import Room

WINDOW_WORDS = {"pause": "is paused", "check": "is being checked"}


class Protection:
    """A flat is protected while every room hears, none is paused, and a contact or the broker can be reached."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.reasons: list[Reason] = []
        self._told: dict[str, list[ReasonCode]] = {}  # by room

    @property
    def protected(self) -> bool:
        return not self.reasons

    @property
    def in_order(self) -> bool:
        """Protected but for pauses, which people asked for."""
        return all(reason.code == "paused" for reason in self.reasons)

    def of_room(self, room: str) -> list[Reason]:
        return [reason for reason in self.reasons if reason.room in (None, room)]

    def judge(self, rooms: Iterable[Room], ways: dict[str, bool]) -> None:
        """`ways` says, for the broker and each contact, whether it can be reached."""
        rooms = [room for room in rooms if room.configured]
        since = {(reason.code, reason.room): reason.since for reason in self.reasons}
        self.reasons = [
            Reason(code=code, room=room, message=words, since=since.get((code, room)) or self._journal.now.time)
            for code, room, words in _reasons(rooms, ways)
        ]
        for room in rooms:
            reasons = self.of_room(room.name)
            if (codes := [reason.code for reason in reasons]) != self._told.get(room.name):
                self._told[room.name] = codes
                self._journal.add(
                    Unprotected(room=room.name, reason=codes[0], reasons=reasons)
                    if codes
                    else Protected(room=room.name)
                )


def _reasons(rooms: list[Room], ways: dict[str, bool]) -> Iterator[tuple[ReasonCode, str | None, str]]:
    for room in rooms:
        if not room.hearing:
            yield "deaf", room.name, f"{room.name} cannot hear: {room.report.problems[0].message}"
        if room.report.calibration_lost:
            yield "uncalibrated", room.name, f"{room.name} has lost what it was taught, and may miss falls"
        if window := room.windows.current:
            words = WINDOW_WORDS.get(window.kind, "is being taught")
            yield "paused", room.name, f"{room.name} {words}, so its falls go out as tests"
    if not ways:
        yield "nobody_to_wake", None, "there is nobody to wake: no contact and no broker is set up"
    elif not any(ways.values()):
        yield "unreachable", None, f"an alarm would reach nobody: {' and '.join(ways)} cannot be reached"
