"""Commands that save a box's data, and bring it back."""

from pathlib import Path

import click

from floorwatch.cli import options
from floorwatch.errors import FloorwatchError


@click.command()
@click.argument("file", type=options.PATH)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@options.config
@options.state_dir
def backup(file: Path, force: bool, config: Path | None, state_dir: Path | None) -> None:
    """Save the history and the enrolments as a zip. The daemon may be running."""
    from floorwatch.backup import back_up

    if not file.parent.is_dir():
        raise FloorwatchError(f"{file.parent}: no such folder")
    if file.exists() and not (force and file.is_file()):
        raise FloorwatchError(f"{file} exists; choose another name, or add --force to replace a file")
    back_up(options.find_place(config, state_dir).state_dir, file)
    click.echo(f"Saved {click.format_filename(file)}.")


@click.command()
@click.argument("file", type=options.PATH)
@options.config
@options.state_dir
def restore(file: Path, config: Path | None, state_dir: Path | None) -> None:
    """Add whatever a backup holds and this box lacks. The daemon may be running."""
    from floorwatch.backup import restore as restore_from
    from floorwatch.detect.model import Model

    place, failed = options.find_place(config, state_dir), False
    for outcome in restore_from(file, place.state_dir, Model(place.model_folder())):
        wrong = isinstance(outcome, FloorwatchError)
        click.echo(f"Error: {outcome}" if wrong else outcome, err=wrong)
        failed |= wrong
    raise SystemExit(int(failed))


COMMANDS: list[click.Command] = [backup, restore]
