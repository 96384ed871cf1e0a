"""Long inactivity in the whole flat: the only sign of a slow slide to the floor."""

from pydantic import BaseModel

from floorwatch.alarms.messages import Activity, utc


class Flat(BaseModel):
    """Kept across restarts. Quiet is counted while listening, so neither a power cut nor a wrong clock adds to it."""

    quiet_s: float = 0
    away: bool = False
    last_movement: dict[str, float] = {}  # by room, in seconds since the epoch

    def moved(self, room: str, at: float) -> None:
        self.quiet_s = 0
        self.last_movement[room] = at

    def set_away(self, away: bool) -> None:
        self.away, self.quiet_s = away, 0

    def message(self, node: str, inactivity_hours: float) -> Activity:
        inactive = not self.away and 0 < inactivity_hours * 3600 <= self.quiet_s
        # To the minute, so that a walk is one message and not twenty.
        last = utc(max(self.last_movement.values()) // 60 * 60) if self.last_movement else None
        return Activity(node=node, inactive=inactive, away=self.away, last_movement=last)
