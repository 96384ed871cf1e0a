"""The ids of alarms, events and lessons, which people may shorten."""

import uuid
from collections.abc import Iterable

SHORTEST = 4


def new_id() -> str:
    return str(uuid.uuid4())


def find_id(start: str, ids: Iterable[str]) -> str | None:
    """The one id that begins with `start`; None if there are several or none, or if `start` is too short."""
    matches = [each for each in ids if each.startswith(start)] if len(start) >= SHORTEST else []
    return matches[0] if len(matches) == 1 else None
