"""Who may use the page over the network. The Unix socket needs none of this: its folder's permissions guard it."""

import ipaddress
import socket
import time
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from floorwatch.config import Web
from floorwatch.web.login import Login, Passwords

MAX_REQUESTS_PER_S = 100
SAFE_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    """With `passwords`, it also asks for a login."""

    def __init__(self, app: ASGIApp, config: Web, passwords: Passwords | None) -> None:
        self._app = Login(app, passwords, port=config.port) if passwords else app
        self._loopback = ipaddress.ip_address(config.host).is_loopback
        box = socket.gethostname().lower()
        self._names = {"localhost", *map(str.lower, config.names), *(() if self._loopback else (box, f"{box}.local"))}
        self._second = 0
        self._requests: dict[str, int] = {}  # in this second, by address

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
        return None

    def _is_ours(self, host: str) -> bool:
        """Nobody can rebind an address, so on a network any address that leads here will do."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return False
