"""The time, as the home is told it. Timers use the monotonic clock, because a box's wall clock can jump by weeks."""

from dataclasses import dataclass
from datetime import UTC, datetime


def utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(round(timestamp, 3), UTC)


@dataclass(frozen=True, slots=True)
class Moment:
    """Both clocks, read together. Everywhere, a name that ends in `at` is monotonic, and a `time` is the wall's."""

    at: float
    wall: float  # seconds since the epoch

    @property
    def time(self) -> datetime:
        return utc(self.wall)

    def time_of(self, at: float) -> datetime:
        return utc(self.wall - (self.at - at))

    def at_of(self, time: datetime) -> float:
        """For a time from before a restart. One that a wrong clock puts in the future counts as now."""
        return self.at - max(0.0, self.wall - time.timestamp())
