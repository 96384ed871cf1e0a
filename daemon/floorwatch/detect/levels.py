"""How loud things usually are in one room. It is learned by listening, so it follows any change of gain or place."""

import math
from collections import deque

from floorwatch.detect.gate import Event
from floorwatch.detect.hold import ONE_FALL_S

BEFORE_S = 20.0
EVENTS, ENOUGH_EVENTS = 500, 20
STEPS, LATEST_STEPS, ENOUGH_STEPS = 300, 8, 3
FLOORS = 30
FAINT_DB = 10.0  # under the usual step
FAINT_STEPS_COUNT = 10  # as one: a pet that trots all night must not become the usual step


class RoomLevels:
    """Levels are of the low band, in dB of full scale."""

    def __init__(self) -> None:
        self._events_db: deque[float] = deque(maxlen=EVENTS)
        self._floors_db: deque[float] = deque(maxlen=FLOORS)
        self._steps_db: deque[float] = deque(maxlen=STEPS)
        self._latest_steps: deque[tuple[float, float]] = deque(maxlen=LATEST_STEPS)  # with their floors
        self._faint_steps = 0

    def add(self, event: Event) -> None:
        self._events_db.append(event.low_db)
        self._floors_db.append(event.floor_db)

    def add_step(self, event: Event) -> None:
        self._latest_steps.append((event.low_db, event.floor_db))
        usual_db = self.usual_step_db
        faint = usual_db is not None and event.low_db < usual_db - FAINT_DB
        self._faint_steps += faint
        if not faint or self._faint_steps % FAINT_STEPS_COUNT == 0:
            self._steps_db.append(event.low_db)

    @property
    def usual_step_db(self) -> float | None:
        """Of a person near the sensor. None until a walk has been heard."""
        count = len(self._steps_db)
        return sorted(self._steps_db)[count * 2 // 3] if count >= ENOUGH_STEPS else None

    def above_steps_db(self, event: Event) -> float | None:
        """Over the latest steps. If the background has fallen since, the gain may have, and that is allowed for."""
        if (count := len(self._latest_steps)) < ENOUGH_STEPS:
            return None
        step_db, floor_db = (sorted(column)[count // 2] for column in zip(*self._latest_steps, strict=True))
        return float(event.low_db - step_db + max(0, floor_db - event.floor_db))

    def quietest_db(self, event: Event) -> float:
        """The background, between whatever has been going on lately."""
        return min(event.floor_db, min(self._floors_db, default=0))

    def above_usual_db(self, low_db: float) -> float | None:
        """Over the level that one event in ten reaches; None until the room is known."""
        count = len(self._events_db)
        return low_db - sorted(self._events_db)[count * 9 // 10] if count >= ENOUGH_EVENTS else None


class RecentThuds:
    """The sounds of one stream that were a little like a fall and raised nothing. A fall is no sound that recurs."""

    def __init__(self) -> None:
        self._thuds: deque[tuple[float, float]] = deque(maxlen=64)

    def add(self, event: Event) -> None:
        self._thuds.append((event.offset_s, event.low_db))

    def above_db(self, event: Event) -> float:
        """Over the loudest of the last BEFORE_S, leaving out what may be this fall's own stumble. Infinite if none."""
        earlier = (low_db for at_s, low_db in self._thuds if ONE_FALL_S < event.offset_s - at_s < BEFORE_S)
        return event.low_db - max(earlier, default=-math.inf)
