"""Logging in: with a form, which gives a browser a cookie, or with HTTP Basic for programs.

A cookie is signed with its user's password, so it outlasts a restart, and ends when that password changes.
"""

import base64
import hashlib
import hmac
import time
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote, unquote

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

GUESSES, GUESSES_WITHIN_S = 10, 60.0
COOKIE_S = 400 * 86400  # the most that browsers allow: nobody should have to look for a password during an alarm
MAX_FORM_BYTES = 4096
MAX_KNOWN_COOKIES = 1000
PAGE_FILES = (".js", ".css", ".svg", ".txt")


class Passwords:
    """Who may log in. To keep only hashes, override `accepts`, and let `secret_of` give the hash."""

    def __init__(self, secret_of: Callable[[str], str | None]) -> None:
        self.secret_of = secret_of  # by name; None for a stranger

    def accepts(self, name: str, password: str) -> bool:
        secret = self.secret_of(name)
        return secret is not None and hmac.compare_digest(password.encode(), secret.encode())


class _Form(BaseModel):
    name: str
    password: str


class _Refused(Exception):
    def __init__(self, status: int, words: str) -> None:
        self.status, self.words = status, words


class Login:
    """Passes on the page's own files, and whatever comes from a known user, whose name is then `scope["user"]`."""

    def __init__(self, app: ASGIApp, passwords: Passwords, *, port: int) -> None:
        self._app, self._passwords = app, passwords
        self._cookie = f"floorwatch{port}"  # a host's ports share their cookies
        self._wrong: dict[str, set[int]] = {}  # by address: hashes of what it has tried
        self._wrong_since = 0.0
        self._known: set[str] = set()  # cookies that have been right, and so are no guesses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = Request(scope, receive), scope["path"]
        answer = self._app
        try:
            if (request.method, path) == ("POST", "/api/login"):
                answer = await self._log_in(request)
            elif (request.method, path) == ("POST", "/api/logout"):
                answer = response = JSONResponse({})
                response.delete_cookie(self._cookie)
            elif path.startswith("/api/") or not (path == "/" or path.endswith(PAGE_FILES)):
                scope["user"] = self._user(request)
        except _Refused as refused:
            headers = {"Retry-After": "60"} if refused.status == 429 else {}
            if refused.status == 401 and "x-requested-with" not in request.headers:  # the page has a form of its own
                headers["WWW-Authenticate"] = 'Basic realm="floorwatch", charset="UTF-8"'
            answer = PlainTextResponse(refused.words, refused.status, headers)
        await answer(scope, receive, send)

    async def _log_in(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        try:
            if not (length.isdecimal() and int(length) <= MAX_FORM_BYTES):
                raise _Refused(413, "That name or password is too long.")
            form = _Form.model_validate_json(await request.body())
        except ValidationError:
            raise _Refused(400, "Send a name and a password.") from None
        if not self._try(request, (form.name, form.password), self._passwords.accepts):
            raise _Refused(401, "That is not the password for this page.")
        response = JSONResponse({"name": form.name})
        cookie = f"{quote(form.name, safe='')}.{self._signature(form.name)}"
        secure = request.url.scheme == "https"
        response.set_cookie(self._cookie, cookie, max_age=COOKIE_S, httponly=True, samesite="strict", secure=secure)
        return response

    def _user(self, request: Request) -> str:
        if cookie := request.cookies.get(self._cookie):
            quoted, _, signature = cookie.rpartition(".")
            signed = (unquote(quoted), signature)
            if self._is_signed(*signed) if cookie in self._known else self._try(request, signed, self._is_signed):
                if len(self._known) < MAX_KNOWN_COOKIES:
                    self._known.add(cookie)
                return signed[0]
        if authorization := request.headers.get("authorization"):
            try:
                name, _, password = base64.b64decode(authorization.partition(" ")[2]).decode().partition(":")
            except ValueError:
                name = password = ""
            if self._try(request, (name, password), self._passwords.accepts):
                return name
        raise _Refused(401, "Log in first.")

    def _try(self, request: Request, given: tuple[str, str], is_right: Callable[[str, str], bool]) -> bool:
        """Limits guessing. To repeat one wrong login, as an open page does after a change of password, is one guess."""
        address, now = request.client.host if request.client else "", time.monotonic()
        if now - self._wrong_since > GUESSES_WITHIN_S:
            self._wrong_since, self._wrong = now, {}
        if len(self._wrong.get(address, ())) >= GUESSES:
            raise _Refused(429, "Too many wrong passwords. Wait a minute.")
        if not (right := is_right(*given)):
            self._wrong.setdefault(address, set()).add(hash(given))
        return right

    def _is_signed(self, name: str, signature: str) -> bool:
        expected = self._signature(name)
        return expected is not None and hmac.compare_digest(signature.encode(), expected.encode())

    def _signature(self, name: str) -> str | None:
        secret = self._passwords.secret_of(name)
        return None if secret is None else hmac.new(_key(secret), name.encode(), "sha256").hexdigest()


@lru_cache(256)
def _key(secret: str) -> bytes:
    """Slow to work out, so that a cookie does not give a password away."""
    return hashlib.pbkdf2_hmac("sha256", secret.encode(), b"floorwatch login", 100_000)
