"""Whether a sensor can still hear. Pure: the caller brings the monotonic time `now`."""

import math
from collections import deque

import numpy as np
from pydantic import BaseModel

from floorwatch.arrays import Floats
from floorwatch.detect.gate import Meter
from floorwatch.notices import Finding

PATIENCE_S = 5.0
DEAD_DB = -96.0  # a 16-bit card's last bit, flickering
UNPLUGGED_DB = 15.0  # below the quietest that the room has been on any day
TOO_QUIET_DB, TOO_LOUD_DB = -85.0, -35.0  # of the floor: the card's own noise, and too little room for a fall
FULL_SCALE = 0.98
HUM_PATIENCE_S = 30.0
HUM_OVER_DB = 6.0  # over all the rest, for a sound to count as nothing but hum
HUM_LOST_DB = 8.0  # under the room's quietest: with hum where the room was, a smaller loss than UNPLUGGED_DB tells
HUM_LEAK_DB = 55.0  # what is this far under a hum may be only what was left of it
NO_ROOM_DB = -80.0  # under a hum, a floor below this is only the card's own noise
DROWNED_S = 600.0
CEILING_DB, UNDER_CEILING_DB = -22.0, 8.0  # a level this high, and this near the highest of late, leaves a fall no room
CEILING_SINKS_DB = 0.02  # each second
DAY_S = 86400.0
RUG_DB = 10.0
WAITING = Finding(code="no_frames", message="waiting for the sensor")
STEPS_A_DAY, USUAL_DAYS, LOW_DAYS = 20, 3, 2


def gain_advice(meter: Meter | None, *, clipped: bool) -> tuple[bool, str]:
    if meter is None or meter.level_db < DEAD_DB:
        return False, "No signal. Check the cable, and that the input is not muted."
    if clipped:
        return False, "Overloaded. If that was not a fall or a drop, lower the gain."
    if meter.floor_db > TOO_LOUD_DB:
        return False, "Very loud background. If the room is quiet, lower the gain, and turn off any automatic gain."
    if meter.floor_db < TOO_QUIET_DB:
        return False, "Very faint. Raise the gain until footsteps pass the mark."
    return True, "The gain is good if footsteps pass the mark."


class Habits(BaseModel):
    """What is usual for this sensor in this place. Kept across restarts."""

    listened_s: float = 0  # today; a day is 24 hours of listening
    quietest_today_db: float | None = None
    quietest_db: float | None = None
    steps_today_db: list[float] = []
    usual_steps_db: list[float] = []  # a median for each day
    low_days: int = 0

    def add_step(self, level_db: float) -> None:
        self.steps_today_db = [*self.steps_today_db[-199:], round(level_db, 1)]

    def forget_steps(self) -> None:
        """For a sensor that has been set up anew. Its quietest level stays, or an unplugged one would go unnoticed."""
        self.steps_today_db, self.usual_steps_db, self.low_days = [], [], 0

    def listen(self, seconds: float, floor_db: float) -> None:
        self.listened_s += seconds
        self.quietest_today_db = min(floor_db, self.quietest_today_db or 0)
        if self.listened_s < DAY_S:
            return
        self.quietest_db = min(self.quietest_today_db, self.quietest_db or 0)
        if len(self.steps_today_db) >= STEPS_A_DAY:
            today = float(np.median(self.steps_today_db))
            if len(self.usual_steps_db) >= USUAL_DAYS and today <= np.median(self.usual_steps_db) - RUG_DB:
                self.low_days += 1  # such a day must not become the new normal
            else:
                self.usual_steps_db, self.low_days = [*self.usual_steps_db[-27:], today], 0
        self.listened_s, self.quietest_today_db, self.steps_today_db = 0, None, []


class Headroom:
    """Whether a fall could still be louder than the rest. Automatic gain makes every sound equally loud, and that
    cannot be undone. A loud noise beside the sensor is as bad."""

    def __init__(self) -> None:
        self.drowned = False
        self._ceiling_db, self._at_ceiling_s = -math.inf, 0.0

    def add(self, level_db: float, seconds: float) -> None:
        self._ceiling_db = max(level_db, self._ceiling_db - CEILING_SINKS_DB * seconds)
        at_ceiling = level_db >= max(CEILING_DB, self._ceiling_db - UNDER_CEILING_DB)
        # Time under the ceiling counts double, so the count grows only while two thirds of the sound are at it.
        self._at_ceiling_s = min(DROWNED_S, max(0, self._at_ceiling_s + (seconds if at_ceiling else -2 * seconds)))
        self.drowned = self._at_ceiling_s > 0 if self.drowned else self._at_ceiling_s == DROWNED_S


