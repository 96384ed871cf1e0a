"""What has been shown to work in a room, and the plain verdict on it."""

from pydantic import BaseModel

MAX_CHECKS = 20
NARROW = 0.03  # of score above the threshold


class Check(BaseModel):
    """A drop of the dummy that was not enrolled."""

    place: str
    found: bool
    margin: float | None  # its score over the threshold; None if nothing was heard


class Commissioning(BaseModel):
    """Kept across restarts."""

    checks: list[Check] = []
    test_answered_by: str | None = None
    listened_s: float = 0

    def add(self, check: Check) -> None:
        self.checks = [*(c for c in self.checks if c.place != check.place), check][-MAX_CHECKS:]

    def verdict(self, *, hearing: bool, enrolled: bool) -> tuple[bool, list[str]]:
        """Whether the room is ready, and sentences that say what is and is not covered."""
        found = [check.place for check in self.checks if check.found]
        missed = [check.place for check in self.checks if not check.found]
        narrow = [check.place for check in self.checks if check.found and (check.margin or 0) < NARROW]
        gaps = {
            "The sensor cannot hear now.": not hearing,
            "No fall has been enrolled.": not enrolled,
            "No place has been checked with a second drop.": not self.checks,
            f"Not covered: {', '.join(missed)}. Enrol a drop there or move the sensor, then check again.": bool(missed),
            "Nobody has acknowledged a test alarm.": not self.test_answered_by,
        }
        remarks = {
            f"Covered: {', '.join(found)}. Places that were not checked are unknown.": bool(found),
            f"Only just found: {', '.join(narrow)}.": bool(narrow),
            f"A test alarm was acknowledged by {self.test_answered_by}.": bool(self.test_answered_by),
        }
        return not any(gaps.values()), [words for words, holds in (remarks | gaps).items() if holds]
