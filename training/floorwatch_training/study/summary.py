"""Runs both studies and makes their report."""

from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import Corpus
from floorwatch_training.evaluation.summary import case_table, scene_table
from floorwatch_training.recipe import Recipe
from floorwatch_training.report import Report
from floorwatch_training.study import comparison, fusion
from floorwatch_training.study.comparison import Latent

MARKS = {"other sounds": (".", "#6b7c86", 8), "falls": ("x", "#b3151b", 18), "enrolled falls": ("*", "#e08a00", 160)}


def run_study(corpus: Corpus, recipe: Recipe, pairs: int, work: Path, models: Path) -> Report:
    totals, spaces = comparison.compare(corpus, recipe, pairs, work)
    report = Report("floorwatch study")
    report.section(
        "The fall paper's protocol",
        f"Five folds, summed, with {pairs} pairs for each of the paper's networks. The F1 is the paper's, from a"
        " class-normalised confusion matrix; precision is from the raw counts.",
    )
    report.table(
        ("method", "normalised F1", "falls found", "non-falls flagged", "precision"),
        [
            (name, f"{c.normalised_f1:.1%}", f"{c.found}/{c.falls}", f"{c.flagged}/{c.others}", f"{c.precision:.1%}")
            for name, c in totals.items()
        ],
    )
    bars = Figure(figsize=(7, 4), layout="constrained")
    axes = bars.subplots()
    axes.barh(list(totals), [100 * counts.normalised_f1 for counts in totals.values()], color="#12617a")
    axes.set(xlabel="normalised F1, %", xlim=(0, 100))
    axes.invert_yaxis()
    report.figure(bars, "F1 of each method")
    report.section("Latent spaces", "The first fold. Whatever lands in a white region is a fall.")
    for name, space in spaces.items():
        report.figure(_latent(name, space), f"Latent space of {name}")
    try:
        _fusion(report, fusion.compare(corpus, recipe, models))
    except FloorwatchError as error:
        report.section("Fusion", f"Not run: {error}.")
    return report


def _fusion(report: Report, result: fusion.Comparison) -> None:
    report.section(
        "Fusion",
        "Average precision among the events that could matter, in busy scenes from left-out rooms and groups. With"
        f" noise, {fusion.NOISY_SHARE:.0%} of the outputs of {fusion.NOISY_SCORERS} scorers are corrupted."
        f" Alpha for each fold: {', '.join(map(str, result.alphas))}.",
    )
    report.table(
        ("ranking", *(f"fold {n + 1}" for n in range(len(result.alphas))), "mean", "mean with noise"),
        [
            (name, *(f"{value:.3f}" for value in (*values, np.mean(values), np.mean(result.with_noise[name]))))
            for name, values in result.precision.items()
        ],
    )
    report.section("Deciding alarms both ways", "Clips with no enrolment, then busy scenes after `enroll normal`.")
    case_table(report, result.clips)
    scene_table(report, result.in_scenes)


def _latent(name: str, space: Latent) -> Figure:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, part in zip(figure.subplots(1, 2), ("training", "test"), strict=True):
        shades = ListedColormap(["#d5dde2", "white"])
        axes.imshow(space.region, extent=space.extent, origin="lower", aspect="auto", cmap=shades, vmin=0, vmax=1)
        for kind, (marker, colour, size) in MARKS.items():
            if points := space.points[f"{part}: {kind}"]:
                axes.scatter(*np.array(points).T, marker=marker, color=colour, s=size, label=kind)
        axes.set_title(f"{name}: {part}")
        axes.legend()
    return figure
