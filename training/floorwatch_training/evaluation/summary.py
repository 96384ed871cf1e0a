"""An evaluation's results as a report."""

from matplotlib.figure import Figure

from floorwatch_training.evaluation.protocol import Results
from floorwatch_training.evaluation.scenes import SNRS_DB, Scenes
from floorwatch_training.evaluation.teaching import Lessoned
from floorwatch_training.evaluation.trials import Row
from floorwatch_training.report import Report


def summarise(results: Results) -> Report:
    report = Report("floorwatch evaluation")
    report.section(
        "Falls found and false alarms",
        f"At a threshold of {results.threshold:.2f}, with 95% intervals. Enrolled rows count each clip once for each"
        " choice of shot, so their intervals are too narrow.",
    )
    case_table(report, results.cases)

    report.section("Busy scenes", "False alarms are counted in the scenes without their falls.")
    scene_table(report, {"no enrolment": results.scenes_untaught, "after enroll normal": results.scenes_enrolled})

    report.section("Lessons", "Each trial is a new room.")
    lessons = {"one false alarm": results.false_alarm_taught}
    lessons |= {
        f"{count} of the room's falls, by mistake": totals for count, totals in results.falls_taught_as_normal.items()
    }
    report.table(
        ("taught as normal", "trials", "all held back", "repeats before, after", "falls found before, after"),
        [(name, *_lesson(totals)) for name, totals in lessons.items() if totals.lessons],
    )

    report.section("The trade-off", "Without enrolment, at other thresholds.")
    report.figure(_trade_off(results), "Falls found against false alarms")
    shown = [round(results.threshold + step / 20, 2) for step in range(-3, 5)]
    report.table(
        ("threshold", *(f"{name}: {what}" for name in results.curves for what in ("found", "false"))),
        [
            (points[0].threshold, *(f"{share:.1%}" for point in points for share in (point.found, point.false_alarms)))
            for points in zip(*results.curves.values(), strict=True)
            if points[0].threshold in shown
        ],
    )

    report.section("False alarms by class", "In unheard groups.")
    ordered = sorted(results.by_class, key=lambda row: -row.false_alarms.count)
    report.table(("class", "clips that alarm"), [(row.case, row.false_alarms) for row in ordered])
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


def _lesson(totals: Lessoned) -> tuple[object, ...]:
    repeats = f"{totals.repeats_before}, {totals.repeats_after}" if totals.repeats_before else ""
    found = (f"{count / max(1, totals.falls):.1%}" for count in (totals.found_before, totals.found_after))
    return totals.lessons, totals.held_back, repeats, ", ".join(found)


def _trade_off(results: Results) -> Figure:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, points in results.curves.items():
        (line,) = axes.plot([100 * p.false_alarms for p in points], [100 * p.found for p in points], label=name)
        chosen = min(points, key=lambda point: abs(point.threshold - results.threshold))
        axes.plot(100 * chosen.false_alarms, 100 * chosen.found, "o", color=line.get_color())
    axes.set_xscale("symlog", linthresh=1)
    axes.set(xlabel="non-fall clips that alarm, %", ylabel="falls found, %", xlim=(0, 100), ylim=(0, 101))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
