"""Commands about alarms: their history, and what people do with them."""

from pathlib import Path
from typing import Any

import click

from floorwatch.cli import options
from floorwatch.cli.when import EXAMPLES, when

FOR_THE_WHOLE_FLAT = ("away", "cancel")
note = click.option("--note", default="", help="Kept in the history.")


def _command(config: Path | None, state_dir: Path | None, room: str | None, command: str, **fields: Any) -> None:
    from floorwatch.web.control import Control

    control = Control(options.find_place(config, state_dir).state_dir)
    rooms = control.rooms()
    room = rooms[0] if command in FOR_THE_WHOLE_FLAT else options.pick_room(rooms, room)
    click.echo(control.command(room, command, **fields))


def _about_alarm(config: Path | None, state_dir: Path | None, start_of_id: str, command: str, **fields: Any) -> None:
    """Finds the room from the daemon's own list or, for what is not on that, from the history."""
    from floorwatch.ids import find_id
    from floorwatch.store import history
    from floorwatch.web.control import Control

    folder = options.find_place(config, state_dir).state_dir
    control = Control(folder)
    states = [room["state"] for room in control.status()["rooms"]]
    rooms = {alarm["id"]: state["room"] for state in states for alarm in state["alarms"]}
    if found := find_id(start_of_id, rooms):
        room = rooms[found]
    else:
        with history.open_history(folder).transaction() as db:
            record = history.record(db, start_of_id)
        found, room = record.id, record.room
    click.echo(control.command(room, command, id=found, **fields))


@click.command()
@options.config
@options.state_dir
@click.option("--room", metavar="NAME", help="Only this room.")
@click.option("--all", "near_misses", is_flag=True, help="List near misses too.")
@click.option("--review", is_flag=True, help="List what nobody has labelled, the likeliest falls first.")
@click.option("--log", is_flag=True, help="List who did what instead.")
@click.option("--since", type=when, help=f"Only from then on: {EXAMPLES}.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), help="[default: 30, or everything with --since or in an export]"
)
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
def events(
    config: Path | None,
    state_dir: Path | None,
    room: str | None,
    near_misses: bool,
    review: bool,
    log: bool,
    since: float | None,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List or export the history, newest first."""
    from floorwatch.cli.listing import print_entries
    from floorwatch.store import history

    limit = limit or (-1 if as_json or as_csv or since is not None else 30)
    folder = options.find_place(config, state_dir).state_dir
    folder.stat()
    with history.open_history(folder).transaction() as db:
        entries = (
            history.actions(db, room, limit, since)
            if log
            else history.records(db, room=room, near_misses=near_misses, review=review, since=since, limit=limit)
        )
    print_entries(entries, "json" if as_json else "csv" if as_csv else "text")


@click.command()
@click.argument("alarm_id", metavar="ID")
@note
@options.config
@options.state_dir
@options.by
def take(alarm_id: str, note: str, config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """Say that you are on your way. The alarm stays open."""
    _about_alarm(config, state_dir, alarm_id, "take", note=note, by=by)


@click.command()
@click.argument("alarm_id", metavar="ID")
@click.option("--all", "and_earlier", is_flag=True, help="Close every earlier alarm too, in all rooms.")
@note
@options.config
@options.state_dir
@options.by
def ack(
    alarm_id: str, and_earlier: bool, note: str, config: Path | None, state_dir: Path | None, by: str | None
) -> None:
    """Close an open alarm, by its id or the start of it."""
    _about_alarm(config, state_dir, alarm_id, "ack_all" if and_earlier else "ack", note=note, by=by)


@click.command()
@click.argument("alarm_id", metavar="ID")
@options.config
@options.state_dir
@options.by
def reopen(alarm_id: str, config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """Open an alarm again that was closed in the last hour."""
    _about_alarm(config, state_dir, alarm_id, "reopen", by=by)


@click.command()
@click.argument("event_id", metavar="ID")
@click.argument("verdict", type=click.Choice(["false", "real", "undo"]))
@note
@options.config
@options.state_dir
@options.by
def label(event_id: str, verdict: str, note: str, config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """Mark an alarm or near miss as false or real, and teach the room."""
    _about_alarm(config, state_dir, event_id, "label", label=verdict, note=note, by=by)


@click.command()
@options.config
@options.state_dir
@options.by
def cancel(config: Path | None, state_dir: Path | None, by: str | None) -> None:
    """The resident's "I am fine", while the box waits before it calls."""
    _command(config, state_dir, None, "cancel", by=by)


@click.command("call-for-help")
@options.config
@options.state_dir
@options.room
@options.by
def call_for_help(config: Path | None, state_dir: Path | None, room: str | None, by: str | None) -> None:
    """Raise a real alarm now, even in a pause."""
    _command(config, state_dir, room, "help", by=by)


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
@click.option("--loud", is_flag=True, help="Make the phones ring as they would for a fall.")
def test_alarm(config: Path | None, state_dir: Path | None, room: str | None, by: str | None, loud: bool) -> None:
    """Raise an alarm that is marked as a test."""
    _command(config, state_dir, room, "test", by=by, loud=loud)


COMMANDS: list[click.Command] = [events, take, ack, reopen, label, cancel, call_for_help, pause, away, test_alarm]
