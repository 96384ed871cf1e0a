"""The report as text, and as rows for a spreadsheet."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from floorwatch.report.figures import Answered, Figures, Report, UnprotectedSpan

LONGEST_SHOWN = 10
OUTCOME_WORDS = {
    "resolved": "resolved",
    "false_alarm": "false alarms",
    "cancelled": "cancelled by the resident",
    "lapsed": "closed by a restore",
    "open": "still open",
}
REASON_WORDS = {
    "off": "the box was off",
    "deaf": "could not hear",
    "uncalibrated": "had lost its lessons",
    "unreachable": "nobody could be reached",
    "nobody_to_wake": "nobody was set up to wake",
}


def text(report: Report, *, every_span: bool) -> Iterator[str]:
    yield f"{report.node or 'Report'}: {_local(report.since)} to {_local(report.until)} {report.until.astimezone():%Z}"
    yield ""
    yield from _alarms(report)
    yield ""
    yield from _protection(report)
    if len(report.rooms) > 1:
        yield "\nBy room"
        for name, room in report.rooms.items():
            answered = f", {room.within_60_s.count} answered within 60 s" * bool(room.within_60_s.of)
            unprotected = f"; unprotected for {duration(room.unprotected_s)}" * bool(room.recorded_s)
            yield f"  {name}: {room.alarms} alarm{'s' * (room.alarms != 1)}{answered}{unprotected}"
    longest = sorted(report.spans, key=lambda span: -span.seconds)[: None if every_span else LONGEST_SHOWN]
    if len(longest) < len(report.spans):
        yield f"\nThe {len(longest)} longest of {len(report.spans)} unprotected spans (--spans lists all)"
    elif longest:
        yield "\nUnprotected spans"
    for span in sorted(longest, key=lambda span: span.start):
        yield f"  {_local(span.start)}  {duration(span.seconds):>11}  {span.room}: {span.message}"


def summary_rows(report: Report) -> list[list[Any]]:
    """A heading, the whole flat with no room, and then each room."""
    period = report.model_dump(mode="json", include={"node", "since", "until"})
    rows = [period | {"room": name} | _flat(each) for name, each in [(None, report), *report.rooms.items()]]
    return [list(rows[0]), *([row.get(column) for column in rows[0]] for row in rows)]


def span_rows(report: Report) -> list[list[Any]]:
    rows = [[report.node, *span.model_dump(mode="json").values()] for span in report.spans]
    return [["node", *UnprotectedSpan.model_fields], *rows]


def duration(seconds: float) -> str:
    """In its two largest units."""
    if 0 < seconds < 1:
        return "under 1 s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min"), (rest, "s")]
    first = next((index for index, (count, _) in enumerate(parts) if count), 3)
    return " ".join(f"{count} {unit}" for count, unit in parts[first : first + 2] if count) or "0 s"


def _alarms(report: Report) -> Iterator[str]:
    yield f"Alarms: {report.alarms}" + f" (and {report.tests} test{'s' * (report.tests != 1)})" * bool(report.tests)
    for outcome, count in report.outcomes.items():
        if count:
            yield _line(OUTCOME_WORDS[outcome], str(count))
    if report.within_60_s.of:
        yield "\nAnswered by a person"
        yield _line("within 60 s", _answered(report.within_60_s))
        yield _line("within 180 s", _answered(report.within_180_s))
    if report.median_answer_s is not None and report.slowest_answer_s is not None:
        yield _line("median", duration(report.median_answer_s))
        yield _line("slowest", duration(report.slowest_answer_s))


def _protection(report: Report) -> Iterator[str]:
    if report.protected_share is None:
        yield "Protection: nothing was recorded in this period."
        return
    share, recorded = _percent(report.protected_share, 2), duration(report.recorded_s)
    yield f"Unprotected: {duration(report.unprotected_s)} (protected for {share} of {recorded})"
    for reason, seconds in sorted(report.unprotected_by_reason_s.items(), key=lambda pair: -pair[1]):
        if seconds:
            yield _line(REASON_WORDS.get(reason, reason), duration(seconds))
    if (unknown_s := (report.until - report.since).total_seconds() - report.recorded_s) >= 1:
        yield f"Nothing was recorded for the other {duration(unknown_s)} of the period."


def _flat(figures: Figures) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in figures.model_dump(include=set(Figures.model_fields)).items():
        column = {"outcomes": "{}", "unprotected_by_reason_s": "{}_s"}.get(name, name + "_{}")
        row |= {column.format(key): each for key, each in value.items()} if isinstance(value, dict) else {name: value}
    return row


def _answered(answered: Answered) -> str:
    return (
        "none due yet"
        if answered.share is None
        else f"{answered.count} of {answered.of} ({_percent(answered.share, 1)})"
    )


def _percent(share: float, digits: int) -> str:
    """Rounded down, so that a target which was missed never reads as met."""
    return f"{math.floor(round(share * 10 ** (digits + 2), 6)) / 10**digits:g}%"


def _line(what: str, value: str) -> str:
    return f"  {what:<28}{value}"


def _local(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
