"""A plain webhook: each message is a POST of its event, as JSON."""

import json
import socket
import urllib.request
from urllib.parse import urlsplit

from floorwatch.contact_config import Contact
from floorwatch.home.contacts.calls import Call, Result
from floorwatch.outputs.contacts.channel import Channel, result_of
from floorwatch.outputs.web_request import TIMEOUT_S, cause_of, request


class Webhook(Channel):
    def __init__(self, contact: Contact) -> None:
        super().__init__(contact)
        self._url = contact.secret("webhook")

    def send(self, call: Call) -> Result:
        ours = {name: getattr(call, name) for name in ("contact", "title", "text", "urgency", "repeat")}
        body = json.dumps(call.change.model_dump(mode="json", by_alias=True) | ours).encode()
        with request(self._url, body, {"Content-Type": "application/json"}) as response:
            return result_of(response, "the webhook")

    def probe(self) -> Result:
        """Only connects, since any request might set something off."""
        parts = urlsplit(self._url)
        proxy = urllib.request.getproxies().get(parts.scheme)
        if proxy and not urllib.request.proxy_bypass(parts.hostname or ""):
            parts = urlsplit(proxy if "//" in proxy else f"http://{proxy}")
        try:
            port = parts.port or (443 if parts.scheme == "https" else 80)
            socket.create_connection((parts.hostname, port), TIMEOUT_S).close()
        except OSError as error:
            return Result(f"{parts.hostname} cannot be reached ({cause_of(error)})")
        return Result()
