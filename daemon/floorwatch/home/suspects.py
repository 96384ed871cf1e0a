"""The suspects that are waiting for a walk. The detector judges them; the home keeps them, so that none is lost."""

from pydantic import AwareDatetime, BaseModel, Field

from floorwatch.home.events import Unsaved
from floorwatch.home.journal import Journal
from floorwatch.home.messages import WindowKind
from floorwatch.ids import new_id

OVERDUE_S = 50.0  # the detector answers within 45 s, unless it has failed


class Impact(BaseModel):
    """A sound that is, or may become, an alarm."""

    id: str = Field(default_factory=new_id)  # of that alarm
    room: str
    time: AwareDatetime
    score: float
    model: str
    window: WindowKind | None
    at: float = Field(0, exclude=True)


class Suspects:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._waiting: dict[tuple[str, float], Impact] = {}  # by room and offset in its stream

    def waiting(self) -> list[Impact]:
        return list(self._waiting.values())

    def add(self, impact: Impact, offset_s: float) -> None:
        self._waiting[impact.room, offset_s] = impact
        self._journal.add(Unsaved())

    def settle(self, room: str, offset_s: float) -> Impact | None:
        self._journal.add(Unsaved())
        return self._waiting.pop((room, offset_s), None)

    def overdue(self) -> list[Impact]:
        """Those that the detector has failed to settle. They are no longer waiting."""
        late = [key for key, impact in self._waiting.items() if self._journal.now.at - impact.at > OVERDUE_S]
        return [self._waiting.pop(key) for key in late]
