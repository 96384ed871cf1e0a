"""The decision in one room: the model's score, with whatever the room has been taught and has heard lately."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect.bank import Bank
from floorwatch.detect.fingerprint import SAME_THING, Fingerprints, likeness, recurrences
from floorwatch.detect.gate import Event
from floorwatch.detect.levels import RoomLevels
from floorwatch.detect.model import Model, Sound
from floorwatch.detect.verdict import Verdict

SENSITIVITY_STEPS = range(-2, 3)
NEAR_MISS = 0.85  # of the threshold
CLEAR = 0.05  # over the threshold: in a model without suspects, it stands in for the score of a sure fall
MADE_SUSPECT = 0.07  # of score
OTHER_GAIN_DB = 20.0
NEAR, FAR = 1.6, 3.0  # in a shot's reaches: where its lift starts to fade, and has gone
AS_LOUD_DB, TOO_FAINT_DB = 10.0, 25.0  # under a shot's prominence: likewise
COMPARED = 12  # of the taught sounds: the fingerprints of only this many, the nearest, are compared
RECURRING = 2  # taught sounds with its fingerprint show that a sound is no fall, whatever it scores
SAME_THING_NEARNESS = 0.9

MOST_DOUBT = 0.07  # of score, for a sound that is too faint for a fall in its room
OVER_STEPS_DB = 6.0, -2.0  # where doubt begins, and is full
OVER_BEFORE_DB = 6.0, -2.0  # likewise
UNDER_DROP_DB = 15.0, 30.0  # likewise. A frail person lands far more softly than a sandbag
SAME_BACKGROUND_DB = 8.0
PLAINLY_NO_STEP_DB = 10.0
STEPS_UNDER_DROP_DB = 40.0  # steps fainter than this show that the sensor no longer hears as it did


@dataclass(frozen=True, slots=True)
class Neighbour:
    label: str
    distance: float
    taught: bool  # from this room, not from the model's bank


@dataclass(frozen=True)
class Shot:
    """One enrolled fall. It lifts the scores of sounds like it, by as much as the model underrates it."""

    copies: Bank
    lift: float
    reach: float  # from its copies to the nearest sounds that are known not to be falls
    prominence_db: float
    floor_db: float
    low_db: float
    fingerprint: Fingerprints

    def likeness(self, embedding: Floats, prominence_db: float) -> float:
        """From 0 to 1."""
        far = _share(float(self.copies.distances(embedding).min()) / self.reach, NEAR, FAR)
        return (1 - far) * (1 - _share(self.prominence_db - prominence_db, AS_LOUD_DB, TOO_FAINT_DB))


@dataclass(frozen=True)
class Normals:
    """Sounds taught as normal. Each silences what lies within its reach, which ends short of the nearest known fall."""

    bank: Bank
    reaches: Floats
    fingerprints: Fingerprints

    def compare(self, sound: Sound) -> tuple[float, int]:
        """A nearness, under 1 within the reach of any or with the fingerprint of any; and how many it repeats."""
        distances = self.bank.distances(sound.embedding)
        nearest = np.argpartition(distances, min(COMPARED, len(distances)) - 1)[:COMPARED]
        alike = likeness(sound.fingerprint, self.fingerprints[nearest])
        nearness = float((distances / self.reaches).min())
        return min(nearness, SAME_THING_NEARNESS) if alike.max() >= SAME_THING else nearness, recurrences(alike)


@dataclass(frozen=True)
class RoomProfile:
    """Immutable, so one thread can build a new one while another decides with the old."""

    model: Model
    shots: tuple[Shot, ...] = ()
    normals: Normals | None = None
    sensitivity: int = 0
    decider: Callable[[Verdict, "RoomProfile"], bool] | None = None  # has the last word on near misses and alarms

    @property
    def threshold(self) -> float:
        return self.threshold_at(self.sensitivity)

    def threshold_at(self, sensitivity: int) -> float:
        return self.model.rule.threshold * (1 - self.model.rule.step * sensitivity)

    @property
    def has_suspects(self) -> bool:
        return self.model.rule.sure is not None

    @property
    def sure(self) -> float:
        """From here on a fall is raised at once. More sensitivity adds suspects, and no sure falls."""
        return max(self.threshold, self.model.rule.sure or 0)

    @property
    def near_miss(self) -> float:
        return min(self.model.rule.threshold * NEAR_MISS, self.threshold_at(SENSITIVITY_STEPS[-1]))

    @property
    def clear(self) -> float:
        """A sound that scores this is at least a suspect, however faint it is, unless it is known to recur."""
        return self.model.rule.sure or self.model.rule.threshold + CLEAR

    @property
    def beyond_teaching(self) -> float:
        """Up to here, one lesson can make a clear fall a suspect. From here on, it changes nothing."""
        return self.clear + MADE_SUSPECT * self.has_suspects

    def unlike_its_shots(self, floor_db: float) -> bool:
        """Whether this background is so far from every shot's that the gain or the room must differ."""
        return min((abs(shot.floor_db - floor_db) for shot in self.shots), default=0) > OTHER_GAIN_DB

    def score(self, sound: Sound, prominence_db: float) -> float:
        """From 0 to 1; higher is more like a fall. No gain changes it."""
        score = self.lifted(sound, prominence_db)
        if not self.normals or score < self.near_miss:
            return score
        nearness, repeats = self.normals.compare(sound)
        silenced = min(score, self.threshold_at(SENSITIVITY_STEPS[-1]) * nearness)
        if repeats >= RECURRING and not self.repeats_a_shot(sound):
            return silenced
        if nearness >= 1 or score >= self.beyond_teaching or self.like_a_shot(sound, prominence_db):
            return score
        return silenced if score < self.clear else min(score, self.threshold)

    def lifted(self, sound: Sound, prominence_db: float) -> float:
        """The score as if nothing had been taught as normal."""
        lift = max((shot.lift * shot.likeness(sound.embedding, prominence_db) for shot in self.shots), default=0)
        return min(1, lift + (sound.judged() if sound.by_bank + lift >= self.model.rule.screen else sound.by_bank))

    def like_a_shot(self, sound: Sound, prominence_db: float) -> bool:
        """Whether it is as like an enrolled fall as the room's next fall may be, and about as prominent."""
        return any(shot.likeness(sound.embedding, prominence_db) == 1 for shot in self.shots)

    def repeats_a_shot(self, sound: Sound) -> bool:
        """Whether it has an enrolled fall's fingerprint, as the same sandbag on the same spot may."""
        return any(likeness(sound.fingerprint, shot.fingerprint[None])[0] >= SAME_THING for shot in self.shots)

    def weighed_by_level(self, score: float, event: Event, levels: RoomLevels, over_before_db: float) -> float:
        """Lower for a sound no louder than the room's steps or than the thuds just before it, or far fainter than its
        enrolled falls.

        Level can mislead, so a clear fall never becomes less than a suspect.
        """
        if not self.has_suspects:
            return score
        over_steps_db = levels.above_steps_db(event)
        doubt = 0 if over_steps_db is None else _share(over_steps_db, *OVER_STEPS_DB)
        doubt = max(doubt, _share(over_before_db, *OVER_BEFORE_DB))
        if self.shots and (over_steps_db or 0) < PLAINLY_NO_STEP_DB:
            softest = min(self.shots, key=lambda shot: shot.low_db)
            same_gain = abs(levels.quietest_db(event) - softest.floor_db) <= SAME_BACKGROUND_DB
            under_db = softest.low_db - event.low_db
            if same_gain and (over_steps_db is None or under_db + over_steps_db <= STEPS_UNDER_DROP_DB):
                doubt = max(doubt, _share(under_db, *UNDER_DROP_DB))
        return max(score - doubt * MOST_DOUBT, min(score, self.threshold) if score >= self.clear else 0)

    def nearest(self, embedding: Floats, count: int = 5) -> list[Neighbour]:
        found = []
        normals = [self.normals.bank] if self.normals else []
        for bank in (self.model.bank, *normals, *(shot.copies for shot in self.shots)):
            distances, taught = bank.distances(embedding), bank is not self.model.bank
            found += [
                Neighbour(bank.labels[i], round(float(distances[i]), 3), taught) for i in np.argsort(distances)[:count]
            ]
        return sorted(found, key=lambda neighbour: neighbour.distance)[:count]


def _share(value: float, none_at: float, all_at: float) -> float:
    """From 0 to 1, as `value` goes from one to the other."""
    return min(1, max(0, (value - none_at) / (all_at - none_at)))
