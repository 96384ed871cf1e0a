"""Training examples: the gate's own events, as the detector's own log-mels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

from floorwatch.arrays import Flags, Floats, Indices
from floorwatch.detect.bank import FALL
from floorwatch.detect.features import LogMel
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate, excerpt
from floorwatch.errors import FloorwatchError
from floorwatch.synthesis import Random, log_uniform
from floorwatch_training.augment import Augmenter, at_speed
from floorwatch_training.corpus import Clip, Corpus, impact_s, samples
from floorwatch_training.imitations import STREAMS, Impacts, dulled
from floorwatch_training.recipe import Data

MARGIN_S = 0.4  # around an event's window, for changes of speed and for the gate to choose another peak
MADE_UP = "made-up"  # the source of imitations
APPROACH, BEFORE_FALL_S = "before_a_fall", 2.5
EXAMPLES_A_STREAM = 40
FALL_SHARE = 0.28  # of the recorded examples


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

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        firsts = np.cumsum([0, *(len(part.clips) for part in parts)])
        origins = np.concatenate([part.origins + first for part, first in zip(parts, firsts, strict=False)])
        return cls(np.concatenate([p.log_mels for p in parts]), origins, [clip for p in parts for clip in p.clips])

    def subset(self, chosen: Flags | Indices) -> "Examples":
        return Examples(self.log_mels[chosen], self.origins[chosen], self.clips)


def is_impact(label: str, data: Data) -> bool:
    return label in (FALL, "made_walk", "made_knocks", *data.impacts, *data.steps)


def is_mixed(label: str, data: Data) -> bool:
    """Whether its events may or may not be impacts."""
    return label in (APPROACH, *data.mixed)


def is_step(label: str, data: Data) -> bool:
    return label in ("made_walk", *data.steps)


def as_recorded(clips: Sequence[Clip], front: FrontEnd) -> Examples:
    """Each fall's impact, and every event in the other clips."""
    log_mel, impacts = LogMel(front), _impacts(clips, front)
    windows = [excerpt(samples(clips[origin].path, front.rate_hz), at, front) for origin, at, _ in impacts]
    return Examples(np.array([log_mel(w) for w in windows], np.float16), np.array([i[0] for i in impacts]), clips)


def augmented(corpus: Corpus, front: FrontEnd, data: Data, count: int, rng: Random) -> Examples:
    """Variations of the corpus's sounds and of made-up ones. Each goes through the gate again, as in a room."""
    sounds, log_mel = _Sounds(corpus, front, data, count, rng), LogMel(front)
    log_mels = np.empty((count, front.frames, front.bands), np.float16)
    origins = np.empty(count, np.intp)
    for index in trange(count, desc="examples", disable=None, leave=False):
        for _ in range(1000):
            origins[index], sound = sounds.draw(rng)
            events = Gate(front).whole(sound)
            if events := [e for e in events if abs(e.offset_s * front.rate_hz - sounds.middle) <= sounds.margin]:
                break
        else:
            raise FloorwatchError("the gate opens for none of these recordings")
        log_mels[index] = log_mel(max(events, key=lambda event: event.loudness_db).audio)
    return Examples(log_mels, origins, sounds.clips)


