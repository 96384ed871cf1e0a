"""Blocks in, verdicts out. Capture, replay, enrolment, evaluation and benchmarks all drive this object."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.gate import Event, Gate, Meter
from floorwatch.detect.hold import Hold
from floorwatch.detect.levels import RoomLevels
from floorwatch.detect.movement import Movements
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict

__all__ = ["Detector", "Verdict"]

LOUDEST = 1e6  # beyond any recording, and far enough from overflow in single precision


class Detector:
    """One mono stream from a cold start, with time counted in samples. After a gap, flush it and make a new one.

    `profile` may be replaced between blocks.
    """

    def __init__(self, profile: RoomProfile, rate_hz: int, levels: RoomLevels | None = None) -> None:
        self._levels = levels or RoomLevels()
        self.profile = profile
        front = profile.model.front
        self._resampler = None
        if rate_hz != front.rate_hz:
            self._resampler = soxr.ResampleStream(rate_hz, front.rate_hz, 1, dtype="float32", quality="MQ")
        self._gate = Gate(front)
        self._hold = Hold()
        self._movements = Movements(front)

    def push(self, block: Floats) -> list[Verdict]:
        """Verdicts on the impacts that this block completes, each about a second after its impact."""
        return [self._judge(event) for event in self._gate.push(self._resample(block))]

    def flush(self) -> list[Verdict]:
        """End the stream."""
        events = self._gate.push(self._resample(np.zeros(0, np.float32), last=True)) + self._gate.flush()
        return [self._judge(event) for event in events]

    def raise_suspects(self) -> list[Verdict]:
        """Raise every suspect that is waiting, because a walk could no longer be heard."""
        return []

    def run(self, blocks: Iterable[Floats]) -> Iterator[Verdict]:
        """Every verdict of a whole stream."""
        for block in blocks:
            yield from self.push(block)
        yield from self.flush()

    @property
    def decided_s(self) -> float:
        """No later verdict will lie before this time."""
        return self._gate.decided_s

    @property
    def awaited_s(self) -> float:
        """About how much more sound the next verdict needs; infinite until an impact is in sight."""
        return self._gate.awaited_s

    def meter(self, span_s: float = 0.25) -> Meter:
        return self._gate.meter(span_s)

    def _resample(self, block: Floats, *, last: bool = False) -> Floats:
        if self._resampler is not None:
            block = self._resampler.resample_chunk(np.ascontiguousarray(block), last=last)
        if len(block) and not np.abs(block).max() <= LOUDEST:
            # NaN, infinity or garbage must not spoil the sound around it.
            block = np.where(np.abs(block) <= LOUDEST, block, np.float32(0))
        return block

    def _judge(self, event: Event) -> Verdict:
        profile = self.profile
        embedding = profile.model.encoder(event.audio)
        score = profile.score(embedding, event.prominence_db)
        like_a_fall, above_usual_db = score >= profile.threshold, None
        if could_matter := score >= profile.near_miss:
            above_usual_db = self._levels.above_usual_db(event.low_db)
            if profile.decider:
                like_a_fall = profile.decider(Verdict(event, embedding, score, above_usual_db), profile)
        self._levels.add(event.low_db)
        fall = like_a_fall and self._hold.admits(event)
        near_miss = could_matter and not self._hold.covers(event)
        movement = self._movements.add(event)
        return Verdict(
            event,
            embedding,
            score,
            above_usual_db,
            fall,
            like_a_fall and not fall,
            near_miss,
            moving=movement.about,
            walk_began_s=movement.walk_began_s,
        )
