"""What has been shown to work in a room, and the plain verdict on it."""

from pydantic import BaseModel

MAX_CHECKS = 20
NARROW = 0.03  # of score above the threshold


class Check(BaseModel):
    """A drop of the dummy that was not enrolled."""

    place: str
    found: bool
    margin: float | None  # its score over the threshold; None if nothing was heard
    sure: bool = True  # false if it was found only as a suspect
    settings: str = ""  # the model and settings that judged it, as `Calibration.settings`


class Calibration(BaseModel):
    """What decides in a room today."""

    settings: str = ""  # changes with the model, the sensitivity and the way of deciding
    sensitivity: int = 0
    enrolled: bool = False


class Commissioning(BaseModel):
    """Kept across restarts."""

    checks: list[Check] = []
    test_answered_by: str | None = None
    listened_s: float = 0

    def add(self, check: Check) -> None:
        self.checks = [*(c for c in self.checks if c.place != check.place), check][-MAX_CHECKS:]

    def verdict(self, calibration: Calibration) -> tuple[bool, list[str]]:
        """Whether the room is commissioned, and sentences that say what is and is not covered."""
        current = [check for check in self.checks if check.settings == calibration.settings]
        stale = [check.place for check in self.checks if check not in current]
        found = [check.place for check in current if check.found]
        missed = [check.place for check in current if not check.found]
        narrow = [check.place for check in current if check.found and (not check.sure or (check.margin or 0) < NARROW)]
        gaps = {
            "No fall has been enrolled.": not calibration.enrolled,
            "No place has been checked with a second drop.": not self.checks,
            f"Checked with another model or sensitivity: {', '.join(stale)}. Check there again.": bool(stale),
            f"Not covered: {', '.join(missed)}. Enrol a drop there or move the sensor, then check again.": bool(missed),
            "Nobody has answered a test alarm.": not self.test_answered_by,
        }
        remarks = {
            f"Covered: {', '.join(found)}. Places that were not checked are unknown.": bool(found),
            f"Only just found: {', '.join(narrow)}.": bool(narrow),
            f"A test alarm was answered by {self.test_answered_by}.": bool(self.test_answered_by),
        }
        return not any(gaps.values()), [words for words, holds in (remarks | gaps).items() if holds]

    def test_answered(self, by: str, via: str) -> None:
        """Someone took or closed a test alarm of this room. `via` is that of their order."""
        self.test_answered_by = by
