"""`floorwatch enroll` with no file: the running daemon listens, and what it took is shown before it is taught."""

import sys
import time
from typing import Any

import click

from floorwatch.cli import options
from floorwatch.errors import FloorwatchError
from floorwatch.web.control import Control

MOST_KEPT = 500  # of the sounds, which come likeliest first; the numbers of more would not fit in a command


def enroll_live(place: options.Place, room: str | None, kind: str, seconds: float, *, yes: bool) -> None:
    control = Control(place.state_dir)
    room = options.pick_room(control.rooms(), room)
    click.echo(control.command(room, "listen", kind=f"enroll_{kind}", seconds=seconds))
    click.echo("Drop the dummy once. Nobody should fall." if kind == "fall" else "Do what is usual in this room.")
    proposal = _await_proposal(control, room)
    sounds = control.proposal(room, proposal)["sounds"][: 1 if kind == "fall" else MOST_KEPT]
    if numbers := _choose(sounds, yes=yes):
        click.echo(control.command(room, "keep", proposal=proposal, sounds=numbers, despite_doubts=True))
        return
    control.command(room, "discard", proposal=proposal)
    if kind == "normal":
        click.echo("Nothing was learned.")
    elif sounds:
        raise FloorwatchError("nothing was enrolled; drop the dummy again, or add --yes to enrol it despite a doubt")
    else:
        raise FloorwatchError("no impact was heard, so nothing was enrolled; check the gain, and drop the dummy again")


def _await_proposal(control: Control, room: str) -> str:
    try:
        while True:
            time.sleep(0.5)
            progress = next(each["progress"] for each in control.status()["rooms"] if each["state"]["room"] == room)
            if not progress or progress["phase"] == "kept":
                raise FloorwatchError("the enrolment was ended from elsewhere")
            if progress["proposal"]:
                return str(progress["proposal"])
    except KeyboardInterrupt:
        control.command(room, "resume", discard=True)
        raise


def _choose(sounds: list[Any], *, yes: bool) -> list[int]:
    """At a terminal it asks. A script gets the sounds about which there is no doubt, or with `yes`, all of them."""
    asking = sys.stdin.isatty() and not yes
    numbers = []
    for number, sound in enumerate(sounds):
        click.echo(f"Heard {sound['where']}, {sound['over_db']} dB over the background. {' '.join(sound['doubts'])}")
        if yes or not sound["doubts"] or (asking and click.confirm("Keep it even so?")):
            numbers.append(number)
        elif not asking:
            click.echo("It is left out.")
    if asking and numbers and not click.confirm("Set up, on the page, can play it. Teach this to the room?"):
        return []
    return numbers
