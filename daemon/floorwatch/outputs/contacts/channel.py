"""What every way of reaching a contact offers. Its methods block, and each runs on a thread of its own."""

from collections.abc import Callable
from typing import ClassVar, Literal

from floorwatch.contact_config import Contact
from floorwatch.home.contacts.calls import Call, Hush, Result
from floorwatch.outputs.web_request import Response

LONGEST_WAIT_S = 60.0  # that a service may ask for; nobody on the floor can wait an hour

Awaited = Callable[[], dict[str, str]]  # the codes that the contact could answer with now, each with its receipt


class Channel:
    """Any method may raise FloorwatchError, whose words hold no secret, in place of returning a failure."""

    answers: ClassVar[Literal["buttons", "receipt", "none"]] = "none"
    repeat_s: ClassVar[float | None] = None  # None leaves it to `remind_s`
    daily: ClassVar[int | None] = None
    can_be_quiet: ClassVar[bool] = True

    def __init__(self, contact: Contact) -> None:
        """Reads the contact's secrets."""
        self.warning = ""  # about a set-up that works, but not as it should

    def send(self, call: Call) -> Result:
        raise NotImplementedError

    def probe(self) -> Result:
        raise NotImplementedError

    def hush(self, hush: Hush) -> Result:
        return Result()

    def listen(self, awaited: Awaited, on_code: Callable[[str], None]) -> None:
        """Passes on each code that comes back, until none is awaited. It is called again if it ends sooner."""


def result_of(response: Response, service: str) -> Result:
    if response.ok:
        return Result()
    trouble = f"{service} answers with status {response.status}"
    return Result(trouble, refused=response.status in (400, 413), wait_s=min(response.retry_after_s, LONGEST_WAIT_S))
