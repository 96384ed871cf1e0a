"""What the detector says about one impact."""

from dataclasses import dataclass

from floorwatch.arrays import Floats
from floorwatch.detect.gate import Event


@dataclass(frozen=True, slots=True)
class Verdict:
    """A suspect gets two: one at once, in which it is `waiting`, and a later one with either `fall` or `dropped`."""

    event: Event
    embedding: Floats
    score: float  # from 0 to 1; higher is more like a fall
    above_usual_db: float | None = None  # only for an event that could matter, in a room that is known
    fall: bool = False  # raise an alarm now
    bounce: bool = False  # scored as a fall, but belongs to another impact's alarm
    near_miss: bool = False  # worth a person's review
    suspect: bool = False  # it might be a soft fall
    dropped: bool = False  # a suspect that raises nothing: a walk followed or, with `bounce`, a sure fall took it over
    moving: bool = False  # a person is up and about
    walk_began_s: float | None = None  # set on each step of a walk, from the step that makes it one

    @property
    def sure(self) -> bool:
        return self.fall and not self.suspect

    @property
    def waiting(self) -> bool:
        return self.suspect and not (self.fall or self.dropped)

    @property
    def walking(self) -> bool:
        return self.walk_began_s is not None
