"""From what a room has been taught to the profile that decides in it."""

from functools import lru_cache

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.bank import FALL, Bank, mean_of_least
from floorwatch.detect.gate import Gate, excerpt
from floorwatch.detect.model import Model, Sound
from floorwatch.detect.room import Normals, RoomProfile, Shot
from floorwatch.fusion.panel import decide
from floorwatch.store.lessons import Lessons
from floorwatch.store.snippet import Snippet
from floorwatch.synthesis import add

NORMAL = "normal"
COPIES = 24
HEADROOM = 0.07  # a shot is lifted this far over the threshold, since the next fall may be softer
LEAST_LIFT = 0.01
REACH = 0.7  # of the way from a normal sound to the nearest known fall. Two falls in one room are rarely closer
NEIGHBOURS = 10  # a shot's reach is the distance to this many sounds that are no falls


def load_profile(lessons: Lessons, model: Model, room: str, *, by_fusion: bool = False) -> RoomProfile:
    taught = lessons.taught(room, model)
    shots = tuple(_shot(snippet, model) for snippet in taught.falls)
    normals = None
    if len(taught.normals):
        reaches = np.maximum(known_falls(model, shots).least_distances(taught.normals) * REACH, 1e-6)
        normals = Normals(Bank(taught.normals, [NORMAL] * len(reaches)), reaches, taught.fingerprints)
    return RoomProfile(model, shots, normals, taught.sensitivity, decide if by_fusion else None)


def score_snippet(profile: RoomProfile, snippet: Snippet) -> float:
    """What a kept sound would score now, by its sound alone."""
    return profile.score(Sound(profile.model, snippet.window(profile.model.front)), snippet.prominence_db)


def known_falls(model: Model, shots: tuple[Shot, ...]) -> Bank:
    """No lesson, nor any run of them, can silence one of these: the room's, and the model's own that alarm."""
    falls = np.concatenate([_alarming(model), *(shot.copies.embeddings for shot in shots)])
    return Bank(falls, [FALL] * len(falls))


@lru_cache(4)
def _alarming(model: Model) -> Floats:
    falls = model.bank.embeddings[: model.bank.falls]
    scores = np.array([model.bank.score(fall, model.rule) for fall in falls])
    alarming: Floats = falls[scores >= min(model.rule.threshold, 0.5, scores.max())]
    return alarming


def copies(snippet: Snippet, model: Model) -> list[Sound]:
    """The same fall, heavier and lighter, duller and sharper, in stages and further off.

    They keep the room's colour and its own background, and gain changes none of them.
    """
    front, rng = model.front, np.random.default_rng(0)
    window = snippet.window(front)
    window -= window.mean()
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(window), 1 / front.rate_hz), 30) / 300)
    hops = window.reshape(-1, front.hop)
    quiet = hops[np.argsort(hops.var(axis=1))[: len(hops) // 4]]
    sounds = [Sound(model, window)]
    for _ in range(COPIES - 1):
        speed = rng.uniform(0.85, 1.18)
        stretched = soxr.resample(window, front.rate_hz * speed, front.rate_hz, "QQ")
        copy = excerpt(stretched, front.impact_sample / speed / front.rate_hz + rng.normal(0, 0.02), front)
        if rng.random() < 0.5:
            add(copy, window * np.float32(rng.uniform(0.15, 0.6)), round(rng.uniform(-0.3, 0.3) * front.rate_hz))
        tilted = np.fft.irfft(np.fft.rfft(copy) * 10 ** (octaves * rng.normal(0, 1.5) / 20), len(copy))
        background = quiet[rng.integers(len(quiet), size=len(hops))].ravel()
        sounds.append(Sound(model, (tilted + background * rng.uniform(0.3, 3)).astype(np.float32)))
    return sounds


def _shot(snippet: Snippet, model: Model) -> Shot:
    """Fits the threshold to the room, by way of a lift. No ordinary sound has a say in it, so none can undo it."""
    sounds, threshold = copies(snippet, model), model.rule.threshold
    bank = Bank(np.array([sound.embedding for sound in sounds]), [FALL] * COPIES)
    scores = [sound.judged() for sound in sounds]
    lift = max(threshold + HEADROOM - min(scores[0], float(np.median(scores))), LEAST_LIFT)
    reach = max(mean_of_least(bank.least_distances(model.bank.embeddings[model.bank.falls :]), NEIGHBOURS), 1e-6)
    return Shot(
        bank, lift, reach, snippet.prominence_db, snippet.floor_db, _low_db(snippet, model), sounds[0].fingerprint
    )


def _low_db(snippet: Snippet, model: Model) -> float:
    """A snippet keeps only the level of its whole band."""
    events = Gate(model.front).whole(snippet.window(model.front))
    impact_s = model.front.impact_sample / model.front.rate_hz
    return min(events, key=lambda event: abs(event.offset_s - impact_s)).low_db if events else snippet.level_db
