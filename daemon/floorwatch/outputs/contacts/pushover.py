"""Pushover. An emergency message rings by itself until it is acknowledged, which its receipt then shows."""

import hashlib
import json
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote, urlencode

from floorwatch.contact_config import Contact
from floorwatch.errors import FloorwatchError
from floorwatch.home.contacts.calls import Call, Hush, Result, Urgency
from floorwatch.outputs.contacts.channel import Awaited, Channel
from floorwatch.outputs.web_request import TIMEOUT_S, Unreachable, request

PRIORITIES: dict[Urgency, int] = {"siren": 2, "normal": 0, "quiet": -1, "silent": -2}
RETRY_S, RETRIES, LONGEST_S = 30, 50, 10_800
POLL_S = REST_S = 5.0  # between two looks at a receipt, and after a failure
MAX_TITLE, MAX_TEXT = 250, 1024

# Pushover allows two connections. All that is not a siren shares one of them.
_connections, _lesser = threading.Semaphore(2), threading.Semaphore(1)
_resting_until: dict[str, float] = {}  # by server, after it has failed any contact's request


class Pushover(Channel):
    answers = "receipt"
    repeat_s = RETRY_S * RETRIES
    daily = 10_000 // 31

    def __init__(self, contact: Contact) -> None:
        super().__init__(contact)
        assert contact.pushover
        self._api = contact.pushover.api.rstrip("/") + "/1"
        self._user, self._token = contact.pushover.secret("user"), contact.pushover.secret("token")
        self._refused_receipts: set[str] = set()

    def send(self, call: Call) -> Result:
        fields: dict[str, object] = {"user": self._user, "title": call.title[:MAX_TITLE]}
        fields |= {"message": call.text[:MAX_TEXT], "priority": PRIORITIES[call.urgency]}
        tag = self._tag(call.thread, closing="resolve" in call.buttons)
        if call.urgency == "siren":
            fields |= {"retry": RETRY_S, "expire": RETRY_S * RETRIES, "sound": "persistent", "tags": tag}
        elif call.buttons:  # only an emergency can be acknowledged, so this is one that does not ring or repeat
            sound = "none" if call.urgency == "quiet" else "vibrate"
            fields |= {"priority": 2, "retry": LONGEST_S, "expire": LONGEST_S, "sound": sound, "tags": tag}
        result, answer = self._ask("messages.json", fields, urgent=call.urgency == "siren")
        return result if result.trouble else Result(receipt=str(answer.get("receipt", "")))

    def hush(self, hush: Hush) -> Result:
        """By tag, which also stops a message whose receipt never reached us."""
        for closing in (False, True) if hush.for_good else (False,):
            result, _ = self._ask(f"receipts/cancel_by_tag/{self._tag(hush.thread, closing=closing)}.json", {})
            if result.trouble:
                return result
        return Result()

    def probe(self) -> Result:
        return self._ask("users/validate.json", {"user": self._user})[0]

    def listen(self, awaited: Awaited, on_code: Callable[[str], None]) -> None:
        while codes := awaited():
            time.sleep(POLL_S)
            for code, receipt in codes.items():
                if receipt and receipt not in self._refused_receipts:
                    result, answer = self._ask(f"receipts/{quote(receipt, safe='')}.json", None)
                    if answer.get("acknowledged"):
                        on_code(code)
                    elif result.refused or answer.get("expired"):
                        self._refused_receipts.add(receipt)
                    elif result.trouble:
                        raise FloorwatchError(result.trouble)

    def _tag(self, thread: str, *, closing: bool) -> str:
        """A tag's messages are cancelled for every user of the token, so each user's is different."""
        return hashlib.sha256(f"{self._user} {thread} {closing}".encode()).hexdigest()[:24]

    def _ask(self, path: str, fields: dict[str, object] | None, *, urgent: bool = False) -> tuple[Result, Any]:
        """A POST of the fields or, with none, a GET. Returns the result and the answer's JSON."""
        form = urlencode({"token": self._token, **(fields or {})})
        url, body = (f"{self._api}/{path}?{form}", None) if fields is None else (f"{self._api}/{path}", form.encode())
        with ExitStack() as stack:
            for limit in (_connections,) if urgent else (_lesser, _connections):
                if not limit.acquire(timeout=TIMEOUT_S / 2):
                    return Result("Pushover does not answer", wait_s=REST_S), {}
                stack.callback(limit.release)
            if (rest_s := _resting_until.get(self._api, 0) - time.monotonic()) > 0:
                return Result("Pushover has just failed", wait_s=rest_s), {}
            try:
                with request(url, body) as response:
                    status, answer = response.status, _json_object(response.read())
            except Unreachable as error:
                return Result(str(error)), {}
            if status >= 500:
                _resting_until[self._api] = time.monotonic() + REST_S
        if status == 200 and answer.get("status") == 1:
            return Result(), answer
        if status == 429:
            return Result("the Pushover account has used up its messages for this month", refused=True), {}
        if 400 <= status < 500:
            wrong = " and ".join(key for key in ("user", "token") if key in answer) or "message"
            return Result(f"Pushover refuses the {wrong}, with status {status}", refused=True), {}
        return Result(f"Pushover answers with status {status}", wait_s=REST_S), {}


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError):
        return {}
