"""How loud an impact is for its room, whatever the gain."""

from collections import deque

REMEMBERED, ENOUGH = 500, 20


class RoomLevels:
    """The low-band levels of a room's latest events."""

    def __init__(self) -> None:
        self._levels_db: deque[float] = deque(maxlen=REMEMBERED)

    def add(self, low_db: float) -> None:
        self._levels_db.append(low_db)

    def above_usual_db(self, low_db: float) -> float | None:
        """Over the level that one event in ten reaches; None until the room is known."""
        count = len(self._levels_db)
        return low_db - sorted(self._levels_db)[count * 9 // 10] if count >= ENOUGH else None
