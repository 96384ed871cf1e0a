"""`floorwatch enroll`: teaching a room, and managing what it has been taught."""

from pathlib import Path
from typing import Literal

import click

from floorwatch.cli import options
from floorwatch.errors import FloorwatchError
from floorwatch.ids import find_id


@click.group()
def enroll() -> None:
    """Teach a room its falls and its ordinary sounds."""


def _teaching(kind: Literal["fall", "normal"], live_s: int, help_text: str) -> None:
    @enroll.command(kind, help=help_text)
    @click.argument("paths", metavar="[PATH]...", nargs=-1)
    @options.config
    @options.state_dir
    @options.room
    @options.model
    @options.channel
    @click.option("--seconds", type=float, default=live_s, show_default=True, help="How long to listen without a PATH.")
    @click.option("--yes", is_flag=True, help="Without a PATH: learn what was heard without asking, even if in doubt.")
    def command(
        paths: tuple[str, ...],
        config: Path | None,
        state_dir: Path | None,
        room: str | None,
        model: Path | None,
        channel: int | None,
        seconds: float,
        yes: bool,
    ) -> None:
        place = options.find_place(config, state_dir)
        if not paths:
            from floorwatch.cli.live_enrollment import enroll_live

            enroll_live(place, room, kind, seconds, yes=yes)
            return
        from floorwatch.detect.model import Model
        from floorwatch.store.lessons import Lessons
        from floorwatch.teach.recordings import enroll_recordings

        lessons, loaded = Lessons(place.state_dir), Model(place.model_folder(model))
        failed = False
        for outcome in enroll_recordings(lessons, loaded, place.room(room), kind, paths, channel=channel):
            failed |= (error := isinstance(outcome, FloorwatchError))
            click.echo(f"Error: {outcome}" if error else outcome, err=error)
        raise SystemExit(int(failed))


_teaching("fall", 45, "Learn one fall from each recording or, with no PATH, from the running daemon's sensor.")
_teaching("normal", 300, "Learn ordinary sounds from recordings or, with no PATH, from the running daemon's sensor.")


@enroll.command("list")
@options.config
@options.state_dir
@click.option("--room", metavar="NAME", help="Only this room.")
@options.as_json
def list_lessons(config: Path | None, state_dir: Path | None, room: str | None, as_json: bool) -> None:
    """List the enrolments."""
    from floorwatch.store.lessons import Lessons

    lessons = Lessons(options.find_place(config, state_dir).state_dir).all(room)
    for each in lessons:
        when = f"{each.time.astimezone():%Y-%m-%d %H:%M}"
        line = f"{each.id[:8]}  {when}  {each.room}  {each.kind}  sounds: {each.sounds}  from {each.origin}"
        click.echo(each.model_dump_json() if as_json else line)
    if not lessons and not as_json:
        click.echo("Nothing has been enrolled.")


@enroll.command()
@click.argument("lesson_id", metavar="ID")
@options.config
@options.state_dir
def remove(lesson_id: str, config: Path | None, state_dir: Path | None) -> None:
    """Forget an enrolment, by its id or the start of it."""
    from floorwatch.store.lessons import Lessons

    lessons = Lessons(options.find_place(config, state_dir).state_dir)
    rooms = {each.id: each.room for each in lessons.all()}
    if not (found := find_id(lesson_id, rooms)):
        raise FloorwatchError(f"{lesson_id!r} is not the id of one enrolment; `floorwatch enroll list` shows them")
    lessons.remove(found)
    click.echo(f"Removed {found} from {rooms[found]}.")


@enroll.command()
@click.argument("old_room", metavar="OLD")
@options.config
@options.state_dir
@options.room
def move(old_room: str, config: Path | None, state_dir: Path | None, room: str | None) -> None:
    """Give a renamed room the enrolments that it had under its OLD name."""
    from floorwatch.store.lessons import Lessons

    place = options.find_place(config, state_dir)
    lessons, room = Lessons(place.state_dir), place.room(room)
    if not lessons.all(old_room):
        raise FloorwatchError(f"nothing has been enrolled in {old_room}; `floorwatch enroll list` shows the rooms")
    if lessons.all(room):
        raise FloorwatchError(f"{room} has enrolments of its own; use `floorwatch enroll export` and `import`")
    click.echo(f"Moved {lessons.move(old_room, room)} enrolments from {old_room} to {room}.")


@enroll.command()
@click.argument("file", type=options.PATH)
@options.config
@options.state_dir
@options.room
def export(file: Path, config: Path | None, state_dir: Path | None, room: str | None) -> None:
    """Write a room's enrolments to a new zip FILE."""
    from floorwatch.store.lessons import Lessons
    from floorwatch.teach.archive import write_archive

    place = options.find_place(config, state_dir)
    lessons, room = Lessons(place.state_dir), place.room(room)
    if not (kept := lessons.all(room)):
        raise FloorwatchError(f"nothing has been enrolled in {room}")
    write_archive(file, [(lesson, lessons.snippets(lesson.id)) for lesson in kept])
    click.echo(f"Wrote {len(kept)} enrolments of {room} to {file}.")


@enroll.command("import")
@click.argument("file", type=options.PATH)
@options.config
@options.state_dir
@options.room
@options.model
def import_lessons(
    file: Path, config: Path | None, state_dir: Path | None, room: str | None, model: Path | None
) -> None:
    """Teach a room from an exported FILE, with the same checks as any lesson."""
    from floorwatch.detect.model import Model
    from floorwatch.store.lessons import Lessons
    from floorwatch.teach.recordings import import_archive

    place = options.find_place(config, state_dir)
    for words in import_archive(Lessons(place.state_dir), Model(place.model_folder(model)), place.room(room), file):
        click.echo(words)


COMMANDS: list[click.Command] = [enroll]
