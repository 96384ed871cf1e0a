"""A kept piece of sound. It carries its own rate and impact, so that any later model can embed it."""

from dataclasses import dataclass
from typing import Self

import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Event, excerpt


@dataclass(frozen=True, slots=True)
class Snippet:
    audio: Floats
    rate_hz: int
    impact_s: float
    level_db: float
    floor_db: float

    @classmethod
    def of(cls, event: Event, front: FrontEnd) -> Self:
        return cls(event.audio, front.rate_hz, front.impact_sample / front.rate_hz, event.level_db, event.floor_db)

    @property
    def prominence_db(self) -> float:
        return self.level_db - self.floor_db

    def window(self, front: FrontEnd) -> Floats:
        """As the gate of `front` would have cut it."""
        same = self.rate_hz == front.rate_hz
        return excerpt(
            self.audio if same else soxr.resample(self.audio, self.rate_hz, front.rate_hz), self.impact_s, front
        )
