"""Listening to one room's sensor. Times are monotonic."""

import logging
import math
from collections.abc import Callable

from floorwatch.arrays import Floats
from floorwatch.audio.own_sound import OwnSound
from floorwatch.audio.sensor_health import SensorHealth
from floorwatch.detect.detector import Detector
from floorwatch.detect.gate import Meter
from floorwatch.detect.levels import RoomLevels
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict
from floorwatch.notices import Finding

log = logging.getLogger(__name__)

METER_S = 1.0


class RoomListener:
    """Feeds one channel's blocks to its detector, and watches the sensor's health.

    It calls `on_verdict` with the room's name, each verdict, and the time of its impact.
    """

    def __init__(self, name: str, profile: RoomProfile, on_verdict: Callable[[str, Verdict, float], None]) -> None:
        self.name, self._profile, self._on_verdict = name, profile, on_verdict
        self.health = SensorHealth()
        self.own_sound = OwnSound()  # a box with a speaker gives its rooms one that they share
        self.noise_db: float | None = None
        self._detector: Detector | None = None
        self._levels = RoomLevels()
        self._rate_hz = self._frames = self._metered = 0
        self._ended_at = 0.0
        self._failed_at = -math.inf
        self._logged: list[Finding] = self.problems(0)

    @property
    def profile(self) -> RoomProfile:
        return self._profile

    @profile.setter
    def profile(self, profile: RoomProfile) -> None:
        self._profile = profile
        if self._detector:
            self._detector.profile = profile

    @property
    def awaited_s(self) -> float:
        return self._detector.awaited_s if self._detector else math.inf

    def start(self, rate_hz: int) -> None:
        """Begins a new stream, and ends the one before it."""
        self._end_stream()
        self._detector, self._rate_hz = Detector(self._profile, rate_hz, self._levels), rate_hz
        self._frames = self._metered = 0

    def hear(self, block: Floats, ended_at: float, *, after_loss: bool = False) -> None:
        if after_loss and self._detector:  # joined, the two sides would make a click, and every later time wrong
            self.start(self._rate_hz)
        if not ((detector := self._detector) and len(block)):
            return
        self._frames, self._ended_at = self._frames + len(block), ended_at
        self._decide(lambda: detector.push(block))
        self.health.block(block, len(block) / self._rate_hz, ended_at, after_loss=after_loss)
        if (span_s := (self._frames - self._metered) / self._rate_hz) >= METER_S or self.noise_db is None:
            meter, self._metered = detector.meter(span_s), self._frames
            self.health.level(meter, span_s, ended_at)
            self.noise_db = round(meter.floor_db)

    def stop(self, code: str, words: str) -> None:
        self._end_stream()  # the fall itself may have pulled the plug
        self.noise_db = None
        self.health.card_lost(code, words)

    def tick(self, now: float) -> None:
        problems = self.problems(now)
        if problems and self._detector:
            self._decide(self._detector.raise_suspects)  # a walk could no longer be heard
        if problems != self._logged:
            words = "; ".join(problem.message for problem in problems)
            log.log(logging.WARNING if problems else logging.INFO, "%s: %s", self.name, words or "listening")
            self._logged = problems

    def meter(self) -> Meter | None:
        return self._detector.meter(0.4) if self._detector else None

    def problems(self, now: float) -> list[Finding]:
        """What keeps the room from hearing."""
        problems = self.health.problems(now)
        if now - self._failed_at < 60:
            problems.append(Finding(code="detector_failed", message="the detector failed on a sound; see the log"))
        return problems

    def notices(self, now: float) -> list[Finding]:
        notices, habits = self.health.notices(now), self.health.habits
        quietest_db = habits.quietest_today_db
        if not self._profile.shots:
            notices.append(Finding(code="never_enrolled", message="no fall has been enrolled in this room"))
        elif quietest_db and habits.listened_s > 600 and self._profile.unlike_its_shots(quietest_db):
            words = "the enrolled fall was recorded at another gain or in another room; enrol one here"
            notices.append(Finding(code="enrolment_mismatch", message=words))
        return notices

    def _end_stream(self) -> None:
        if detector := self._detector:
            self._detector = None
            self._decide(detector.flush)

    def _decide(self, step: Callable[[], list[Verdict]]) -> None:
        try:
            for verdict in step():
                impact_at = self._ended_at - (self._frames / self._rate_hz - verdict.event.offset_s)
                is_first = verdict.waiting or not verdict.suspect
                if is_first and self.own_sound.explains(verdict, impact_at, self._profile.model.front):
                    continue
                self._on_verdict(self.name, verdict, impact_at)
                if verdict.moving:
                    self.health.heard_movement(impact_at)
                if verdict.walking:
                    self.health.habits.add_step(verdict.event.low_db)
        except Exception:  # one room's fault must leave the others, and its own next block, listening
            log.exception("%s: the detector failed", self.name)
            self._failed_at = self._ended_at
