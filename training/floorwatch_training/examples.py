"""Training examples: the gate's own events, as the detector's own log-mels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

from floorwatch import synthesis
from floorwatch.arrays import Flags, Floats, Indices
from floorwatch.detect.features import LogMel
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate, excerpt
from floorwatch.errors import FloorwatchError
from floorwatch.synthesis import Random
from floorwatch_training.augment import Augmenter, denoised
from floorwatch_training.corpus import Clip, Corpus, impact_s, samples
from floorwatch_training.recipe import Data, Variations

MARGIN_S = 0.4  # around an event's window, for changes of speed and for the gate to choose another peak


@dataclass(frozen=True)
class Examples:
    log_mels: NDArray[np.float16]  # (n, frames, bands)
    origins: Indices  # each example's place in `clips`
    clips: Sequence[Clip]

    @cached_property
    def labels(self) -> list[str]:
        return [self.clips[origin].label for origin in self.origins]

    @cached_property
    def is_fall(self) -> Flags:
        return np.array([clip.is_fall for clip in self.clips])[self.origins]

    def subset(self, chosen: Flags | Indices) -> "Examples":
        return Examples(self.log_mels[chosen], self.origins[chosen], self.clips)


def as_recorded(clips: Sequence[Clip], front: FrontEnd) -> Examples:
    """Each fall's impact, and every event in the other clips."""
    log_mel, impacts = LogMel(front), _impacts(clips, front)
    windows = [excerpt(samples(clips[origin].path, front.rate_hz), at, front) for origin, at, _ in impacts]
    return Examples(np.array([log_mel(w) for w in windows], np.float16), np.array([i[0] for i in impacts]), clips)


def augmented(corpus: Corpus, front: FrontEnd, data: Data, rng: Random) -> Examples:
    """Variations, about a third of them falls. Each goes through the gate again, as in a room."""
    clips, rate_hz, count = corpus.clips, front.rate_hz, data.examples
    impacts = _impacts(clips, front)
    margin = round(MARGIN_S * rate_hz)
    length, middle = front.window_samples + 2 * margin, front.impact_sample + margin
    others = [samples(clip.path, rate_hz) for clip in clips if not clip.is_fall]
    # A long recording of speech or music has more to give than a short clip.
    backgrounds = [sound for sound in others if len(sound) >= length for _ in range(1 + len(sound) // (5 * rate_hz))]
    vary = Augmenter(
        data.variations, rate_hz, length, middle, [samples(path, rate_hz) for path in corpus.responses], backgrounds
    )
    unchanged = dict.fromkeys(Variations.model_fields, 0) | {"background": data.variations.background, "speed": 1.08}
    barely = Augmenter(Variations(**unchanged), rate_hz, length, middle, [], backgrounds)
    falls = [(clips[index].path, at) for index, at, _ in impacts if clips[index].is_fall]
    quiet: dict[int, Floats] = {}
    log_mel = LogMel(front)
    log_mels = np.empty((count, front.frames, front.bands), np.float16)
    origins = np.empty(count, np.intp)
    chances = np.cumsum(_chances(clips, impacts))
    for index in trange(count, desc="examples", disable=None, leave=False):
        for _ in range(1000):
            origin, at, _ = impacts[np.searchsorted(chances, rng.random() * chances[-1])]
            sound = samples(clips[origin].path, rate_hz)
            plain = rng.random() < data.variations.plain
            if not plain and rng.random() < data.variations.denoised and len(sound) >= length:
                sound = quiet[origin] if origin in quiet else quiet.setdefault(origin, denoised(sound))
            part = excerpt(sound, at, front, margin=margin)
            if clips[origin].is_fall and rng.random() < data.variations.simulated:
                part = synthesis.fall(rng, rate_hz, length, middle)
            if clips[origin].is_fall and rng.random() < data.variations.blended:
                path, other_at = falls[rng.integers(len(falls))]
                other = excerpt(samples(path, rate_hz), other_at + rng.normal(0, 0.1), front, margin=margin)
                part = part / part.std() + other * (rng.uniform(0.3, 1) / other.std())
            varied = (barely if plain else vary)(part, rng)
            events = [event for event in Gate(front).whole(varied) if abs(event.offset_s * rate_hz - middle) <= margin]
            if events:
                break
        else:
            raise FloorwatchError("the gate opens for none of these recordings")
        log_mels[index] = log_mel(max(events, key=lambda event: event.loudness_db).audio)
        origins[index] = origin
    return Examples(log_mels, origins, clips)


def _impacts(clips: Sequence[Clip], front: FrontEnd) -> list[tuple[int, float, float]]:
    """The clip's index, the time and the level in dB below the clip's loudest. A fall clip gives only its fall."""
    impacts = []
    for index, clip in enumerate(clips):
        if clip.is_fall:
            impacts.append((index, impact_s(clip), 0.0))
        elif events := Gate(front).whole(samples(clip.path, front.rate_hz)):
            loudest = max(event.level_db for event in events)
            impacts += [(index, event.offset_s, event.level_db - loudest) for event in events]
    if len({clips[index].is_fall for index, _, _ in impacts}) < 2:
        raise FloorwatchError("training needs both falls and other clips in which the gate finds an impact")
    return impacts


def _chances(clips: Sequence[Clip], impacts: list[tuple[int, float, float]]) -> NDArray[np.float64]:
    """How often to draw each impact, so that no large class or room drowns the small ones."""
    kinds = [(clips[index].label, clips[index].room) for index, _, _ in impacts]
    sizes = Counter(kinds)
    chances = np.array([sizes[kind] ** -0.4 * 10 ** (db / 40) for kind, (*_, db) in zip(kinds, impacts, strict=True)])
    falls = np.array([clips[index].is_fall for index, _, _ in impacts])
    return np.asarray(np.where(falls, chances / chances[falls].sum(), 2 * chances / chances[~falls].sum()))
