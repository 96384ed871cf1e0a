"""Who may use the page over the network. The Unix socket needs none of this: its folder's permissions guard it."""

import base64
import hmac
import ipaddress
import socket
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from floorwatch.config import Web

MAX_REQUESTS_PER_S = 100
GUESSES, GUESSES_WITHIN_S = 10, 60.0
SAFE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, config: Web, password: str | None) -> None:
        self._app, self._password = app, password
        self._loopback = ipaddress.ip_address(config.host).is_loopback
        box = socket.gethostname().lower()
        self._names = {"localhost", *map(str.lower, config.names), *(() if self._loopback else (box, f"{box}.local"))}
        self._second = 0
        self._requests: dict[str, int] = {}  # in this second, by address
        self._guesses: dict[str, int] = {}
        self._guesses_since = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *SAFE_HEADERS]
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_safely)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, client, now = Headers(scope=scope), (scope["client"] or [""])[0], time.monotonic()
        if int(now) != self._second:
            self._second, self._requests = int(now), {}
        self._requests[client] = self._requests.get(client, 0) + 1
        if self._requests[client] > MAX_REQUESTS_PER_S:
            return PlainTextResponse(f"At most {MAX_REQUESTS_PER_S} requests a second.", 429, {"Retry-After": "1"})
        host = headers.get("host", "")
        if not self._is_ours(host):
            return PlainTextResponse("Not a name of this box. Use its address, or add the name to web.names.", 403)
        # A link to the page, from Home Assistant say, shows the other site nothing.
        followed_link = (
            scope["path"] == "/" and scope["method"] == "GET" and headers.get("sec-fetch-mode") == "navigate"
        )
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link
        if foreign or headers.get("origin", f"http://{host}").partition("://")[2] != host:
            return PlainTextResponse("Requests from other sites are refused.", 403)
        return self._login(headers.get("authorization"), client, now) if self._password else None

    def _is_ours(self, host: str) -> bool:
        """Nobody can rebind an address, so on a network any address that leads here will do."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return False

    def _login(self, authorization: str | None, client: str, now: float) -> Response | None:
        if now - self._guesses_since > GUESSES_WITHIN_S:
            self._guesses_since, self._guesses = now, {}
        if self._guesses.get(client, 0) >= GUESSES:
            return PlainTextResponse("Too many wrong passwords. Wait a minute.", 429, {"Retry-After": "60"})
        if authorization:
            try:
                given = base64.b64decode(authorization.partition(" ")[2]).partition(b":")[2]
            except ValueError:
                given = b""
            if hmac.compare_digest(given, (self._password or "").encode()):
                return None
            self._guesses[client] = self._guesses.get(client, 0) + 1
        challenge = {"WWW-Authenticate": 'Basic realm="floorwatch", charset="UTF-8"'}
        return PlainTextResponse("Give any user name, and the page's password.", 401, challenge)
