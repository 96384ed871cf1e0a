"""What has been shown to work in a room, and the plain verdict on it."""

import unicodedata
from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

MAX_CHECKS = 20
NARROW = 0.03  # of score above the threshold
DELIVERED_VIA = ("phone", "MQTT")  # whoever answers by these ways has been reached by the alarm

Coverage = Literal["covered", "narrow", "missed", "unknown"]


def place_key(place: str) -> str:
    """The same for every way of typing one place."""
    return " ".join(unicodedata.normalize("NFKC", place).casefold().split())


class Calibration(BaseModel):
    """What decides in a room today."""

    settings: str = ""  # changes with anything that changes a score; empty until the room's lessons have been read
    sensitivity: int = 0
    enrolled: bool = False


class Check(BaseModel):
    """A drop of the dummy that was not enrolled."""

    place: str
    found: bool
    margin: float | None  # its score over the threshold; None if nothing was heard
    sure: bool = True  # false if it was found only as a suspect
    settings: str = ""  # that last judged it, as `Calibration.settings`
    time: datetime | None = None
    doubt: float = 0  # by how much less it scored in the room than its sound does alone, for being faint there
    voided: bool = False  # it can no longer be judged, and that has been told

    def coverage(self, calibration: Calibration) -> Coverage:
        if not self.found:
            return "missed"
        if self.voided or not self.settings or self.settings != calibration.settings:
            return "unknown"
        return "covered" if self.sure and (self.margin or 0) >= NARROW else "narrow"


class Commissioning(BaseModel):
    """Kept across restarts."""

    checks: list[Check] = []
    test_answered_by: str | None = None
    test_answered_via: str | None = None  # None in 0.1.0, which let an answer from the page pass
    listened_s: float = 0

    @property
    def test_passed(self) -> bool:
        return self.test_answered_via in DELIVERED_VIA

    def check_at(self, place: str) -> Check | None:
        return next((check for check in self.checks if place_key(check.place) == place_key(place)), None)

    def add(self, check: Check) -> None:
        self.remove(check.place)
        self.checks.append(check)

    def remove(self, place: str) -> None:
        self.checks = [check for check in self.checks if place_key(check.place) != place_key(place)]

    def rescore(
        self, scores: Mapping[str, float], calibration: Calibration, *, threshold: float, sure: float
    ) -> list[str]:
        """Judges the places anew by the `scores` of their kept drops, by `place_key`. Returns those that are now lost.

        A place whose drop was not kept becomes unknown, which is a loss too. No loss is returned twice.
        """
        lost = []
        for check in self.checks:
            if check.voided or check.settings == calibration.settings:
                continue
            was_covered = check.found
            if (score := scores.get(place_key(check.place))) is None:
                check.voided = True
            else:
                check.margin, check.settings = score - check.doubt - threshold, calibration.settings
                check.found, check.sure = check.margin >= 0, score - check.doubt >= sure
            if was_covered and (check.voided or not check.found):
                lost.append(check.place)
        return lost

    def test_answered(self, by: str, via: str) -> None:
        """Someone answered a test alarm. An answer on the page or at the box shows no delivery, and so is no proof."""
        if via in DELIVERED_VIA:
            self.test_answered_by, self.test_answered_via = by, via

    def verdict(self, calibration: Calibration) -> tuple[bool, list[str]]:
        """Whether the room is commissioned, and sentences that say what is and is not covered."""

        def places(*wanted: Coverage) -> str:
            return ", ".join(check.place for check in self.checks if check.coverage(calibration) in wanted)

        found, narrow = places("covered", "narrow"), places("narrow")
        missed, unknown = places("missed"), places("unknown")
        gaps = {
            "No fall has been enrolled.": not calibration.enrolled,
            "No place has been checked with a second drop.": not self.checks,
            f"Checked with another model, gain or setting: {unknown}. Check there again.": bool(unknown),
            f"Not covered: {missed}. Enrol a drop there or move the sensor, then check again.": bool(missed),
            "No contact or subscriber has answered a test alarm.": not self.test_passed,
        }
        remarks = {
            f"Covered: {found}. Places that were not checked are unknown.": bool(found),
            f"Only just found: {narrow}.": bool(narrow),
            f"A test alarm was answered by {self.test_answered_by}.": self.test_passed,
        }
        return not any(gaps.values()), [words for words, holds in (remarks | gaps).items() if holds]
