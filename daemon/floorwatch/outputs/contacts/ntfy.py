"""ntfy. A button posts its code to a reply topic, which the box streams, so an answer needs no open port."""

import contextlib
import json
from collections.abc import Callable

from floorwatch.contact_config import REPLY, Contact, is_guessable
from floorwatch.errors import FloorwatchError
from floorwatch.home.contacts.calls import Button, Call, Result, Urgency
from floorwatch.outputs.contacts.channel import Awaited, Channel, result_of
from floorwatch.outputs.web_request import MAX_BODY_BYTES, request

PRIORITIES: dict[Urgency, int] = {"siren": 5, "normal": 3, "quiet": 2, "silent": 1}
LABELS: dict[Button, str] = {
    "take": "On my way",
    "resolve": "Resolved",
    "false_alarm": "False alarm",
    "got_it": "I got it",
}
MAX_TEXT_BYTES = 3000  # of 4,095, past which a message becomes an attachment
SILENCE_S = 55.0  # the server sends a keep-alive every 45 s


class Ntfy(Channel):
    answers = "buttons"
    daily = 250

    def __init__(self, contact: Contact) -> None:
        super().__init__(contact)
        assert contact.ntfy
        self._server, _, self._topic = contact.ntfy.secret("url").rpartition("/")
        token = contact.ntfy.secret("token")
        self._login = {"Authorization": f"Bearer {token}"} if token else {}
        self._replies = f"{self._server}/{self._topic}{REPLY}"
        self._public = False

    def send(self, call: Call) -> Result:
        """Each repeat is a message of its own, because Android updates an earlier one in silence."""
        actions = [
            {"action": "http", "label": LABELS[button], "url": self._replies, "body": code, "clear": True}
            for button, code in call.buttons.items()
        ]
        message = {
            "topic": self._topic,
            "title": call.title,
            "message": call.text.encode()[:MAX_TEXT_BYTES].decode(errors="ignore"),
            "priority": PRIORITIES[call.urgency],
            "actions": [] if self._public else actions,
        }
        with request(f"{self._server}/", json.dumps(message).encode(), self._login) as response:
            return result_of(response, "the ntfy server")

    def probe(self) -> Result:
        with request(f"{self._server}/v1/account", headers=self._login) as response:
            if response.status == 401 or response.status >= 500:
                return result_of(response, "the ntfy server")
        if is_guessable(self._topic):  # a token protects only a topic that has access rules
            with request(f"{self._server}/{self._topic}/auth") as response:
                self._public = response.ok
            words = "anyone who guesses its ntfy topic can read it, so calls have no buttons; use a long random name"
            self.warning = words if self._public else ""
        return Result()

    def listen(self, awaited: Awaited, on_code: Callable[[str], None]) -> None:
        """From the start of the server's cache, since a code that is old or used does nothing."""
        with request(f"{self._replies}/json?since=all", headers=self._login, timeout_s=SILENCE_S) as response:
            if not response.ok:
                raise FloorwatchError(f"the ntfy server refuses its reply topic, with status {response.status}")
            while awaited() and (line := response.stream.readline(MAX_BODY_BYTES)):
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    if (code := str(json.loads(line)["message"]).strip()) in awaited():
                        on_code(code)
