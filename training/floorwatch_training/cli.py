"""The `floorwatch-train` command."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

import click

from floorwatch.cli import options
from floorwatch.cli.group import PlainErrors
from floorwatch.errors import FloorwatchError

if TYPE_CHECKING:
    from collections.abc import Callable

corpus_argument = click.argument("corpus", type=options.PATH)
recipe_option = click.option(
    "--recipe", default="default", show_default=True, help="A TOML file, `default` or `paper`."
)


def work_option(default: str) -> "Callable[[Callable[..., None]], Callable[..., None]]":
    words = "For checkpoints, results and reports. A second run takes up what is there."
    return click.option("--work", type=options.PATH, default=default, show_default=True, metavar="DIR", help=words)


@click.group(cls=PlainErrors)
def main() -> None:
    """Train and measure floorwatch models. CORPUS is a manifest, its folder, or a folder of class folders."""
    if not importlib.util.find_spec("torch"):
        raise FloorwatchError("training needs more libraries; in floorwatch's folder, run: pip install '.[train]'")


@main.command()
@corpus_argument
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="The model folder to write.")
@recipe_option
@click.option("--seed", type=click.IntRange(0), help="[default: the recipe's]")
@click.option(
    "--enrolment", "export", type=options.PATH, metavar="EXPORT", help="Train with a room's exported enrolments too."
)
@work_option("runs/models")
def train(corpus: Path, out: Path, recipe: str, seed: int | None, export: Path | None, work: Path) -> None:
    """Train a model and write its folder."""
    from floorwatch.teach.archive import read_archive
    from floorwatch_training.corpus import read_corpus
    from floorwatch_training.recipe import load_recipe

    chosen, clips = load_recipe(recipe), read_corpus(corpus)
    enrolled = read_archive(export) if export else []
    out.mkdir(parents=True, exist_ok=True)
    from floorwatch_training.build import build

    model = build(clips, chosen if seed is None else chosen.model_copy(update={"seed": seed}), out, work, enrolled)
    click.echo(f"Wrote {out}: {len(model.bank.labels)} templates, {model.bank.falls} of them falls.")


@main.command()
@click.argument("corpus", type=options.PATH, required=False)
@recipe_option
@work_option("runs/models")
@click.option(
    "--retrain-shots",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also compare `train --enrolment` with the bank alone, for N shots of each room that has other sound too.",
)
@click.option("--set-aside", is_flag=True, help="With --model: measure on the recipe's set-aside sources alone.")
@click.option("--recordings", multiple=True, metavar="PATH", help="In place of a CORPUS: your own long recordings.")
@click.option("--falls", type=options.PATH, metavar="CSV", help="When falls happen in them: path, offset_s.")
@options.model
@options.state_dir
@options.room
def evaluate(
    corpus: Path | None,
    recipe: str,
    work: Path,
    retrain_shots: int,
    set_aside: bool,
    recordings: tuple[str, ...],
    falls: Path | None,
    model: Path | None,
    state_dir: Path | None,
    room: str | None,
) -> None:
    """Measure a recipe, or a given --model, on sources left out of training; or a model on your own recordings."""
    if bool(corpus) == bool(recordings) or (corpus and (falls or state_dir or room)):
        raise click.UsageError("give either a CORPUS, or --recordings with any of --falls, --state-dir and --room")
    if (set_aside and not (corpus and model)) or (retrain_shots and model):
        raise click.UsageError("--set-aside needs a CORPUS and --model; --retrain-shots takes no --model")
    if corpus:
        from floorwatch_training.corpus import read_corpus
        from floorwatch_training.evaluation import runs, summary
        from floorwatch_training.recipe import load_recipe

        clips, chosen = read_corpus(corpus), load_recipe(recipe)
        work.mkdir(parents=True, exist_ok=True)
        results = (
            runs.of_model(clips, chosen, model, set_aside=set_aside)
            if model
            else runs.of_recipe(clips, chosen, work, retrain_shots)
        )
        (work / "evaluation.json").write_text(results.model_dump_json(indent=1))
        click.echo(summary.summarise(results).write(work / "evaluation.html"))
        return
    from floorwatch.audio.files import expand
    from floorwatch.replay.files import Job, profile_for
    from floorwatch_training.evaluation.recordings import measure, read_fall_times

    paths, profile = (
        list(expand(recordings)),
        profile_for(Job(model, state_dir, options.Place(None, Path()).room(room))),
    )
    for line in measure(paths, read_fall_times(falls, paths) if falls else {}, profile):
        click.echo(line)


pairs_option = click.option(
    "--pairs", type=click.IntRange(8), default=40_000, show_default=True, help="For each network."
)


@main.command()
@corpus_argument
@recipe_option
@pairs_option
@work_option("runs/study")
@click.option(
    "--models",
    type=options.PATH,
    default="runs/models",
    show_default=True,
    metavar="DIR",
    help="`evaluate`'s work folder, for fusion.",
)
def study(corpus: Path, recipe: str, pairs: int, work: Path, models: Path) -> None:
    """Run the fall paper's protocol and the fusion paper's comparison."""
    from floorwatch_training.corpus import read_corpus
    from floorwatch_training.recipe import load_recipe
    from floorwatch_training.study.summary import run_study

    click.echo(run_study(read_corpus(corpus), load_recipe(recipe), pairs, work, models).write(work / "study.html"))


@main.command()
@corpus_argument
@click.option("--trials", type=click.IntRange(1), default=50, show_default=True, help="In all, for each network.")
@pairs_option
@work_option("runs/study")
@click.option(
    "--storage", metavar="URL", help="Optuna's, to share a search between machines.  [default: SQLite in --work]"
)
def search(corpus: Path, trials: int, pairs: int, work: Path, storage: str | None) -> None:
    """Run the paper's random search on a validation fold. `study` then uses the winners."""
    from floorwatch_training.corpus import read_corpus
    from floorwatch_training.study.search import run_search

    for line in run_search(read_corpus(corpus), trials, pairs, work, storage):
        click.echo(line)
