"""Trains a model for each split, and measures each on what it never met."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from floorwatch.detect.room import RoomProfile
from floorwatch_training.corpus import Corpus
from floorwatch_training.evaluation import retraining, scenes, splits, teaching
from floorwatch_training.evaluation.channels import CHANNELS, unchanged
from floorwatch_training.evaluation.trials import Row, Trial, run, tally
from floorwatch_training.recipe import Recipe
from floorwatch_training.train import train_splits

WORST = 12
MISTAKEN_LESSONS = (1, 20)


class Point(BaseModel):
    threshold: float
    found: float
    false_alarms: float


class Results(BaseModel):
    threshold: float
    cases: list[Row]
    by_class: list[Row]
    curves: dict[str, list[Point]]
    worst_misses: dict[str, float]
    worst_false_alarms: dict[str, float]
    scenes_untaught: scenes.Scenes
    scenes_enrolled: scenes.Scenes
    false_alarm_taught: teaching.Lessoned
    falls_taught_as_normal: dict[int, teaching.Lessoned]


def evaluate(corpus: Corpus, recipe: Recipe, folder: Path, retrain_shots: int = 0) -> Results:
    folds, sources, microphones = splits.by_room(corpus), splits.by_source(corpus), splits.by_microphone(corpus)
    models = train_splits([*folds, *sources, *microphones], recipe, folder)
    plain = {name: RoomProfile(model) for name, model in models.items()}

    by_fold = {fold.name: run(fold.test, plain[fold.name]) for fold in folds}
    unheard = [trial for trials in by_fold.values() for trial in trials]
    fall_sources = {trial.clip.source for trial in unheard if trial.clip.is_fall}
    cases = [tally("Unheard rooms and groups", unheard)]
    for name, trials in by_fold.items():
        rooms = sorted({trial.clip.room for trial in trials if trial.clip.is_fall})
        cases.append(tally(f"- {name}: {', '.join(rooms[:3])}", trials))
        cases.append(
            tally("- the same, counting an alarm anywhere in the clip", [replace(t, alarms=t.anywhere) for t in trials])
        )
    cases.append(tally("- clips with more than one alarm", [replace(t, alarms=t.anywhere > 1) for t in unheard]))
    cases.append(tally("- only from the falls' own source", [t for t in unheard if t.clip.source in fall_sources]))
    cases.append(
        tally(
            "The same, one fall and three ordinary clips enrolled",
            [t for f in folds for t in teaching.one_shot(models[f.name], f.test)],
        )
    )
    for name, channel in CHANNELS.items():
        cases.append(tally(name, [trial for f in folds for trial in run(f.test, plain[f.name], channel)]))
    left_out = [trial for split in sources for trial in run(split.test, plain[split.name])]
    cases += _by(lambda trial: f"Source left out whole: {trial.clip.source}", left_out)

    other: list[Trial] = []
    for split in microphones:
        other = run(split.test, plain[split.name])
        names = sorted({clip.source for clip in split.test})
        enrolled = [
            t
            for name in names
            for t in teaching.one_shot(models[split.name], [c for c in split.test if c.source == name])
        ]
        for title, trials in (("no enrolment", other), ("one fall and a few ordinary clips enrolled", enrolled)):
            cases += [tally(f"Other microphones, {title}", trials), *_by(lambda t: f"- {t.clip.source}", trials)]
        foreign = [clip for clip in split.test if clip.is_fall][:: 1 + len(split.test) // 8]
        misled = [
            trial
            for fold in folds
            for shot in foreign
            for trial in run(
                fold.test, teaching.taught(models[fold.name], teaching.commissioning(models[fold.name], shot, []))
            )
        ]
        cases.append(tally("Unheard rooms, with a shot from another microphone enrolled by mistake", misled))
        if retrain_shots:
            cases += retraining.compare(split, models[split.name], recipe, folder, retrain_shots)

    untaught, after, lessoned = scenes.Scenes(), scenes.Scenes(), teaching.Lessoned()
    mistaken = {count: teaching.Lessoned() for count in MISTAKEN_LESSONS}
    for fold in folds:
        for scene, falls, profile in scenes.rooms(models[fold.name], fold.test):
            untaught.add(scene, falls, plain[fold.name])
            after.add(scene, falls, profile)
        for channel in (unchanged, *CHANNELS.values()):
            teaching.one_false_alarm(models[fold.name], fold.test, channel, lessoned)
        for count, totals in mistaken.items():
            teaching.hidden_falls(models[fold.name], fold.test, count, totals)

    ranked = sorted(unheard + other, key=lambda trial: trial.score)
    return Results(
        threshold=plain[folds[0].name].threshold,
        cases=cases,
        by_class=_by(
            lambda trial: f"{trial.clip.source} {trial.clip.label}", [t for t in unheard if not t.clip.is_fall]
        ),
        curves={
            name: _curve(trials)
            for name, trials in (("unheard rooms", unheard), ("other microphones", other))
            if trials
        },
        worst_misses=_named([t for t in ranked if t.clip.is_fall and not t.alarms]),
        worst_false_alarms=_named([t for t in reversed(ranked) if not t.clip.is_fall and t.alarms]),
        scenes_untaught=untaught,
        scenes_enrolled=after,
        false_alarm_taught=lessoned,
        falls_taught_as_normal=mistaken,
    )


def _by(key: Callable[[Trial], str], trials: Sequence[Trial]) -> list[Row]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return [tally(name, members) for name, members in sorted(groups.items())]


def _named(trials: Sequence[Trial]) -> dict[str, float]:
    return {f"{trial.clip.name} ({trial.clip.label})": round(trial.score, 3) for trial in trials[:WORST]}


def _curve(trials: Sequence[Trial]) -> list[Point]:
    def share(fall: bool, threshold: float) -> float:
        scores = [trial.score for trial in trials if trial.clip.is_fall == fall]
        return sum(score >= threshold for score in scores) / max(1, len(scores))

    thresholds = [step / 100 for step in range(1, 101)]
    return [Point(threshold=each, found=share(True, each), false_alarms=share(False, each)) for each in thresholds]
