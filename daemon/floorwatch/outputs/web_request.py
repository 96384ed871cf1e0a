"""HTTP requests to services outside the box. Their URLs are secrets, so no error names more than the host."""

import base64
import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from floorwatch import __version__
from floorwatch.errors import FloorwatchError

TIMEOUT_S = 10.0
MAX_BODY_BYTES = 1 << 16


class Unreachable(FloorwatchError):
    """No answer came."""


@dataclass(frozen=True)
class Response:
    status: int
    retry_after_s: float
    stream: IO[bytes]

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def read(self) -> bytes:
        return self.stream.read(MAX_BODY_BYTES)


class _RedirectsOfGetOnly(urllib.request.HTTPRedirectHandler):
    """urllib would turn a redirected POST into a GET with no body, and report success."""

    def redirect_request(self, req: urllib.request.Request, *rest: Any, **named: Any) -> urllib.request.Request | None:
        return super().redirect_request(req, *rest, **named) if req.get_method() == "GET" else None


@cache
def _opener(secure: bool) -> urllib.request.OpenerDirector:
    """The system's certificates are loaded once, since that takes a Pi a good part of a second."""
    context = ssl.create_default_context() if secure else None
    return urllib.request.build_opener(_RedirectsOfGetOnly, urllib.request.HTTPSHandler(context=context))


@contextmanager
def request(
    url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None, *, timeout_s: float = TIMEOUT_S
) -> Iterator[Response]:
    """A POST if there is a body, else a GET. Any status is a Response. Raises Unreachable, also while reading."""
    parts, sent = urlsplit(url), {"User-Agent": f"floorwatch/{__version__}", **(headers or {})}
    if parts.username:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        sent["Authorization"] = "Basic " + base64.b64encode(login.encode()).decode()
    try:
        asked = urllib.request.Request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), body)
        for name, value in sent.items():
            asked.add_unredirected_header(name, value)  # so that no other host is given a token
        try:
            answer = _opener(parts.scheme == "https").open(asked, timeout=timeout_s)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            wait = answer.headers.get("Retry-After", "")
            yield Response(answer.status, float(wait) if wait.isdecimal() else 0, answer)
    except (OSError, http.client.HTTPException, UnicodeError) as error:
        raise Unreachable(f"{parts.hostname} cannot be reached ({cause_of(error)})") from None


def cause_of(error: Exception) -> str:
    reason = getattr(error, "reason", None) if isinstance(error, urllib.error.URLError) else error
    if isinstance(reason, ssl.SSLCertVerificationError):
        return f"its certificate is not accepted: {reason.verify_message}; check the box's clock"
    if isinstance(reason, TimeoutError):
        return "it does not answer"
    return getattr(reason, "strerror", None) or "the connection broke"
