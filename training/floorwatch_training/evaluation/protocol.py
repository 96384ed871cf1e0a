"""Measures models on what they never met, through the daemon's own detector."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel

from floorwatch.arrays import Floats
from floorwatch.detect.model import Model
from floorwatch.detect.room import SENSITIVITY_STEPS, RoomProfile
from floorwatch_training.corpus import Clip, samples
from floorwatch_training.evaluation import scenes, teaching
from floorwatch_training.evaluation.channels import CHANNELS, RATE_HZ, Channel, unchanged
from floorwatch_training.evaluation.trials import Rate, Row, Share, Trial, hear, is_dummy, is_person, play, run, tally
from floorwatch_training.recipe import Evaluation

WORST = 12
OTHERS_SAMPLED = 4  # one clip in this many goes through each set-up
LATER_CLIPS = 40  # enough to fill a suspect's wait


@dataclass(frozen=True)
class Unheard:
    """A model, and clips that it was not trained on."""

    model: Model
    clips: Sequence[Clip]

    @property
    def profile(self) -> RoomProfile:
        return RoomProfile(self.model)


class Point(BaseModel):
    sensitivity: int
    threshold: float
    people: Share
    people_sure: Share
    alarms: Rate
    sure_alarms: Rate


class Results(BaseModel):
    curve: list[Point]
    alarms_by_source: dict[str, Rate]
    people_in_scenes: dict[str, Share]
    dummy_sure: Share
    cases: list[Row]
    set_ups: dict[str, tuple[Share, Share, Share]]  # people and the dummy found, and other clips that alarm
    walks: dict[str, Share]
    rooms: list[Row]
    lessons: dict[str, Share]
    by_class: list[Row]
    worst_misses: dict[str, float]
    worst_false_alarms: dict[str, float]


def evaluate(tests: Sequence[Unheard], roles: Evaluation, everything: Sequence[Clip]) -> Results:
    """What follows a fall in a composed scene is drawn from `everything`, so a model may have heard that part."""
    trials = [trial for test in tests for trial in run(test.clips, test.profile)]
    ranked = sorted(trials, key=lambda trial: trial.score)
    home = [(test, source, scene) for test in tests for source, scene in _home_scenes(test.clips, roles).items()]
    by_source: dict[str, Rate] = defaultdict(lambda: Rate(count=0, hours=0))
    for test, source, scene in home:
        by_source[source].count += sum(verdict.fall for verdict in play(scene, test.profile))
        by_source[source].hours += len(scene) / RATE_HZ / 3600
    return Results(
        curve=[_point(tests, [(test, scene) for test, _, scene in home], step) for step in SENSITIVITY_STEPS],
        alarms_by_source=dict(sorted(by_source.items())),
        people_in_scenes=_people_in_scenes(tests, roles, everything),
        dummy_sure=Share.among(trial.sure for trial in trials if is_dummy(trial.clip)),
        cases=[tally("all", trials), *_by(lambda trial: trial.clip.source, trials)],
        set_ups={name: _alarming(tests, channel) for name, channel in ({"As recorded": unchanged} | CHANNELS).items()},
        walks=_walks(tests, roles, everything),
        rooms=_rooms(tests),
        lessons=_lessons(tests),
        by_class=_by(lambda t: f"{t.clip.source} {t.clip.label}", [t for t in trials if not t.clip.is_fall]),
        worst_misses=_named([t for t in ranked if t.clip.is_fall and not t.alarms]),
        worst_false_alarms=_named([t for t in reversed(ranked) if not t.clip.is_fall and t.alarms]),
    )


def _home_scenes(clips: Sequence[Clip], roles: Evaluation) -> dict[str, Floats]:
    """One for each source."""
    others = [clip for clip in clips if not clip.is_fall]
    present = {clip.source for clip in others}
    sources = present & set(roles.home) if roles.home else present
    rng = np.random.default_rng
    return {name: scenes.join([c for c in others if c.source == name], rng(0)) for name in sorted(sources)}


def _point(tests: Sequence[Unheard], home: Sequence[tuple[Unheard, Floats]], step: int) -> Point:
    def profile(test: Unheard) -> RoomProfile:
        return replace(test.profile, sensitivity=step)

    people = [trial for test in tests for trial in run(filter(is_person, test.clips), profile(test))]
    sure = [verdict.sure for test, scene in home for verdict in play(scene, profile(test)) if verdict.fall]
    hours = sum(len(scene) for _, scene in home) / RATE_HZ / 3600
    return Point(
        sensitivity=step,
        threshold=round(profile(tests[0]).threshold, 3),
        people=Share.among(trial.alarms for trial in people),
        people_sure=Share.among(trial.sure for trial in people),
        alarms=Rate(count=len(sure), hours=hours),
        sure_alarms=Rate(count=sum(sure), hours=hours),
    )


def _alarming(tests: Sequence[Unheard], channel: Channel) -> tuple[Share, Share, Share]:
    """People, the dummy, and a sample of the other clips."""

    def share(kind: Callable[[Clip], bool], every: int = 1) -> Share:
        trials = (run([*filter(kind, test.clips)][::every], test.profile, channel) for test in tests)
        return Share.among(trial.alarms for each in trials for trial in each)

    return share(is_person), share(is_dummy), share(lambda clip: not clip.is_fall, OTHERS_SAMPLED)


def _people_in_scenes(tests: Sequence[Unheard], roles: Evaluation, everything: Sequence[Clip]) -> dict[str, Share]:
    rng = np.random.default_rng(0)

    def then(*labels: tuple[str, ...], under_db: float = 6) -> Callable[[Floats], Floats] | None:
        kinds = [[clip for clip in everything if clip.label in each] for each in labels]

        def channel(sound: Floats) -> Floats:
            later = [kind[rng.integers(len(kind))] for kind in kinds * LATER_CLIPS]
            return scenes.followed_by(sound, later, under_db, rng)

        return channel if all(kinds) else None

    channels = {
        "stillness follows": then(),
        "shouts and banging follow": then(roles.shouts, roles.bangs),
        "television follows": then(roles.television),
    }
    if talk := [clip for clip in everything if clip.label in roles.television]:
        television = scenes.join(talk, rng)
        channels["television throughout, 10 dB under the fall"] = lambda sound: scenes.under(sound, television, 10, rng)
    return {
        name: Share.among(t.alarms for test in tests for t in run(filter(is_person, test.clips), test.profile, channel))
        for name, channel in channels.items()
        if channel
    }


def _walks(tests: Sequence[Unheard], roles: Evaluation, everything: Sequence[Clip]) -> dict[str, Share]:
    """The walking rule was tuned on every second walk on the floor, starting with the first."""
    walked = {c: any(v.walking for v in hear(c, t.profile)) for t in tests for c in t.clips if not c.is_fall}
    on_floor = sorted(clip for clip in walked if clip.label in roles.floor_walks)
    # Someone may really walk in a clip that was recorded beside falls.
    with_falls = {clip.source for clip in everything if is_person(clip)}
    others = [c for c in walked if c.label not in roles.walks + roles.floor_walks and c.source not in with_falls]
    shares = {
        "walks known on the floor, the half not tuned on": Share.among(walked[clip] for clip in on_floor[1::2]),
        "walks known on the floor, the half tuned on": Share.among(walked[clip] for clip in on_floor[::2]),
        "walks known in the air": Share.among(walked[clip] for clip in walked if clip.label in roles.walks),
        "other clips taken for a walk": Share.among(walked[clip] for clip in others),
    }
    if walks := [clip for clip in everything if clip.label in roles.walks]:
        rng = np.random.default_rng(0)
        doors = [(test, samples(c.path, RATE_HZ)) for test in tests for c in test.clips if c.label in roles.doors]

        def alarms(test: Unheard, door: Floats, later: Sequence[Clip]) -> bool:
            verdicts = play(scenes.followed_by(door, later, 12, rng), test.profile)
            return any(verdict.fall and verdict.event.offset_s * RATE_HZ < len(door) for verdict in verdicts)

        shares["doors that alarm, with stillness after them"] = Share.among(alarms(*each, []) for each in doors)
        shares["doors that alarm, with a walk after them"] = Share.among(
            alarms(*each, [walks[index] for index in rng.integers(len(walks), size=2)]) for each in doors
        )
    return shares


def _rooms(tests: Sequence[Unheard]) -> list[Row]:
    return [
        tally(f"{room}, {case}", trials)
        for test in tests
        for room, clips in teaching.rooms(test.clips)
        for case, trials in teaching.in_one_room(test.model, clips).items()
    ]


def _lessons(tests: Sequence[Unheard]) -> dict[str, Share]:
    shares = defaultdict(list)
    for test in tests:
        for count, words in ((1, "one false alarm"), (3, "three false alarms")):
            silenced = teaching.repeats_silenced(test.model, test.clips, count)
            shares[f"repeats silenced by teaching {words}"].append(silenced)
        for room in sorted({clip.room for clip in test.clips if clip.is_fall}):
            falls = [clip for clip in test.clips if clip.is_fall and clip.room == room]
            for enrolled, words in ((True, "one fall enrolled"), (False, "none enrolled")):
                lost = teaching.mistaken_lessons(test.model, falls, enrolled=enrolled)
                shares[f"other falls lost by teaching one as normal, {words}"].append(lost)
    return {name: Share(count=sum(s.count for s in each), of=sum(s.of for s in each)) for name, each in shares.items()}


def _by(key: Callable[[Trial], str], trials: Sequence[Trial]) -> list[Row]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return [tally(name, members) for name, members in sorted(groups.items())]


def _named(trials: Sequence[Trial]) -> dict[str, float]:
    return {f"{trial.clip.name} ({trial.clip.label})": round(trial.score, 3) for trial in trials[:WORST]}
