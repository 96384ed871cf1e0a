"""The `floorwatch` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import click

from floorwatch.cli import alarms, backup, box, contacts, desk, recordings, report, teaching
from floorwatch.cli.group import PlainErrors


@click.group(
    cls=PlainErrors,
    commands=[
        command
        for each in (recordings, teaching, box, contacts, alarms, backup, report, desk)
        for command in each.COMMANDS
    ],
)
@click.version_option(package_name="floorwatch")
def main() -> None:
    """Listen to a floor sensor and raise an alarm when a person falls."""
