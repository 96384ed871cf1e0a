"""Commands about alarms: their history, and what people do with them."""

from pathlib import Path
from typing import Any

import click

from floorwatch.cli import options


def _command(config: Path | None, state_dir: Path | None, room: str | None, command: str, **fields: Any) -> None:
    from floorwatch.web.control import Control

    control = Control(options.find_place(config, state_dir).state_dir)
    rooms = control.rooms()
    click.echo(control.command(rooms[0] if command == "away" else options.pick_room(rooms, room), command, **fields))


@click.command()
@options.config
@options.state_dir
@click.option("--room", metavar="NAME", help="Only this room.")
@click.option("--all", "near_misses", is_flag=True, help="List near misses too.")
@click.option("--review", is_flag=True, help="List what nobody has labelled, the likeliest falls first.")
@click.option("--log", is_flag=True, help="List who did what instead.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="[default: 30, or everything in an export]")
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
def events(
    config: Path | None,
    state_dir: Path | None,
    room: str | None,
    near_misses: bool,
    review: bool,
    log: bool,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List or export the history, newest first."""
    from floorwatch.cli.listing import print_entries
    from floorwatch.store import history

    limit = limit or (-1 if as_json or as_csv else 30)
    folder = options.find_place(config, state_dir).state_dir
    folder.stat()
    with history.open_history(folder).transaction() as db:
        entries = (
            history.actions(db, room, limit)
            if log
            else history.records(db, room=room, near_misses=near_misses, review=review, limit=limit)
        )
    print_entries(entries, "json" if as_json else "csv" if as_csv else "text")


@click.command()
@click.argument("alarm_id", metavar="ID")
@options.config
@options.state_dir
@options.by
def ack(alarm_id: str, config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """Acknowledge an open alarm, by its id or the start of it."""
    from floorwatch.errors import FloorwatchError
    from floorwatch.web.control import Control

    control = Control(options.find_place(config, state_dir).state_dir)
    alarms = [alarm for room in control.status()["rooms"] for alarm in room["state"]["alarms"]]
    named = [alarm for alarm in alarms if len(alarm_id) >= 4 and alarm["id"].startswith(alarm_id)]
    if len(named) != 1:
        listed = ", ".join(alarm["id"] for alarm in alarms) or "none"
        raise FloorwatchError(f"{alarm_id!r} is not the id of one open alarm; open: {listed}")
    click.echo(control.command(named[0]["room"], "ack", id=named[0]["id"], by=by))


@click.command()
@click.argument("event_id", metavar="ID")
@click.argument("verdict", type=click.Choice(["false", "real", "undo"]))
@click.option("--note", default="", help="Kept with the label.")
@options.config
@options.state_dir
@options.by
def label(event_id: str, verdict: str, note: str, config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """Mark an alarm or near miss as false or real, and teach the room."""
    from floorwatch.store import history

    with history.open_history(options.find_place(config, state_dir).state_dir).transaction() as db:
        record = history.record(db, event_id)
    _command(config, state_dir, record.room, "label", id=record.id, label=verdict, note=note, by=by)


@click.command()
@click.argument("minutes", type=float, default=60)
@click.option("--end", is_flag=True, help="End the pause now.")
@options.config
@options.state_dir
@options.room
@options.by
def pause(
    minutes: float, end: bool, config: Path | None, state_dir: Path | None, room: str | None, by: str | None
) -> None:
    """Send one room's falls as tests for MINUTES (60; at most 480)."""
    if end:
        _command(config, state_dir, room, "resume", discard=True, by=by)
    else:
        _command(config, state_dir, room, "pause", minutes=minutes, by=by)


@click.command()
@click.argument("setting", type=click.Choice(["on", "off"]))
@options.config
@options.state_dir
@options.by
def away(setting: str, config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """Stop or restart the reporting of long inactivity."""
    _command(config, state_dir, None, "away", on=setting == "on", by=by)


@click.command("test-alarm")
@options.config
@options.state_dir
@options.room
@options.by
def test_alarm(config: Path | None, state_dir: Path | None, room: str | None, by: str | None) -> None:
    """Raise an alarm that is marked as a test."""
    _command(config, state_dir, room, "test", by=by)


COMMANDS: list[click.Command] = [events, ack, label, pause, away, test_alarm]
