"""The type of --since and --until."""

import re
import time
from datetime import datetime

EXAMPLES = "2027-01-31, '2027-01-31 22:00', or 90m, 12h, 7d, 4w ago"
UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def when(text: str) -> float:
    """Seconds since the epoch, from a date, a date and time (local unless it has a zone), or a time ago."""
    if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])(?: ago)?", text.strip()):
        return max(0.0, time.time() - float(ago[1]) * UNITS_S[ago[2]])
    try:
        return max(0.0, datetime.fromisoformat(text.strip()).timestamp())
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is no date or time; write {EXAMPLES}") from None
