"""From what a room has been taught to the profile that decides in it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.bank import FALL, Bank, mean_of_least
from floorwatch.detect.gate import excerpt
from floorwatch.detect.model import Model
from floorwatch.detect.room import Normals, RoomProfile, Shot
from floorwatch.fusion.panel import decide
from floorwatch.store.lessons import Lessons
from floorwatch.store.snippet import Snippet
from floorwatch.synthesis import add

NORMAL = "normal"
COPIES = 24
HEADROOM = 0.07  # a shot is lifted this far over the threshold, since the next fall may be softer
LEAST_LIFT = 0.01
REACH = 0.98  # of the way from a normal sound to the nearest known fall
NEIGHBOURS = 10  # a shot's reach is the distance to this many sounds that are no falls
ROOM_SHARE = 0.2  # of the room's ordinary sounds that a lift may turn into alarms; being taught silences those again


def load_profile(lessons: Lessons, model: Model, room: str, *, by_fusion: bool = False) -> RoomProfile:
    taught = lessons.taught(room, model)
    shots = tuple(_shot(snippet, model, taught.normals) for snippet in taught.falls)
    normals = None
    if len(taught.normals):
        reaches = np.maximum(known_falls(model, shots).least_distances(taught.normals) * REACH, 1e-6)
        normals = Normals(Bank(taught.normals, [NORMAL] * len(reaches)), reaches)
    return RoomProfile(model, shots, normals, taught.sensitivity, decide if by_fusion else None)


def known_falls(model: Model, shots: tuple[Shot, ...]) -> Bank:
    """No lesson, nor any run of them, can silence one of these: the room's, and the model's own that alarm."""
    falls = np.concatenate([_alarming(model), *(shot.copies.embeddings for shot in shots)])
    return Bank(falls, [FALL] * len(falls))


@lru_cache(4)
def _alarming(model: Model) -> Floats:
    falls = model.bank.embeddings[: model.bank.falls]
    scores = np.array([model.bank.score(fall, model.rule) for fall in falls])
    alarming: Floats = falls[scores >= min(model.rule.threshold, scores.max())]
    return alarming


def copies(snippet: Snippet, model: Model) -> Floats:
    """Embeddings of the same fall, heavier and lighter, duller and sharper, in stages and further off.

    They keep the room's colour and its own background, and gain changes none of them.
    """
    front, rng = model.front, np.random.default_rng(0)
    window = snippet.window(front)
    window -= window.mean()
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(window), 1 / front.rate_hz), 30) / 300)
    hops = window.reshape(-1, front.hop)
    quiet = hops[np.argsort(hops.var(axis=1))[: len(hops) // 4]]
    embeddings = [model.encoder(window)]
    for _ in range(COPIES - 1):
        speed = rng.uniform(0.85, 1.18)
        stretched = soxr.resample(window, front.rate_hz * speed, front.rate_hz, "QQ")
        copy = excerpt(stretched, front.impact_sample / speed / front.rate_hz + rng.normal(0, 0.02), front)
        if rng.random() < 0.5:
            add(copy, window * np.float32(rng.uniform(0.15, 0.6)), round(rng.uniform(-0.3, 0.3) * front.rate_hz))
        tilted = np.fft.irfft(np.fft.rfft(copy) * 10 ** (octaves * rng.normal(0, 1.5) / 20), len(copy))
        background = quiet[rng.integers(len(quiet), size=len(hops))].ravel()
        embeddings.append(model.encoder((tilted + background * rng.uniform(0.3, 3)).astype(np.float32)))
    return np.array(embeddings)


def _shot(snippet: Snippet, model: Model, normals: Floats) -> Shot:
    """Fits the threshold to the room, by way of a lift: enough for the shot, and too little for its ordinary sounds."""
    bank, rule = Bank(copies(snippet, model), [FALL] * COPIES), model.rule
    scores = [model.bank.score(copy, rule) for copy in bank.embeddings]
    needed = rule.threshold - scores[0]
    lift = max(rule.threshold - float(np.median(scores)), needed) + HEADROOM
    others = bank.least_distances(np.concatenate((model.bank.embeddings[model.bank.falls :], normals)))
    shot = Shot(bank, 0, max(mean_of_least(others, NEIGHBOURS), 1e-6), snippet.prominence_db, snippet.floor_db)
    if len(normals):
        some = normals[:: 1 + len(normals) // 200]
        gaps = [(rule.threshold - model.bank.score(n, rule), shot.likeness(n, snippet.prominence_db)) for n in some]
        bearable = [min(1, gap / max(likeness, 1e-6)) if gap > 0 else 1 for gap, likeness in gaps]
        lift = min(lift, float(np.quantile(bearable, ROOM_SHARE)))
    return replace(shot, lift=max(lift, needed + LEAST_LIFT, LEAST_LIFT))
