"""Notices a wall clock that jumps, as it does on a box with no battery clock."""

from floorwatch.home.clock import Moment
from floorwatch.notices import Notices
from floorwatch.outputs.hub import Output, now

JUMP_S = 60.0


class ClockWatch(Output):
    def __init__(self, notices: Notices) -> None:
        self._notices, self._before = notices, now()

    def tick(self, now: Moment) -> None:
        before, self._before = self._before, now
        if abs(jump_s := (now.wall - before.wall) - (now.at - before.at)) > JUMP_S:
            words = f"the clock jumped by {jump_s / 3600:+.2f} hours; times from before then may be wrong"
            self._notices.report("clock_jumped", words, 3600)
