"""The night desk, and its carers' logins."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from floorwatch.cli import options

if TYPE_CHECKING:
    from floorwatch.desk.carers import Carers
    from floorwatch.desk.config import DeskConfig

config = click.option(
    "--config", type=options.PATH, metavar="FILE", default=Path("/etc/floorwatch-desk/desk.toml"), show_default=True
)


def _load(path: Path) -> "DeskConfig":
    from floorwatch.desk.config import DeskConfig
    from floorwatch.settings import read_toml

    return read_toml(path, DeskConfig)


def _carers(path: Path) -> "Carers":
    from floorwatch.desk.carers import Carers

    return Carers(_load(path).carers_file)


@click.command()
@config
def desk(config: Path) -> None:
    """Serve one page for all the flats on a broker."""
    from floorwatch.desk.process import run

    run(_load(config))


@click.group()
def carers() -> None:
    """Manage who may log in to the desk. No restart is needed."""


@carers.command()
@click.argument("name")
@config
def add(name: str, config: Path) -> None:
    """Add a carer, or change their password. It is asked for, or read from a pipe."""
    known = _carers(config)
    if sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().strip("\r\n")
    click.echo(f"{known.add(name, password)} can log in with that password.")


@carers.command()
@click.argument("name")
@config
def remove(name: str, config: Path) -> None:
    """Take a carer's login away, also from pages that are open."""
    _carers(config).remove(name)
    click.echo(f"{name} can no longer log in.")


@carers.command("list")
@config
def list_(config: Path) -> None:
    """List the carers."""
    for name in _carers(config).names():
        click.echo(name)


COMMANDS: list[click.Command] = [desk, carers]