class SensorHealth:
    """Takes one channel's blocks and levels, and names its problems and notices."""

    def __init__(self) -> None:
        self.habits = Habits()
        self._card: Finding | None = WAITING
        self._quiet_since = self._hum_since = self._clipping_since = math.inf
        self._clipped_at = -math.inf
        self._losses: deque[float] = deque(maxlen=3)
        self._dropouts: deque[float] = deque(maxlen=3)
        self._span_began: float | None = None
        self._span_heard_s = 0.0
        self._starved = False
        self._floor_db = DEAD_DB
        self._headroom = Headroom()

    @property
    def answered(self) -> bool:
        """Whether the card has sent sound, or a reason for sending none."""
        return self._card is not WAITING

    def card_lost(self, code: str, words: str) -> None:
        if self._card is None and self._span_began is not None:
            self._dropouts.append(self._span_began)
        self._card = Finding(code=code, message=words)
        self._quiet_since = self._hum_since = self._clipping_since = math.inf
        self._span_began, self._starved = None, False

    def block(self, block: Floats, seconds: float, now: float, *, after_loss: bool) -> None:
        self._card = None
        if max(block.max(), -block.min()) >= FULL_SCALE and np.mean(np.abs(block) >= FULL_SCALE) >= 0.01:
            if now - self._clipped_at > 1:
                self._clipping_since = now
            self._clipped_at = now
        if after_loss:
            self._losses.append(now)
        # Some drivers drop sound without a word, so count it against the clock as well.
        self._span_heard_s += seconds
        if self._span_began is None or now - self._span_began >= PATIENCE_S - 1:
            self._starved = self._span_began is not None and self._span_heard_s < 0.8 * (now - self._span_began)
            if self._starved:
                self._losses.append(now)
            self._span_began, self._span_heard_s = now, 0

    def level(self, meter: Meter, seconds: float, now: float) -> None:
        """The meter's reading of the last `seconds`."""
        self._headroom.add(meter.level_db, seconds)
        quietest_db = self.habits.quietest_db
        quiet = meter.level_db < max(DEAD_DB, quietest_db - UNPLUGGED_DB if quietest_db else DEAD_DB)
        self._quiet_since = min(self._quiet_since, now) if quiet else math.inf
        self._hum_since = min(self._hum_since, now) if self._is_only_hum(meter) else math.inf
        self._floor_db = meter.floor_db if meter.floor_db > DEAD_DB else meter.level_db
        if not quiet and self._hum_since == math.inf:
            self.habits.listen(seconds, self._floor_db)

    def heard_movement(self, now: float) -> None:
        """A sensor that hears a person is not unplugged after all: the room or the gain is quieter than it was."""
        if now - min(self._quiet_since, self._hum_since) >= PATIENCE_S:
            self.habits.quietest_db = self.habits.quietest_today_db = self._floor_db
        self._hum_since = math.inf

    def _is_only_hum(self, meter: Meter) -> bool:
        """Judged by the floor, so that the clicks of a loose cable do not pass for a living room."""
        if meter.hum_db < meter.floor_db + HUM_OVER_DB:
            return False
        quietest_db = min(self.habits.quietest_db or 0, self.habits.quietest_today_db or 0)
        lost_db = quietest_db - HUM_LOST_DB if quietest_db else -math.inf
        return meter.floor_db < max(NO_ROOM_DB, lost_db, meter.hum_db - HUM_LEAK_DB)

    def clipped_lately(self, now: float) -> bool:
        return now - self._clipped_at < 2

    def problems(self, now: float) -> list[Finding]:
        if self._card:
            return [self._card]
        found = {}
        if now - self._quiet_since >= PATIENCE_S:
            found["dead_sensor"] = "the sensor gives no signal; check its cable, and that the gain was not lowered"
        elif now - self._hum_since >= HUM_PATIENCE_S:
            found["dead_sensor"] = "the sensor gives nothing but mains hum; its cable may be cut or loose"
        if self.clipped_lately(now) and self._clipped_at - self._clipping_since >= PATIENCE_S:
            found["clipping"] = "the input is overloaded all the time; lower the gain, or check the cable"
        elif self._headroom.drowned:
            found["drowned"] = "all sound is equally loud; turn off the automatic gain, or the noise beside the sensor"
        if self._starved or (len(self._losses) == 3 and now - self._losses[0] < 60):
            found["lost_audio"] = "sound keeps being lost; the box is overloaded, or the card, hub or network is faulty"
        return [Finding(code=code, message=words) for code, words in found.items()]

    def notices(self, now: float) -> list[Finding]:
        found = {}
        if self._losses and now - self._losses[-1] < 600:
            found["lost_audio"] = "some sound was lost in the last ten minutes"
        if len(self._dropouts) == 3 and now - self._dropouts[0] < 3600:
            found["card_unstable"] = "the sensor keeps dropping out; check its plug, hub, network and power supply"
        if self.habits.low_days >= LOW_DAYS:
            found["footsteps_faint"] = (
                "footsteps have been much fainter for days; is the sensor still on the bare floor?"
            )
        return [Finding(code=code, message=words) for code, words in found.items()]
