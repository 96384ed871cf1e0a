"""What has been done about one incident, contact by contact. It is kept across restarts."""

import math
import secrets
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from floorwatch.home.contacts.calls import Button
from floorwatch.home.events import Closed, Raised, Reopened, Taken

NEVER = -math.inf


class _Kept(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings")


class Progress(_Kept):
    """Of one contact."""

    tried: bool = False
    calls: int = 0  # that were delivered
    called_at: float = NEVER
    failures: int = 0  # in a row
    retry_at: float = NEVER
    ringing: bool = False  # the phone may be ringing by itself
    silenced_at: float = NEVER
    offered_at: float = NEVER  # the message that closes the alarm
    told: str = ""  # the `news_key` of the latest news that this contact has had
    answered: bool = False  # a test
    codes: dict[Button, str] = {}
    receipts: dict[Button, str] = {}

    def buttons(self, wanted: Iterable[Button]) -> dict[Button, str]:
        """A code stays the same on each repeat, until it is used."""
        return {button: self.codes.setdefault(button, secrets.token_urlsafe(16)) for button in wanted}


class Callout(_Kept):
    cause: Raised | Reopened
    began_at: float
    answered_at: float = NEVER  # when one of its alarms was last taken or closed
    news: Taken | Closed | None = None
    progress: dict[str, Progress] = {}  # by contact

    @property
    def incident(self) -> str:
        return self.cause.alarm.incident

    @property
    def news_key(self) -> str:
        return f"{self.news.event} {self.news.by} {self.news.time}" if self.news else ""

    def of(self, contact: str) -> Progress:
        return self.progress.get(contact) or self.progress.setdefault(contact, Progress())

    def shift(self, by_s: float) -> None:
        """From the last run's monotonic clock to this one's."""
        self.began_at += by_s
        self.answered_at += by_s
        for each in self.progress.values():
            each.called_at += by_s
            each.retry_at += by_s
            each.silenced_at += by_s
            each.offered_at += by_s
