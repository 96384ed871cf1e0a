"""An evaluation's results as a report."""

import numpy as np
from matplotlib.figure import Figure

from floorwatch_training.evaluation.protocol import Results
from floorwatch_training.evaluation.scenes import SNRS_DB, Scenes
from floorwatch_training.evaluation.trials import Rate, Row, Share
from floorwatch_training.report import Report


def summarise(results: Results) -> Report:
    report = Report("floorwatch evaluation")
    report.section(
        "People found, and alarms an hour",
        "On recordings that the model never met, with nothing enrolled and 95% intervals. The hours are composed:"
        " clips of home sound joined without a gap, which is far busier than a home. Suspects that are raised count.",
    )
    report.table(
        ("sensitivity", "threshold", "people found", "alarms", "people raised as sure", "alarms raised as sure"),
        [
            (f"{p.sensitivity:+d}", p.threshold, p.people, _hourly(p.alarms), p.people_sure, _hourly(p.sure_alarms))
            for p in results.curve
        ],
    )
    report.figure(_curve(results), "People found against alarms an hour")
    report.table(("source", "alarms"), [(name, _hourly(rate)) for name, rate in results.alarms_by_source.items()])
    _shares(report, "People found in composed scenes", "", results.people_in_scenes)

    report.section(
        "The dummy, and single clips", f"The dummy's falls raised as sure: {str(results.dummy_sure) or 'none'}."
    )
    case_table(report, results.cases)
    report.section("Cheap set-ups and other sensors", "Filters on the recordings, not real hardware.")
    report.table(
        ("set-up", "people found", "dummy found", "other clips that alarm"),
        [(name, *each) for name, each in results.set_ups.items()],
    )
    _shares(report, "Walking", "The doors' scenes are composed.", results.walks)

    pooled = "Each clip counts once for each choice of lesson, so these intervals are too narrow."
    report.section("Enrolled rooms", pooled)
    case_table(report, results.rooms)
    _shares(report, "Lessons", pooled, results.lessons)

    report.section("False alarms by class")
    ordered = sorted(results.by_class, key=lambda row: -row.false_alarms.count)
    report.table(("class", "clips that alarm"), [(r.case, r.false_alarms) for r in ordered if r.false_alarms.count])
    for title, worst in (("Worst misses", results.worst_misses), ("Worst false alarms", results.worst_false_alarms)):
        report.section(title)
        report.table(("clip", "score"), worst.items())
    return report


def case_table(report: Report, rows: list[Row]) -> None:
    report.table(
        ("case", "falls found", "non-fall clips that alarm"), [(r.case, r.found, r.false_alarms) for r in rows]
    )


def scene_table(report: Report, cases: dict[str, Scenes]) -> None:
    report.table(
        ("case", *(f"found at {snr} dB" for snr in SNRS_DB), "false alarms"),
        [(name, *scenes.found.values(), scenes.false_alarms.per(1, "an hour")) for name, scenes in cases.items()],
    )


def _hourly(rate: Rate) -> str:
    return rate.per(1, "an hour")


def _shares(report: Report, title: str, words: str, shares: dict[str, Share]) -> None:
    report.section(title, words)
    report.table(("case", "share"), [(case, share) for case, share in shares.items() if share.of])


def _curve(results: Results) -> Figure:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    hourly = [point.alarms.count / max(point.alarms.hours, 1e-9) for point in results.curve]
    found = [100 * point.people.count / max(point.people.of, 1) for point in results.curve]
    axes.plot(hourly, found, "o-")
    axes.vlines(hourly, *(100 * np.array([point.people.interval for point in results.curve]).T), alpha=0.4)
    for point, place in zip(results.curve, zip(hourly, found, strict=True), strict=True):
        axes.annotate(f" {point.sensitivity:+d}", place)
    axes.set_xscale("symlog", linthresh=1)
    axes.set(xlabel="alarms an hour", ylabel="people found, %", xlim=(0, None), ylim=(0, 101))
    axes.grid(alpha=0.3)
    return figure