class _Sounds:
    """Draws varied excerpts, each a window and a margin long, with its impact at sample `middle`."""

    def __init__(self, corpus: Corpus, front: FrontEnd, data: Data, count: int, rng: Random) -> None:
        self._front, self._data, rate_hz = front, data, front.rate_hz
        self.margin = round(MARGIN_S * rate_hz)
        length, self.middle = front.window_samples + 2 * self.margin, front.impact_sample + self.margin
        self.clips = list(corpus.clips)
        self._audio = [samples(clip.path, rate_hz) for clip in self.clips]
        self._impacts = _impacts(self.clips, front)
        self._add_approaches()
        shares = {kind: share for kind, share in data.imitations if share}
        chances = list(_chances(self.clips, self._impacts) * max(0, 1 - sum(shares.values())))
        thuds = [
            self._audio[i][max(0, round((at - 0.05) * rate_hz)) :][:rate_hz]
            for i, at, _ in self._impacts
            if self.clips[i].is_fall
        ]
        self._made = Impacts(rate_hz, length, self.middle, thuds)
        for kind, share in shares.items():
            made = self._imitate(kind, 1 + round(count * share / EXAMPLES_A_STREAM), rng)
            self._impacts += made
            chances += [share / len(made)] * len(made)
        self._chances = np.cumsum(chances)
        others = [
            sound
            for sound, clip in zip(self._audio, self.clips, strict=True)
            if not is_impact(clip.label, data) and clip.label != APPROACH
        ]
        # A long recording of speech or music has more to give than a short clip.
        backgrounds = [each for each in others if len(each) >= length for _ in range(1 + len(each) // (10 * rate_hz))]
        responses = [samples(path, rate_hz) for path in corpus.responses]
        self._vary = Augmenter(data.variations, rate_hz, length, self.middle, responses, backgrounds)

    def draw(self, rng: Random) -> tuple[int, Floats]:
        """Its place in `clips`, and the excerpt."""
        origin, at_s, _ = self._impacts[np.searchsorted(self._chances, rng.random() * self._chances[-1])]
        clip, variations = self.clips[origin], self._data.variations
        if len(self._audio[origin]):
            sound = excerpt(self._audio[origin], at_s, self._front, margin=self.margin)
        else:
            sound = getattr(self._made, clip.name)(rng)
        if clip.label in (*self._data.impacts, *self._data.steps) and rng.random() < variations.repeated:
            sound = self._made.repeated(sound, rng)
        # Most voices in a corpus are higher than a fall. These copies show that a deep sound need not be one.
        if (
            not is_impact(clip.label, self._data)
            and not is_mixed(clip.label, self._data)
            and rng.random() < variations.deepened
        ):
            sound = at_speed(sound, self.middle, log_uniform(rng, 0.45, 1))
            sound = dulled(sound, self._front.rate_hz, log_uniform(rng, 60, 800), rng.uniform(0.5, 2))
        return origin, self._vary(sound, rng, plain=clip.source != MADE_UP and rng.random() < variations.plain)

    def _add_approaches(self) -> None:
        """What a person does well before a timed fall is no fall, and comes from the same room and microphone."""
        falls = [(clip, sound) for clip, sound in zip(self.clips, self._audio, strict=True) if clip.is_fall]
        latest_first = sorted(falls, key=lambda fall: -(fall[0].impact_s or 0))
        for clip, sound in {clip.path: (clip, sound) for clip, sound in latest_first}.values():  # each file's first
            if (end_s := (clip.impact_s or 0) - BEFORE_FALL_S) > 0:
                times_s = [event.offset_s for event in Gate(self._front).whole(sound) if event.offset_s < end_s]
                self._impacts += [(len(self.clips), at_s, 0.0) for at_s in times_s]
                self.clips.append(replace(clip, label=APPROACH))
                self._audio.append(sound)

    def _imitate(self, kind: str, streams: int, rng: Random) -> list[tuple[int, float, float]]:
        """Adds made-up clips of this kind, and returns their impacts. An empty clip is made anew for each draw."""
        impacts, label = [], FALL if kind == "tumble" else f"made_{kind}"
        for _ in range(streams):
            sound = STREAMS[kind](rng, self._front.rate_hz) if kind in STREAMS else np.zeros(0, np.float32)
            times_s = [event.offset_s for event in Gate(self._front).whole(sound)] or [1.0]
            impacts += [(len(self.clips), at_s, 0.0) for at_s in times_s]
            self.clips.append(Clip(kind, Path(), label, kind, source=MADE_UP))
            self._audio.append(sound)
        return impacts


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
    chances = np.array([sizes[kind] ** -0.5 * 10 ** (db / 40) for kind, (*_, db) in zip(kinds, impacts, strict=True)])
    falls = np.array([clips[index].is_fall for index, _, _ in impacts])
    return np.asarray(
        chances * np.where(falls, FALL_SHARE / chances[falls].sum(), (1 - FALL_SHARE) / chances[~falls].sum())
    )
