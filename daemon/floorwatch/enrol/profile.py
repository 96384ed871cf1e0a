"""From what a room has been taught to the profile that decides in it."""

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.detect.bank import FALL, Bank, mean_of_least
from floorwatch.detect.gate import excerpt
from floorwatch.detect.model import Model
from floorwatch.detect.room import SHOT_COPIES, RoomProfile, Shot
from floorwatch.store.lessons import Lessons, Taught
from floorwatch.store.snippet import Snippet
from floorwatch.synthesis import add

NORMAL = "normal"
COPIES = 24
PULLS = 0.45, 1.5  # the strongest and the weakest
BANK_SHARE = 0.03  # of the model's other sounds that a shot may turn into alarms
ROOM_SHARE = 0.2  # of the room's own, which are its loudest, and are then told apart by being taught


def load_profile(lessons: Lessons, model: Model, room: str, *, by_fusion: bool = False) -> RoomProfile:
    taught = lessons.taught(room, model)
    if by_fusion:
        from floorwatch.fusion.panel import decide
    return RoomProfile(
        model, _shots(model, taught), normal_bank(taught.normals), taught.sensitivity, decide if by_fusion else None
    )


def normal_bank(embeddings: Floats) -> Bank | None:
    return Bank(embeddings, [NORMAL] * len(embeddings)) if len(embeddings) else None


def copies(snippet: Snippet, model: Model, count: int, seed: int) -> Floats:
    """Embeddings of the same fall, heavier and lighter, duller and sharper, in stages and further off.

    They keep the room's colour and its own background, and gain changes none of them.
    """
    front, rng = model.front, np.random.default_rng(seed)
    window = snippet.window(front)
    window -= window.mean()
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(window), 1 / front.rate_hz), 30) / 300)
    hops = window.reshape(-1, front.hop)
    quiet = hops[np.argsort(hops.var(axis=1))[: len(hops) // 4]]
    embeddings = [model.encoder(window)]
    for _ in range(count - 1):
        speed = rng.uniform(0.85, 1.18)
        stretched = soxr.resample(window, front.rate_hz * speed, front.rate_hz, "QQ")
        copy = excerpt(stretched, front.impact_sample / speed / front.rate_hz + rng.normal(0, 0.02), front)
        if rng.random() < 0.5:
            add(copy, window * np.float32(rng.uniform(0.15, 0.6)), round(rng.uniform(-0.3, 0.3) * front.rate_hz))
        tilted = np.fft.irfft(np.fft.rfft(copy) * 10 ** (octaves * rng.normal(0, 1.5) / 20), len(copy))
        background = quiet[rng.integers(len(quiet), size=len(hops))].ravel()
        embeddings.append(model.encoder((tilted + background * rng.uniform(0.3, 3)).astype(np.float32)))
    return np.array(embeddings)


def _shots(model: Model, taught: Taught) -> tuple[Shot, ...]:
    if not taught.falls:
        return ()
    others = model.bank.embeddings[model.bank.falls :]
    known = [
        (others[:: 1 + len(others) // 400], BANK_SHARE),
        (taught.normals[:: 1 + len(taught.normals) // 200], ROOM_SHARE),
    ]
    reaches = [[_reach(model, embedding) for embedding in sounds] for sounds, _ in known]
    shots = []
    for snippet in taught.falls:
        bank = Bank(copies(snippet, model, COPIES, seed=0), [FALL] * COPIES)
        # The pull is the shot's own threshold: as strong as it can be while ordinary sounds stay quiet.
        pull = PULLS[0]
        for (sounds, share), reach in zip(known, reaches, strict=True):
            if len(sounds):
                needed = [
                    r / max(mean_of_least(bank.distances(e), SHOT_COPIES), 1e-6)
                    for e, r in zip(sounds, reach, strict=True)
                ]
                pull = max(pull, float(np.quantile(needed, 1 - share)))
        shots.append(Shot(bank, min(pull, PULLS[1]), snippet.prominence_db, snippet.floor_db))
    return tuple(shots)


def _reach(model: Model, embedding: Floats) -> float:
    """A fall template nearer than this would make the sound an alarm; 0 if it is one already."""
    score, _, to_others = model.bank.compare(embedding, model.rule)
    return 0 if score >= model.rule.threshold else to_others * model.rule.odds
