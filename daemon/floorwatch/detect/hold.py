"""One fall, bounces and all, is one alarm."""

import math

from floorwatch.detect.gate import Event

ONE_FALL_S = 2.5  # knees, trunk, head and bounces all land within this
APART_S, LOUDER_DB = 1.0, 10.0


class Hold:
    def __init__(self) -> None:
        self._alarm_s = self._alarm_db = -math.inf

    def covers(self, event: Event) -> bool:
        """Whether it belongs to the last alarm. What comes well after it and is far louder is no bounce: that alarm
        was something else, and must not hide the fall."""
        since_s = event.offset_s - self._alarm_s
        return since_s < ONE_FALL_S and not (since_s > APART_S and event.level_db >= self._alarm_db + LOUDER_DB)

    def admits(self, event: Event) -> bool:
        """For an event that is like a fall: whether it raises an alarm."""
        if self.covers(event):
            self._alarm_db = max(self._alarm_db, event.level_db)
            return False
        self._alarm_s, self._alarm_db = event.offset_s, event.level_db
        return True
