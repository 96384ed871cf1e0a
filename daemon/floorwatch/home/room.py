"""What the home knows of one room: whether it hears, what it has heard lately, and its windows."""

import math
from dataclasses import dataclass, field

from floorwatch.detect.hold import ONE_FALL_S
from floorwatch.detect.verdict import Verdict
from floorwatch.home.alarms import Entry
from floorwatch.home.commissioning import Calibration, Commissioning
from floorwatch.home.journal import Journal
from floorwatch.home.messages import After
from floorwatch.home.windows import Windows
from floorwatch.notices import Finding

STILL_AFTER_S = 10.0
STARTING_S = 15.0  # a card needs a moment after a start, which does not make the room deaf
RANK: dict[After | None, int] = {None: 0, "still": 1, "sound": 2, "footsteps": 3}


@dataclass(frozen=True)
class SensorReport:
    """A room's listener on itself. The room hears if there are no `problems`."""

    problems: list[Finding] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)
    noise_db: float | None = None  # None while no sound arrives
    calibration: Calibration = field(default_factory=Calibration)
    calibration_lost: Finding | None = None  # it hears, but decides without its lessons


STARTING = SensorReport([Finding(code="no_frames", message="waiting for the sensor")])
NOT_CONFIGURED = SensorReport([Finding(code="not_configured", message="this room has left the config")])


class Room:
    def __init__(self, name: str, journal: Journal, *, configured: bool = True) -> None:
        self.name, self.configured = name, configured
        self.report = STARTING if configured else NOT_CONFIGURED
        self.windows = Windows(name, journal)
        self.commissioning = Commissioning()
        self._sound_at = self._walk_began_at = self._deaf_at = -math.inf
        self._starting_until = journal.now.at + STARTING_S

    @property
    def hearing(self) -> bool:
        return not self.report.problems

    @property
    def problems(self) -> list[Finding]:
        lost = self.report.calibration_lost
        return [*self.report.problems, lost] if lost else self.report.problems

    def hear(self, verdict: Verdict, impact_at: float) -> None:
        self._sound_at = impact_at
        if verdict.walk_began_s is not None:
            self._walk_began_at = impact_at - (verdict.event.offset_s - verdict.walk_began_s)

    def was_off(self, until: float) -> None:
        self._deaf_at = until

    def tick(self, now: float, elapsed_s: float) -> None:
        self.windows.tick()
        if self.hearing:
            self.commissioning.listened_s += elapsed_s
            self._starting_until = -math.inf
        elif now > self._starting_until:
            self._deaf_at = now

    def after(self, entry: Entry, now: float) -> After | None:
        """The most that has been heard since an alarm's impact. No answer means that the person is fine."""
        settled_at, before = entry.impact_at + ONE_FALL_S, entry.alarm.after
        if self._walk_began_at > settled_at:
            return "footsteps"
        if RANK[before] > RANK["still"]:
            return before
        if self._sound_at > settled_at:
            return "sound"
        # Only a room that has heard all along can be still.
        if self._deaf_at >= entry.impact_at:
            return None
        return "still" if not entry.restored and now - entry.impact_at >= STILL_AFTER_S else before
