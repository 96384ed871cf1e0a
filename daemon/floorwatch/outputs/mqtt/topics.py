"""The topic layout."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Topics:
    node: str

    @property
    def availability(self) -> str:
        return f"floorwatch/{self.node}/availability"

    @property
    def activity(self) -> str:
        return f"floorwatch/{self.node}/activity"

    @property
    def events(self) -> str:
        return f"floorwatch/{self.node}/events"

    @property
    def info(self) -> str:
        return f"floorwatch/{self.node}/info"

    @property
    def probe(self) -> str:
        return f"floorwatch/{self.node}/probe"

    def room(self, room: str, leaf: Literal["alarm", "state", "health", "command"]) -> str:
        return f"floorwatch/{self.node}/{room}/{leaf}"
