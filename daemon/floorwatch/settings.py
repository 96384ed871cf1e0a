"""TOML files that people write, checked against pydantic models."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from floorwatch.errors import FloorwatchError

T = TypeVar("T", bound=BaseModel)


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111 - it raises nothing for an unknown user


BesideFile = Annotated[Path, AfterValidator(_beside_file)]  # a relative path starts at the file that names it


class Table(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _credential_or_file(path: Path, info: ValidationInfo) -> Path:
    credentials = os.environ.get("CREDENTIALS_DIRECTORY")
    is_credential = credentials and len(path.parts) == 1 and os.access(Path(credentials, path), os.F_OK)
    return Path(credentials or "", path) if is_credential else _beside_file(path, info)


SecretFile = Annotated[Path, AfterValidator(_credential_or_file)]  # a bare name may be that of a systemd credential


class SecretTable(Table):
    """A table in which each secret `key` may be given as `key_file` instead. A file is read only when it is needed."""

    required: ClassVar[tuple[str, ...]] = ()

    def check(self, key: str, secret: str) -> None:
        """Raises ValueError, in words that do not quote the secret."""

    def secret(self, key: str) -> str:
        """Empty if it is not given. Raises FloorwatchError."""
        if not (file := getattr(self, f"{key}_file")):
            return str(getattr(self, key).get_secret_value().strip()) if getattr(self, key) else ""
        secret = read_text(file).strip()
        try:
            self.check(key, secret)
        except ValueError as error:
            raise FloorwatchError(f"{file}: {error}") from None
        return secret

    @model_validator(mode="after")
    def _each_secret_is_given_once(self) -> Self:
        for key in (name.removesuffix("_file") for name in type(self).model_fields if name.endswith("_file")):
            inline, file = getattr(self, key), getattr(self, f"{key}_file")
            if (inline and file) or (key in self.required and not (inline or file)):
                raise ValueError(f"needs either {key} or {key}_file")
            try:
                if inline:
                    self.check(key, self.secret(key))
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
        return self


def checked_url(url: str) -> str:
    """An http or https URL, which may be a secret."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message may quote the URL
        valid = False
    if not (valid and re.fullmatch(r"[!-~]+", url)):
        raise ValueError("write it as https://host/path, with spaces and accents percent-encoded")
    return url


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FloorwatchError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FloorwatchError(f"{path}: not UTF-8 text; save it again as UTF-8") from error


def read_toml(path: Path, shape: type[T]) -> T:
    text = read_text(path)
    try:
        return shape.model_validate(tomllib.loads(text), context=path.parent)
    except tomllib.TOMLDecodeError as error:
        hint = 'write key = "text", with straight quotes and ordinary spaces'
        raise FloorwatchError(f"{path}: not valid TOML: {error}; {hint}") from error
    except ValidationError as error:
        raise FloorwatchError(f"{path}: {explain(error, shape)}") from error


def explain(error: ValidationError, shape: type[BaseModel]) -> str:
    """One line that names each wrong key and what is allowed there."""
    mistakes = []
    for mistake in error.errors():
        where = mistake["loc"]
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in where).lstrip(".")
        words = mistake["msg"].removeprefix("Value error, ")
        if mistake["type"] == "extra_forbidden":
            words = f"unknown key; allowed: {', '.join(_table_at(shape, where[:-1]).model_fields)}"
        elif mistake["type"] == "missing":
            field = _table_at(shape, where[:-1]).model_fields.get(str(where[-1]))
            words = f"required ({field.description})" if field and field.description else "required"
        mistakes.append(f"{key}: {words}" if key else words)
    return " | ".join(mistakes)


def _table_at(shape: type[BaseModel], where: tuple[int | str, ...]) -> type[BaseModel]:
    for part in where:
        if isinstance(part, str) and part in shape.model_fields:
            annotation: Any = shape.model_fields[part].annotation
            tables = [
                t for t in (annotation, *get_args(annotation)) if isinstance(t, type) and issubclass(t, BaseModel)
            ]
            shape = tables[0] if tables else shape
    return shape
