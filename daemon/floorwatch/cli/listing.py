"""The history as text, JSON or CSV."""

import csv
import sys
from collections.abc import Sequence
from typing import Literal

import click

from floorwatch.replay.text import carried_by
from floorwatch.store.history import Action, Record

NESTED = {"nearest", "weights", "actions"}


def print_entries(entries: Sequence[Record] | Sequence[Action], form: Literal["text", "json", "csv"]) -> None:
    if form == "csv":
        table = csv.writer(sys.stdout)
        columns = [name for name in (type(entries[0]) if entries else Record).model_fields if name not in NESTED]
        table.writerow(columns)
        for entry in entries:
            values = entry.model_dump(mode="json", exclude=NESTED)
            table.writerow(inert(values[column]) for column in columns)
        return
    for entry in entries:
        click.echo(entry.model_dump_json() if form == "json" else _line(entry))
    if not entries and form == "text":
        click.echo("Nothing has been recorded.")


def inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def _kind(record: Record) -> str:
    if record.kind == "near_miss":
        return "near miss" if record.sure else "dropped suspect"
    return "call for help" if record.cause == "help" else "alarm" if record.sure else "alarm (not sure)"


def _line(entry: Record | Action) -> str:
    start = f"{entry.time.astimezone():%Y-%m-%d %H:%M:%S}  {entry.room}"
    if isinstance(entry, Action):
        return f"{start}  {entry.action}, by {entry.by}"
    parts = [
        f"{entry.id[:8]}  {start}",
        "test " * entry.test + _kind(entry),
        f"score {entry.score:.2f}",
        entry.after and f"then {entry.after}",
        entry.taken_by and f"taken by {entry.taken_by}",
        "OPEN" if entry.open else entry.cleared_by and f"cleared by {entry.cleared_by}",
        entry.label and f"labelled {entry.label}",
        None if entry.clarity is None else carried_by(entry.clarity, entry.weights),
        entry.note,
    ]
    return "  ".join(part for part in parts if part)
