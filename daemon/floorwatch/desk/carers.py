"""Who may log in to the desk: a JSON file of names and password hashes, which takes effect as soon as it changes."""

import hashlib
import hmac
import json
import logging
import os
import secrets
import tempfile
import unicodedata
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from floorwatch.config import MIN_PASSWORD
from floorwatch.errors import FloorwatchError
from floorwatch.home.commands import one_line
from floorwatch.settings import read_text
from floorwatch.web.login import Passwords

log = logging.getLogger(__name__)

MONITOR = "prometheus"  # logs in with web.password, and may read only /healthz and /metrics
MAX_NAME = 100
_HASHES = TypeAdapter(dict[str, Annotated[str, Field(pattern=r"^scrypt:[0-9a-f]{32}:[0-9a-f]{64}$")]])


class Carers(Passwords):
    """A name may be typed in any case."""

    def __init__(self, file: Path, monitor_password: str | None = None) -> None:
        super().__init__(self._secret_of)
        self._file, self._monitor_password = file, monitor_password
        self._stamp, self._hashes = self._file_stamp(), self._read()

    def names(self) -> list[str]:
        if (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            try:
                self._hashes = self._read()
            except FloorwatchError as error:  # a slip in an editor must not lock the night shift out
                log.error("%s; the logins from before still hold", error)
        return list(self._hashes)

    def find(self, typed: str) -> str | None:
        """The name as it was added."""
        return next((name for name in self.names() if _folded(name) == _folded(typed)), None)

    def accepts(self, name: str, password: str) -> bool:
        if name == MONITOR:
            return super().accepts(name, password)
        stored = self._secret_of(name) or f"scrypt:{'0' * 32}:"  # so that a stranger waits just as long
        return hmac.compare_digest(stored, _hashed(password, stored.split(":")[1]))

    def add(self, name: str, password: str) -> str:
        """Or changes their password, which logs them out. Returns the name as it is kept."""
        if not 0 < len(name) <= MAX_NAME or name != one_line(name) or ":" in name or _folded(name) == MONITOR:
            raise FloorwatchError(f"a name has 1 to {MAX_NAME} characters and no colon, and is not {MONITOR!r}")
        if len(password) < MIN_PASSWORD:
            raise FloorwatchError(f"a password needs {MIN_PASSWORD} characters or more")
        name = self.find(name) or name
        self._write(self._hashes | {name: _hashed(password, secrets.token_hex(16))})
        return name

    def remove(self, typed: str) -> None:
        if not (gone := self.find(typed)):
            raise FloorwatchError(f"no carer is called {typed!r}; there are: {', '.join(self.names()) or 'none'}")
        self._write({name: hashed for name, hashed in self._hashes.items() if name != gone})

    def _secret_of(self, typed: str) -> str | None:
        if typed == MONITOR:
            return self._monitor_password
        name = self.find(typed)
        return self._hashes[name] if name else None

    def _file_stamp(self) -> tuple[int, int] | None:
        try:
            status = self._file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_ctime_ns

    def _read(self) -> dict[str, str]:
        try:
            return _HASHES.validate_json(read_text(self._file)) if self._file.exists() else {}
        except ValidationError as error:
            raise FloorwatchError(f"{self._file}: not a list of carers as `floorwatch carers` writes it") from error

    def _write(self, hashes: dict[str, str]) -> None:
        """The folder's group may read it, since the desk runs under another user than whoever adds a carer."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self._file.parent, delete=False) as new:
            json.dump(hashes, new, indent=1, ensure_ascii=False)
            new.flush()
            os.fsync(new.fileno())
            folder = self._file.parent.stat()
            if os.geteuid() == 0:
                os.fchown(new.fileno(), folder.st_uid, folder.st_gid)
                os.fchmod(new.fileno(), 0o640)
        Path(new.name).replace(self._file)
        self._stamp, self._hashes = self._file_stamp(), hashes


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _hashed(password: str, salt: str) -> str:
    typed = unicodedata.normalize("NFC", password).encode(errors="replace")
    return f"scrypt:{salt}:{hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=2**14, r=8, p=1, dklen=32).hex()}"
