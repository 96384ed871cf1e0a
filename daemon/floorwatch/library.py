"""The detector for Python programs: arrays in, alarms out. docs/library.md describes it."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from floorwatch.arrays import Floats
from floorwatch.audio.samples import Scale, block_frames, low_rate_warning
from floorwatch.detect.channels import judge_channels
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.names import MAX_CHANNELS, check_limits

ModelChoice = Model | str | os.PathLike[str] | None


@dataclass(frozen=True, slots=True)
class Fall:
    """One alarm."""

    offset_s: float  # of the impact, from the first sample
    score: float  # from 0 to 1; higher is more like a fall
    sure: bool  # False if it began as a suspect, and no walk followed


def find_falls(samples: ArrayLike, rate_hz: float, *, model: ModelChoice = None) -> list[Fall]:
    """The alarms in a whole recording, in order of time, as `floorwatch replay` gives them.

    `samples` are floats or integers, shaped (frames,), (frames, channels) or (channels, frames). `model` is a model
    folder, by default the shipped one. Raises ValueError or TypeError for sound that it cannot take, and
    FloorwatchError for a model that it cannot use.
    """
    sound = _frames_by_channels(samples)
    check_limits(rate_hz, 1)
    step = block_frames(rate_hz, sound.shape[1])
    blocks = [sound[start : start + step] for start in range(0, max(1, len(sound)), step)]
    return sorted(_falls(blocks, rate_hz, model, whole=blocks), key=lambda fall: fall.offset_s)


def stream_falls(blocks: Iterable[ArrayLike], rate_hz: float, *, model: ModelChoice = None) -> Iterator[Fall]:
    """The alarms in a stream of blocks of any length, each as soon as it is decided. Otherwise like `find_falls`.

    A sure fall comes about a second of sound after its impact, and a suspect up to 45 s after, or when the blocks end.
    """
    return _falls(_alike(blocks), rate_hz, model, whole=None)


def _falls(
    blocks: Iterable[NDArray[Any]], rate_hz: float, model: ModelChoice, whole: list[NDArray[Any]] | None
) -> Iterator[Fall]:
    """Checks what it can at once, and reads the blocks only as alarms are asked for."""
    check_limits(rate_hz, 1)
    if not isinstance(model, Model):
        model = _shipped_model() if model is None else Model(Path(model))
    if warning := low_rate_warning(round(rate_hz), model.front.rate_hz):
        warnings.warn(warning, stacklevel=3)

    def falls() -> Iterator[Fall]:
        floats = _as_floats(blocks, whole)
        if (first := next(floats, None)) is None:
            return
        for verdict in judge_channels(RoomProfile(model), round(rate_hz), first.shape[1], chain([first], floats)):
            if verdict.fall:
                yield Fall(round(verdict.event.offset_s, 3), round(verdict.score, 4), not verdict.suspect)

    return falls()


@cache
def _shipped_model() -> Model:
    return Model()


def _as_floats(blocks: Iterable[NDArray[Any]], whole: list[NDArray[Any]] | None) -> Iterator[Floats]:
    scale, warned = Scale(lambda block: whole or [block]), False
    for block in blocks:
        floats, first_unusable = scale.apply(block)
        if first_unusable is not None and not warned:
            warnings.warn("NaN or infinite samples were read as silence", stacklevel=1)
            warned = True
        if len(floats):
            yield floats


def _alike(blocks: Iterable[ArrayLike]) -> Iterator[NDArray[Any]]:
    """Each block as (frames, channels), laid out as the first one is."""
    first, channels_first = None, False
    for given in blocks:
        if not (block := np.asarray(given)).size:
            continue
        if first is None:
            channels_first = _has_channels_first(block)
        block = _frames_by_channels(block, channels_first=channels_first)
        first = first or (block.shape[1], block.dtype.kind)
        if (block.shape[1], block.dtype.kind) != first:
            raise ValueError("every block of a stream needs the same channels and the same kind of sample")
        yield block


def _has_channels_first(sound: NDArray[Any]) -> bool:
    return sound.ndim == 2 and 0 < sound.shape[0] <= MAX_CHANNELS < sound.shape[1]


def _frames_by_channels(samples: ArrayLike, *, channels_first: bool | None = None) -> NDArray[Any]:
    sound = np.asarray(samples)
    if sound.dtype.kind not in "iuf":
        raise TypeError(
            f"samples must be an array of floats or integers, not {type(samples).__name__} of {sound.dtype}"
        )
    if sound.ndim not in (1, 2):
        raise ValueError(
            f"samples must be shaped (frames,), (frames, channels) or (channels, frames), not {sound.shape}"
        )
    if sound.ndim == 1 or not sound.size:
        return sound.reshape(-1, 1)
    if _has_channels_first(sound) if channels_first is None else channels_first:
        sound = sound.T
    if sound.shape[1] > MAX_CHANNELS:
        raise ValueError(f"{min(sound.shape)} channels; the limit is {MAX_CHANNELS}")
    return sound
