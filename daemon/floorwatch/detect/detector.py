"""Blocks in, verdicts out. Capture, replay, enrolment, evaluation and benchmarks all drive this object."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.clipping import Declipper
from floorwatch.detect.gate import Event, Gate, Meter, decibels
from floorwatch.detect.hold import Hold
from floorwatch.detect.hum import HumFilter
from floorwatch.detect.levels import RecentThuds, RoomLevels
from floorwatch.detect.model import Sound
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.suspects import Suspects
from floorwatch.detect.verdict import Verdict
from floorwatch.detect.walking import Movement, Movements

__all__ = ["Detector", "Verdict"]

LOUDEST = 1e6  # beyond any recording, and far enough from overflow in single precision
THUD = 0.7  # of the threshold: from here on, a sound is a little like a fall


class Detector:
    """One mono stream from a cold start, with time counted in samples. After a gap, flush it and make a new one.

    `profile` may be replaced between blocks. `levels` is what the room's earlier streams have shown.
    """

    def __init__(self, profile: RoomProfile, rate_hz: int, levels: RoomLevels | None = None) -> None:
        self.profile, self._levels = profile, levels or RoomLevels()
        front = profile.model.front
        self._resampler = None
        if rate_hz != front.rate_hz:
            self._resampler = soxr.ResampleStream(rate_hz, front.rate_hz, 1, dtype="float32", quality="MQ")
        self._declipper, self._hum, self._gate = Declipper(rate_hz), HumFilter(front.rate_hz), Gate(front)
        self._movements, self._thuds, self._suspects = Movements(front), RecentThuds(), Suspects()
        self._sure_hold, self._suspect_hold = Hold(), Hold()

    def push(self, block: Floats) -> list[Verdict]:
        """Verdicts on the impacts that this block completes, and on the suspects that it settles."""
        events = self._gate.push(self._hum.push(self._prepare(block)))
        return self._judge_all(events) + self._suspects.due(self.decided_s)

    def flush(self) -> list[Verdict]:
        """End the stream."""
        events = self._gate.whole(self._hum.push(self._prepare(np.zeros(0, np.float32), last=True), last=True))
        return self._judge_all(events) + self.raise_suspects()

    def raise_suspects(self) -> list[Verdict]:
        """Raise every suspect that is waiting, because a walk could no longer be heard."""
        return self._suspects.due(math.inf)

    def run(self, blocks: Iterable[Floats]) -> Iterator[Verdict]:
        """Every verdict of a whole stream."""
        for block in blocks:
            yield from self.push(block)
        yield from self.flush()

    @property
    def decided_s(self) -> float:
        """No later impact will lie before this time."""
        return self._gate.decided_s

    @property
    def suspect_since_s(self) -> float:
        """The time of the earliest suspect that is waiting; infinite if none is."""
        return self._suspects.earliest_s

    @property
    def awaited_s(self) -> float:
        """About how much more sound the next verdict needs; infinite until an impact is in sight."""
        return self._gate.awaited_s - len(self._hum.held) / self.profile.model.front.rate_hz

    def meter(self, span_s: float = 0.25) -> Meter:
        gate = self._gate
        if not self.decided_s and len(self._hum.held) >= self.profile.model.front.hop:
            (gate := Gate(self.profile.model.front)).push(self._hum.held)  # the stream's start is still held back
        return replace(gate.meter(span_s), hum_db=decibels(self._hum.power))

    def _prepare(self, block: Floats, *, last: bool = False) -> Floats:
        """Without garbage or clipping, at the model's rate."""
        if block.dtype.kind != "f":
            raise TypeError("the detector takes floats with full scale at 1; floorwatch.stream_falls takes any samples")
        block = np.ascontiguousarray(block, np.float32)
        if len(block):
            highest, lowest = float(block.max()), float(block.min())
            if not max(highest, -lowest) <= LOUDEST:  # NaN, infinity or garbage must not spoil the sound around it
                block = np.where(np.abs(block) <= LOUDEST, block, np.float32(0))
                highest, lowest = float(block.max()), float(block.min())
            block = self._declipper.push(block, highest, lowest)
        resampled: Floats = block if self._resampler is None else self._resampler.resample_chunk(block, last=last)
        return resampled

    def _judge_all(self, events: list[Event]) -> list[Verdict]:
        sounds = [Sound(self.profile.model, event.audio) for event in events]  # together, while the cache is warm
        return [verdict for event, sound in zip(events, sounds, strict=True) for verdict in self._judge(event, sound)]

    def _judge(self, event: Event, sound: Sound) -> list[Verdict]:
        """The verdict on this impact, after those on the suspects that it settles."""
        settled = self._suspects.due(event.offset_s)
        movement = self._movements.add(event, lambda: sound.opinion)
        if movement.walk_began_s is not None:
            self._levels.add_step(event)
            settled += self._suspects.step(event.offset_s, movement.walk_began_s, event.low_db)
        verdict = self._decide(event, sound)
        self._levels.add(event)
        if movement != Movement():
            verdict = replace(verdict, moving=movement.moving, walk_began_s=movement.walk_began_s)
        if verdict.sure:
            settled += self._suspects.sure_fall(event.offset_s)
        elif verdict.suspect:
            self._suspects.add(verdict, self._levels.usual_step_db)
        return [*settled, verdict]

    def _decide(self, event: Event, sound: Sound) -> Verdict:
        profile = self.profile
        score = profile.score(sound, event.prominence_db)
        if score < profile.near_miss:
            if score >= profile.model.rule.threshold * THUD and sound.by_bank >= profile.model.rule.screen:
                self._thuds.add(event)
            return Verdict(event, sound.embedding, score)
        score = profile.weighed_by_level(score, event, self._levels, self._thuds.above_db(event))
        verdict = Verdict(event, sound.embedding, score, self._levels.above_usual_db(event.low_db))
        like_a_fall = profile.decider(verdict, profile) if profile.decider else score >= profile.threshold
        covered = self._sure_hold.covers(event)
        if not like_a_fall:
            self._thuds.add(event)
            return replace(verdict, near_miss=score >= profile.near_miss and not covered)
        if covered or score >= profile.sure or not profile.has_suspects:
            fall = self._sure_hold.admits(event)
            return replace(verdict, fall=fall, bounce=not fall)
        # A suspect holds back only other suspects: a sure fall never waits.
        suspect = self._suspect_hold.admits(event)
        return replace(verdict, suspect=suspect, bounce=not suspect)
