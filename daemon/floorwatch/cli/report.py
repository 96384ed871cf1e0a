"""`floorwatch report`."""

import csv
import math
import sys
import time
from pathlib import Path

import click

from floorwatch.cli import options
from floorwatch.cli.when import EXAMPLES, when
from floorwatch.errors import FloorwatchError

PERIOD_S = 30 * 86400


@click.command()
@options.config
@options.state_dir
@click.option("--since", type=when, help=f"{EXAMPLES}.  [default: 30 days before the end]")
@click.option("--until", type=when, help="The end, which is left out.  [default: now]")
@click.option("--room", metavar="NAME", help="Only this room.")
@click.option("--spans", is_flag=True, help="List every unprotected span; with --csv, in place of the totals.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a table for a spreadsheet.")
def report(
    config: Path | None,
    state_dir: Path | None,
    since: float | None,
    until: float | None,
    room: str | None,
    spans: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show a period's alarms, answer times and unprotected time."""
    from floorwatch.cli.listing import inert
    from floorwatch.report import figures, forms
    from floorwatch.store.history import open_history

    if as_json and as_csv:
        raise click.UsageError("choose --json or --csv")
    place = options.find_place(config, state_dir)
    place.state_dir.stat()
    node = _running_node(place.state_dir)
    now = time.time()
    until = min(now, math.inf if until is None else until)
    since = max(0, until - PERIOD_S) if since is None else since
    with open_history(place.state_dir).transaction() as db:
        result = figures.report(db, since, until, now=now, running=node is not None, room=room)
    result.node = place.config.node if place.config else node
    if as_json:
        click.echo(result.model_dump_json())
    elif as_csv:
        rows = forms.span_rows(result) if spans else forms.summary_rows(result)
        csv.writer(sys.stdout).writerows(map(inert, row) for row in rows)
    else:
        click.echo("\n".join(forms.text(result, every_span=spans)))


def _running_node(state_dir: Path) -> str | None:
    from floorwatch.web.control import Control

    try:
        return str(Control(state_dir).status()["node"])
    except FloorwatchError:
        return None


COMMANDS: list[click.Command] = [report]
