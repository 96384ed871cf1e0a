"""TOML files that people write, checked against pydantic models."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo

from floorwatch.errors import FloorwatchError

T = TypeVar("T", bound=BaseModel)


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", os.path.expanduser(path))  # noqa: PTH111 - it raises nothing for an unknown user


BesideFile = Annotated[Path, AfterValidator(_beside_file)]  # a relative path starts at the file that names it


class Table(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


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
