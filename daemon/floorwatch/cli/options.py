"""Options that several commands share, and how they resolve against the config."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from floorwatch.errors import FloorwatchError
from floorwatch.names import DEFAULT_CONFIG, DEFAULT_ROOM, DEFAULT_STATE_DIR, checked_name

if TYPE_CHECKING:
    from floorwatch.config import Config

PATH = click.Path(path_type=Path, readable=False)

config = click.option("--config", type=PATH, metavar="FILE", help=f"[default: {DEFAULT_CONFIG}]")
state_dir = click.option("--state-dir", type=PATH, metavar="DIR", help="[default: the config's]")
room = click.option("--room", metavar="NAME", help="Needed only with several rooms.")
model = click.option("--model", type=PATH, metavar="DIR", help="[default: the config's, or the shipped model]")
channel = click.option("--channel", type=click.IntRange(1), metavar="N", help="Use only this channel; the first is 1.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
by = click.option(
    "--by",
    metavar="NAME",
    default=lambda: os.environ.get("SUDO_USER") or os.environ.get("USER"),
    help="For the history.",
)


@dataclass(frozen=True)
class Place:
    """The box that a command is about."""

    config: "Config | None"
    state_dir: Path

    def room(self, name: str | None) -> str:
        if self.config and self.config.rooms:
            return pick_room(self.config.rooms, name)
        try:
            return checked_name(DEFAULT_ROOM if name is None else name)
        except ValueError as error:
            raise FloorwatchError(f"--room: {error}") from error

    def model_folder(self, given: Path | None = None) -> Path | None:
        return given or (self.config.model if self.config else None)


def find_place(config: Path | None, state_dir: Path | None) -> Place:
    """The box's own config is read unless the command names a config or a state folder."""
    from floorwatch.config import load_config

    loaded = load_config(config) if config or (not state_dir and os.path.exists(DEFAULT_CONFIG)) else None  # noqa: PTH110
    return Place(loaded, state_dir or (loaded.state_dir if loaded else DEFAULT_STATE_DIR))


def pick_room(rooms: list[str], name: str | None) -> str:
    if name is None and len(rooms) == 1:
        return rooms[0]
    if name is None or name not in rooms:
        wrong = "there are several rooms" if name is None else f"no room is called {name!r}"
        raise FloorwatchError(f"{wrong}; choose with --room: {', '.join(rooms)}")
    return name
