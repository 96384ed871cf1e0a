"""Long inactivity in the whole flat: the only sign of a slow slide to the floor."""

from datetime import datetime

from pydantic import AwareDatetime, BaseModel

from floorwatch.home.clock import utc
from floorwatch.home.events import AwayChanged, InactivityChanged, Unsaved
from floorwatch.home.journal import Journal
from floorwatch.home.messages import Activity

LEFT_AFTER_S = 600.0  # without a walk. Until then, a walk is the resident on their way out, and does not end `away`


class Quiet(BaseModel):
    """What is kept across restarts. Quiet is counted while listening, so no power cut or wrong clock adds to it."""

    quiet_s: float = 0
    away: bool = False
    away_changed: AwareDatetime | None = None
    without_walk_s: float = 0  # since `away` was set, or since the last walk
    last_movement: dict[str, float] = {}  # by room, in seconds since the epoch
    inactive: bool = False


class Inactivity:
    def __init__(self, journal: Journal, hours: float) -> None:
        self._journal, self._limit_s = journal, hours * 3600
        self.kept = Quiet()
        self._away_is_fresh = False  # set in this run, so that nothing which is restored may overwrite it

    def message(self) -> Activity:
        kept = self.kept
        # To the minute, so that a walk is one message and not twenty.
        last = utc(max(kept.last_movement.values()) // 60 * 60) if kept.last_movement else None
        return Activity(
            node=self._journal.node,
            inactive=kept.inactive,
            away=kept.away,
            last_movement=last,
            away_changed=kept.away_changed,
        )

    def listened(self, seconds: float) -> None:
        self.kept.quiet_s += seconds
        self.kept.without_walk_s += seconds
        self._judge()

    def moved(self, room: str, wall: float, *, walking: bool) -> None:
        kept = self.kept
        kept.quiet_s, kept.last_movement[room] = 0, wall
        if walking:
            if kept.away and kept.without_walk_s >= min(LEFT_AFTER_S, self._limit_s or LEFT_AFTER_S):
                self.set_away(False, None)
            kept.without_walk_s = 0
        self._judge()

    def set_away(self, away: bool, by: str | None) -> None:
        """Saying it again changes nothing, so an automation that repeats `away off` cannot hide inactivity."""
        kept, self._away_is_fresh = self.kept, True
        if away != kept.away:
            kept.away, kept.away_changed = away, self._journal.now.time
            kept.quiet_s = kept.without_walk_s = 0
            self._journal.add(AwayChanged(event="away" if away else "home", by=by))
            self._judge()

    def restore(self, stored: Quiet) -> None:
        """Keeps whatever this run has learned already."""
        kept = self.kept
        if not kept.last_movement and (kept.away == stored.away or not self._away_is_fresh):
            kept.quiet_s += stored.quiet_s
            kept.without_walk_s += stored.without_walk_s
            kept.inactive |= stored.inactive
        kept.last_movement = stored.last_movement | kept.last_movement
        self.restore_away(stored.away, stored.away_changed)
        self._judge()

    def restore_away(self, away: bool, changed: datetime | None) -> None:
        """From the disk or the broker, in either order: the later change wins."""
        kept = self.kept
        is_later = changed > kept.away_changed if changed and kept.away_changed else not kept.away_changed
        if is_later and not self._away_is_fresh:
            kept.away, kept.away_changed = away, changed
            self._journal.add(Unsaved())

    def _judge(self) -> None:
        kept = self.kept
        if (inactive := not kept.away and 0 < self._limit_s <= kept.quiet_s) != kept.inactive:
            kept.inactive = inactive
            self._journal.add(InactivityChanged(event="inactive" if inactive else "active"))
