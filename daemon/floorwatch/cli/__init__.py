"""The `floorwatch` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import click

from floorwatch.cli import alarms, backup, box, recordings, teaching
from floorwatch.cli.group import PlainErrors


@click.group(
    cls=PlainErrors,
    commands=[*recordings.COMMANDS, *teaching.COMMANDS, *box.COMMANDS, *alarms.COMMANDS, *backup.COMMANDS],
)
@click.version_option(package_name="floorwatch")
def main() -> None:
    """Listen to a floor sensor and raise an alarm when a person falls."""
