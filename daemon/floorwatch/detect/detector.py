"""Blocks in, verdicts out. Capture, replay, enrolment, evaluation and benchmarks all drive this object."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.gate import Event, Gate, Meter
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError

MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 192_000
ONE_FALL_S = 2.5  # knees, trunk, head and bounces all land within this
LOUDEST = 1e6  # beyond any recording, and far enough from overflow in single precision


@dataclass(frozen=True, slots=True)
class Verdict:
    event: Event
    embedding: Floats
    score: float  # from 0 to 1; higher is more like a fall
    fall: bool  # raise an alarm
    bounce: bool  # scored as a fall, but belongs to the alarm just raised


class Detector:
    """One mono stream from a cold start, with time counted in samples. After a gap, flush it and make a new one.

    `profile` may be replaced between blocks.
    """

    def __init__(self, profile: RoomProfile, rate_hz: int) -> None:
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            raise FloorwatchError(f"a sample rate of {rate_hz} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
        self.profile = profile
        front = profile.model.front
        self._resampler = None
        if rate_hz != front.rate_hz:
            self._resampler = soxr.ResampleStream(rate_hz, front.rate_hz, 1, dtype="float32", quality="MQ")
        self._gate = Gate(front)
        self._last_alarm_s = -ONE_FALL_S

    def push(self, block: Floats) -> list[Verdict]:
        """Verdicts on the impacts that this block completes, each about a second after its impact."""
        return [self._judge(event) for event in self._gate.push(self._resample(block))]

    def flush(self) -> list[Verdict]:
        """End the stream."""
        events = self._gate.push(self._resample(np.zeros(0, np.float32), last=True)) + self._gate.flush()
        return [self._judge(event) for event in events]

    def run(self, blocks: Iterable[Floats]) -> Iterator[Verdict]:
        """Every verdict of a whole stream."""
        for block in blocks:
            yield from self.push(block)
        yield from self.flush()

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
        score = profile.score(embedding)
        like_a_fall = score >= profile.threshold
        fall = like_a_fall and event.offset_s - self._last_alarm_s >= ONE_FALL_S
        if fall:
            self._last_alarm_s = event.offset_s
        return Verdict(event, embedding, score, fall, bounce=like_a_fall and not fall)
