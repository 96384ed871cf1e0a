"""Turns samples of any type into what the detector takes: float32, with full scale at 1."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from floorwatch.arrays import Floats

INTEGER_SCALES = 2.0**15, 2.0**23, 2.0**31, 2.0**63
LOUDEST = 1e6  # 120 dB over full scale: no sound, but garbage
OVERSHOOT = 1.5  # resampling or filtering lifts a peak somewhat past full scale
BLOCK_S, MOST_BLOCK_SAMPLES = 24, 1 << 20


def block_frames(rate_hz: float, channels: int) -> int:
    """How much of a recording to judge at a time: enough to spread each block's fixed cost, in a few megabytes."""
    return min(round(BLOCK_S * rate_hz), MOST_BLOCK_SAMPLES // channels)


class Scale:
    """Converts the (frames, channels) blocks of one stream.

    A type does not always tell its full scale: floats and wide integers may hold the values of a 16-bit or a 24-bit
    recording. The first block with any sound shows whether that can be so, and the stream's peak then settles it.
    `whole`, given that block, returns all of the stream that can be seen ahead.
    """

    def __init__(
        self, whole: Callable[[NDArray[Any]], Iterable[NDArray[Any]]], *, trust_integers: bool = False
    ) -> None:
        self._whole, self._trust_integers = whole, trust_integers
        self._full_scale: float | None = None

    def apply(self, block: NDArray[Any]) -> tuple[Floats, int | None]:
        """The block as floats, and the first frame with a NaN, infinite or absurd sample. Those become silence."""
        kind, half = block.dtype.kind, 2.0 ** (8 * block.itemsize - 1)
        if kind == "u":  # these rest half way up their range
            return _times(block - (np.float32(half) if block.itemsize <= 2 else np.float64(half)), 1 / half), None
        if kind == "i" and (self._trust_integers or block.itemsize <= 2):
            return _times(block, 1 / half), None
        if self._full_scale is None and (sounding := block[np.isfinite(block) & (block != 0)]).size:
            # One wild sample does not make floats integers, and neither do peaks above full scale.
            integers = kind == "i" or np.count_nonzero(np.abs(sounding) >= 2) > sounding.size / 10
            self._full_scale = _narrowest_scale(self._whole(block)) if integers else 1
        floats = _times(block, 1 / (self._full_scale or 1))
        if not floats.size or (floats.max() <= LOUDEST and floats.min() >= -LOUDEST):
            return floats, None
        usable = np.abs(floats) <= LOUDEST
        return np.where(usable, floats, np.float32(0)), int(np.argmin(usable.all(axis=1)))


def _times(block: NDArray[Any], factor: float) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        floats: Floats = block.astype(np.float32, copy=False)
        if factor == 1:
            return floats
        return np.multiply(floats, np.float32(factor), out=None if floats is block else floats)


def _narrowest_scale(blocks: Iterable[NDArray[Any]]) -> float:
    """The full scale of the narrowest integer format that holds these values."""
    peak = 0.0
    for block in blocks:
        if block.dtype.kind == "f":
            block = block[np.abs(block) <= np.float64(INTEGER_SCALES[-1])]
        peak = max(peak, float(block.max(initial=0)), -float(block.min(initial=0)))
    return next(scale for scale in INTEGER_SCALES if peak <= OVERSHOOT * scale)


def low_rate_warning(rate_hz: int, trained_hz: int) -> str | None:
    """What to tell the user about sound at `rate_hz`, for a model that was trained at `trained_hz`."""
    if rate_hz >= trained_hz:
        return None
    return (
        f"sampled at {rate_hz} Hz, it holds no sound above {rate_hz // 2} Hz. The model was trained for sound sampled "
        f"at {trained_hz} Hz, and may miss falls here; enrol a fall from this sensor, or train a model for it"
    )
