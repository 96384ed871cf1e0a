"""Everything that listens to one room's sensor. Times are monotonic."""

import logging
import math
from collections.abc import Callable

from floorwatch.alarms.messages import Finding, Heard
from floorwatch.alarms.notices import Notices
from floorwatch.arrays import Floats
from floorwatch.detect.detector import Detector, Verdict
from floorwatch.detect.gate import Meter
from floorwatch.detect.levels import RoomLevels
from floorwatch.detect.movement import Movements
from floorwatch.detect.room import RoomProfile
from floorwatch.listen.aftermath import heard_after
from floorwatch.listen.sensor import SensorWatch

log = logging.getLogger(__name__)

METER_S = 1.0


class RoomListener:
    """The ear of one channel. Calls `on_verdict` with each verdict and the time of its impact."""

    def __init__(
        self, name: str, profile: RoomProfile, on_verdict: Callable[["RoomListener", Verdict, float], None]
    ) -> None:
        self.name, self._profile, self._on_verdict = name, profile, on_verdict
        self.watch = SensorWatch()
        self.notices = Notices()
        self.noise_db: float | None = None
        self._moved_at: float | None = None
        self._detector: Detector | None = None
        self._loudness = RoomLevels()
        self._rate_hz = self._frames = self._metered = 0
        self._ended_at = 0.0
        self._sound_at = self._walk_began_at = self._failed_at = -math.inf
        self._hearing_since = math.inf
        self._logged: list[Finding] = self.problems(0)

    @property
    def profile(self) -> RoomProfile:
        return self._profile

    @profile.setter
    def profile(self, profile: RoomProfile) -> None:
        self._profile = profile
        if self._detector:
            self._detector.profile = profile

    def start(self, rate_hz: int) -> None:
        self._detector, self._rate_hz = Detector(self._profile, rate_hz, self._loudness), rate_hz
        self._frames = self._metered = 0
        self._movements = Movements(self._profile.model.front)

    def hear(self, block: Floats, ended_at: float, *, after_loss: bool = False) -> None:
        if not (detector := self._detector):
            return
        self._frames, self._ended_at = self._frames + len(block), ended_at
        self._decide(lambda: detector.push(block))
        self.watch.block(block, len(block) / self._rate_hz, ended_at, after_loss=after_loss)
        if self._frames == len(block):
            self.tick(ended_at)
        if (span_s := (self._frames - self._metered) / self._rate_hz) >= METER_S or self.noise_db is None:
            meter, self._metered = detector.meter(span_s), self._frames
            self.watch.level(meter.level_db, meter.floor_db, span_s, ended_at)
            self.noise_db = round(meter.floor_db)

    def stop(self, code: str, words: str) -> None:
        if self._detector:
            self._decide(self._detector.flush)  # the fall itself may have pulled the plug
        self._detector = self.noise_db = None
        self.watch.card_lost(code, words)

    def tick(self, now: float) -> None:
        problems = self.problems(now)
        self._hearing_since = math.inf if problems else min(self._hearing_since, now)
        if problems != self._logged:
            words = "; ".join(problem.message for problem in problems)
            log.log(logging.WARNING if problems else logging.INFO, "%s: %s", self.name, words or "listening")
            self._logged = problems

    @property
    def hearing(self) -> bool:
        return self._hearing_since < math.inf

    @property
    def awaited_s(self) -> float:
        return self._detector.awaited_s if self._detector else math.inf

    def take_movement(self) -> float | None:
        """When someone moved, if they have since the last call."""
        moved_at, self._moved_at = self._moved_at, None
        return moved_at

    def meter(self) -> Meter | None:
        return self._detector.meter(0.4) if self._detector else None

    def heard_after(self, impact_at: float, now: float) -> Heard | None:
        return heard_after(
            impact_at,
            now,
            sound_at=self._sound_at,
            walk_began_at=self._walk_began_at,
            hearing_since=self._hearing_since,
        )

    def problems(self, now: float) -> list[Finding]:
        problems = self.watch.problems(now)
        if now - self._failed_at < 60:
            problems.append(Finding(code="detector_failed", message="the detector failed on a sound; see the log"))
        return problems

    def remarks(self, now: float) -> list[Finding]:
        remarks = self.notices.current() + self.watch.notices(now)
        quietest_db = self.watch.habits.quietest_today_db
        if not self._profile.shots:
            remarks.append(Finding(code="never_enrolled", message="no fall has been enrolled in this room"))
        elif quietest_db and self.watch.habits.listened_s > 600 and self._profile.unlike_its_shots(quietest_db):
            words = "the enrolled fall was recorded at another gain or in another room; enrol one here"
            remarks.append(Finding(code="enrolment_mismatch", message=words))
        return remarks

    def _decide(self, step: Callable[[], list[Verdict]]) -> None:
        try:
            for verdict in step():
                impact_at = self._ended_at - (self._frames / self._rate_hz - verdict.event.offset_s)
                self._on_verdict(self, verdict, impact_at)
                self._sound_at = impact_at
                movement = self._movements.add(verdict.event)
                if movement.about:
                    self._moved_at = impact_at
                    self.watch.heard_movement(impact_at)
                if movement.walk_began_s is not None:
                    self._walk_began_at = impact_at - (verdict.event.offset_s - movement.walk_began_s)
                    self.watch.habits.add_step(verdict.event.low_db)
        except Exception:  # one room's fault must leave the others, and its own next block, listening
            log.exception("%s: the detector failed", self.name)
            self._failed_at = self._ended_at
