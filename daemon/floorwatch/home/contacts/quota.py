"""Keeps a service's daily limit from running out before an alarm needs it."""

from floorwatch.home.contacts.calls import Purpose

DAY_S = 86400.0
# Shares of the daily limit.
OWN: dict[Purpose, float] = {"update": 0.2, "test": 0.15, "notice": 0.15}
LESSER_UP_TO = 0.8
REPEATS_SLOW_FROM, SLOW_REPEATS, REPEATS_UP_TO = 0.5, 0.3, 0.95


class Quota:
    """Shared by all contacts on one kind of channel, since they may share an account. A first call needs no leave."""

    def __init__(self, daily: int | None, contacts: int) -> None:
        self._daily, self._contacts = daily, contacts
        self.spent: list[tuple[float, Purpose]] = []  # oldest first

    def spend(self, purpose: Purpose, now: float) -> None:
        if self._daily:
            self.spent.append((now, purpose))

    def allows(self, purpose: Purpose, now: float) -> bool:
        """For `alarm`, whether a repeat may go."""
        if purpose == "alarm":
            return self._share(now) < REPEATS_UP_TO
        return self._share(now) < LESSER_UP_TO and self._share(now, purpose) < OWN[purpose]

    def least_gap_s(self, now: float) -> float:
        """Between one contact's repeats, so that a forgotten alarm goes on calling all day."""
        if not self._daily or self._share(now) < REPEATS_SLOW_FROM:
            return 0
        return DAY_S * self._contacts / (SLOW_REPEATS * self._daily)

    def _share(self, now: float, purpose: Purpose | None = None) -> float:
        while self.spent and self.spent[0][0] < now - DAY_S:
            del self.spent[0]
        return sum(purpose in (None, each) for _, each in self.spent) / self._daily if self._daily else 0
