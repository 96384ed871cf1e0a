"""One event of a replay as a line, for people or for programs."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from floorwatch.replay.files import Found


def json_line(found: "Found") -> str:
    return json.dumps({key: value for key, value in found._asdict().items() if value is not None})


def text_line(found: "Found") -> str:
    minutes, seconds = divmod(round(found.offset_s, 2), 60)
    kind = "FALL" if found.fall else "bounce" if found.bounce else "step" if found.walking else "-"
    parts = [
        click.format_filename(found.file),
        f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:05.2f}",
        f"{kind:6}",
        f"score {found.score:.2f}",
        f"level {found.level_db:.0f} dB",
    ]
    if found.sure is False:
        parts.append("a suspect, and no walk followed")
    elif found.suspect and not found.bounce:
        parts.append("a suspect, dropped because a walk followed")
    if found.clarity is not None and found.weights:
        parts.append(carried_by(found.clarity, found.weights))
    return "  ".join(parts)


def carried_by(clarity: float, weights: Mapping[str, float]) -> str:
    """The clarity, near -1 for a clear fall, and the scorers that weighed most in it."""
    heavy = sorted((item for item in weights.items() if item[1] >= 0.1), key=lambda item: -item[1])
    return f"clarity {clarity:+.2f} ({', '.join(f'{name} {weight:.1f}' for name, weight in heavy)})"
