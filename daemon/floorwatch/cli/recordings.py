"""Commands that play recordings through the detector."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from floorwatch.cli import options
from floorwatch.errors import FloorwatchError

if TYPE_CHECKING:
    from floorwatch.replay.files import Found


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.as_json
@click.option("--all", "everything", is_flag=True, help="Print every gated event, not only alarms.")
@click.option("--rank", is_flag=True, help="Print the likeliest falls, best first.")
@click.option("--top", type=click.IntRange(1, 10_000), default=20, show_default=True, help="How many to rank.")
@click.option("--plot", type=options.PATH, metavar="FILE", help="Draw one recording, as PNG, SVG or PDF.")
@click.option("--mqtt", metavar="HOST:PORT", help="Publish each alarm there, as a test.")
@options.channel
@options.config
@options.state_dir
@options.room
@options.model
def replay(
    paths: tuple[str, ...],
    as_json: bool,
    everything: bool,
    rank: bool,
    top: int,
    plot: Path | None,
    mqtt: str | None,
    channel: int | None,
    config: Path | None,
    state_dir: Path | None,
    room: str | None,
    model: Path | None,
) -> None:
    """Find falls in files, folders or standard input (-)."""
    from floorwatch.audio.files import expand
    from floorwatch.config import load_config
    from floorwatch.replay.files import Job, replay_files
    from floorwatch.replay.progress import Progress
    from floorwatch.replay.text import json_line, text_line
    from floorwatch.store.database import make_state_dir

    # Only what the command names counts, so a replay gives the same result on any machine.
    place = options.Place(loaded := load_config(config) if config else None, Path())
    if state_dir:
        make_state_dir(state_dir)
    job = Job(
        model=place.model_folder(model),
        state_dir=state_dir or (loaded.state_dir if loaded else None),
        room=place.room(room),
        channel=channel,
        by_fusion=bool(loaded and loaded.alarms.decide == "fusion"),
        keep="ranked" if rank else "all" if everything or plot else "alarms",
    )
    files = list(expand(paths))
    if plot and (len(files) > 1 or files == ["-"] or rank):
        raise FloorwatchError("--plot takes one file, and no --rank")
    line = json_line if as_json else text_line
    failed, alarms, kept = False, 0, []
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(len(files)))
        if mqtt:
            from floorwatch.outputs.mqtt.replay import publisher

            publish = stack.enter_context(publisher(mqtt, loaded, job.room))
        for found in replay_files(files, job, progress.at):
            if isinstance(found, FloorwatchError):
                failed = True
                progress.clear()
                click.echo(f"Error: {found}", err=True)
                continue
            alarms += found.fall
            if mqtt and found.fall:
                publish(found)
            if rank or plot:
                kept.append(found)
            if rank and len(kept) > 4 * top:
                kept = _likeliest(kept, top)
            if not rank and (found.fall or everything):
                progress.clear()
                click.echo(line(found))
    if rank:
        for found in _likeliest(kept, top):
            click.echo(line(found))
    if plot and not failed:
        from floorwatch.replay.plot import draw

        draw(files[0], job, kept, plot)
    if not (as_json or alarms or failed):
        click.echo("No fall was found.", err=True)
    sys.exit(int(failed))


def _likeliest(kept: list["Found"], top: int) -> list["Found"]:
    return sorted(kept, key=lambda found: (found.clarity or 0, -found.score))[:top]


@click.command()
@click.option("--serve", is_flag=True, help="Serve the page for a pretend flat, until Ctrl-C.")
@click.option("--port", type=click.IntRange(1, 65535), default=8437, show_default=True, help="Of the page.")
def demo(serve: bool, port: int) -> None:
    """Play a synthetic scene through the shipped model."""
    from floorwatch import demo as scene

    click.echo("This scene is synthetic: it shows how floorwatch works, not how accurate it is.\n")
    if serve:
        from floorwatch import demo_flat

        click.echo(f"{demo_flat.GUIDE}\n")
        demo_flat.serve(port)
    else:
        for line in scene.narrate():
            click.echo(line)


COMMANDS: list[click.Command] = [demo, replay]
