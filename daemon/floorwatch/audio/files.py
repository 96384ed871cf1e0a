"""Recordings as streams of blocks, in whatever form FFmpeg reads."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any, Self

import av
import numpy as np
from numpy.typing import NDArray

from floorwatch.arrays import Floats
from floorwatch.audio.decoder import UnreadableError, decode
from floorwatch.audio.samples import Scale, block_frames
from floorwatch.errors import FloorwatchError
from floorwatch.names import check_limits

STDIN = "-"
SUFFIXES = {".wav", ".wave", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"}
SUFFIXES |= {".au", ".caf", ".m4a", ".aac", ".amr", ".wma", ".wv", ".mka"}
SUFFIXES |= {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi"}
PIPE_BLOCK_S = 0.05  # a pipe may be live


def expand(paths: Iterable[str]) -> Iterator[str]:
    """The paths as given, with each folder replaced by the recordings below it."""
    for path in paths:
        found = recordings_in(Path(path)) if path != STDIN and Path(path).is_dir() else []
        yield from [os.path.join(path, file.relative_to(path)) for file in found] or [path]  # noqa: PTH118


def recordings_in(folder: Path) -> list[Path]:
    # Names that start with a dot are the side files of macOS and of editors.
    return sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in SUFFIXES and not p.is_dir())


class Recording:
    """An open recording. `faults` names what was wrong with the part read so far.

    Raises FloorwatchError if it cannot be read at all.
    """

    def __init__(self, path: str, *, channel: int | None = None) -> None:
        self.path = path
        self.faults: list[str] = []
        self.read_s = self._decoded_s = 0.0
        self._kinds_of_fault: set[str] = set()
        with ExitStack() as stack:
            try:
                source = os.dup(sys.stdin.fileno()) if path == STDIN else path
                self._file: IO[bytes] = stack.enter_context(open(source, "rb", buffering=0))  # noqa: PTH123
                self._frames = stack.enter_context(closing(decode(self._file, self._note_damage)))
                first = next(self._frames, None)
            except IsADirectoryError as error:
                raise FloorwatchError(f"{path}: no recordings in this folder") from error
            except OSError as error:
                raise FloorwatchError(f"{path}: {error.strerror}") from error
            except UnreadableError as error:
                raise FloorwatchError(f"{path}: {error}") from error
            if first is None:
                raise FloorwatchError(f"{path}: {self.faults[0] if self.faults else 'holds no sound'}")
            self._first, present = first, first.layout.nb_channels
            self.rate_hz: int = first.sample_rate
            try:
                check_limits(self.rate_hz, present)
            except ValueError as error:
                raise FloorwatchError(f"{path}: {error}") from error
            if channel is not None and not 1 <= channel <= present:
                raise FloorwatchError(f"{path}: no channel {channel}; it has 1 to {present}")
            self._columns = slice(None) if channel is None else slice(channel - 1, channel)
            self.channels: int = present if channel is None else 1
            self._stack = stack.pop_all()

    @property
    def share_read(self) -> float:
        """From 0 to 1, by bytes; 0 for a pipe."""
        file = self._file
        return min(1.0, file.tell() / max(1, os.fstat(file.fileno()).st_size)) if file.seekable() else 0.0

    def blocks(self) -> Iterator[Floats]:
        """(frames, channels) blocks, none empty, with full scale at 1."""
        scale = Scale(self._whole, trust_integers=True)
        for decoded in self._decoded_blocks():
            block, first_unusable = scale.apply(decoded[:, self._columns])
            if first_unusable is not None:
                at_s = self.read_s + first_unusable / self.rate_hz
                self._note("samples", f"NaN or infinite samples from {at_s:.1f} s on were read as silence")
            self.read_s += len(block) / self.rate_hz
            yield block

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _whole(self, block: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """A file is read a second time. Of a pipe, there is only the `block` at hand."""
        if self.path == STDIN or not self._file.seekable():
            yield block
            return
        with Recording(self.path) as again:
            yield from again._decoded_blocks()

    def _decoded_blocks(self) -> Iterator[NDArray[Any]]:
        """(frames, channels) blocks in the decoder's own sample type."""
        channels = self._first.layout.nb_channels
        size = block_frames(self.rate_hz, channels) if self._file.seekable() else self.rate_hz * PIPE_BLOCK_S
        for (name, rate_hz, count), alike in groupby(chain([self._first], self._later_frames()), _form):
            # A joined recording may differ from the first, and PyAV makes no array of 64-bit integers.
            as_it_is = (rate_hz, count) == (self.rate_hz, channels) and not name.startswith("s64")
            planar = as_it_is and name.endswith("p")
            gathered, length = [], 0
            for frame in alike if as_it_is else self._converted(alike):
                gathered.append(frame.to_ndarray())
                length += frame.samples
                self._decoded_s += frame.samples / self.rate_hz
                if length >= size:
                    yield _joined(gathered, channels, planar=planar)
                    gathered, length = [], 0
            if length:
                yield _joined(gathered, channels, planar=planar)

    def _converted(self, frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        """To the first frame's rate and channels."""
        resampler = av.AudioResampler("flt", self._first.layout, self.rate_hz)
        try:
            for frame in chain(frames, [None]):
                yield from resampler.resample(frame)
        except (av.FFmpegError, ValueError):
            self._note("rest", f"the sound after {self._decoded_s:.1f} s has other channels, and was not read")

    def _later_frames(self) -> Iterator[av.AudioFrame]:
        try:
            yield from self._frames
        except UnreadableError as error:
            self._note("rest", f"what follows {self._decoded_s:.1f} s was not read: {error}")
        except OSError as error:
            self._note("rest", f"what follows {self._decoded_s:.1f} s was not read: {error.strerror}")

    def _note_damage(self, cause: str) -> None:
        self._note("damage", f"damaged after {self._decoded_s:.1f} s ({cause})")

    def _note(self, kind: str, words: str) -> None:
        if kind not in self._kinds_of_fault:
            self._kinds_of_fault.add(kind)
            self.faults.append(words)


def _form(frame: av.AudioFrame) -> tuple[str, int, int]:
    return frame.format.name, frame.sample_rate, frame.layout.nb_channels


def _joined(arrays: list[NDArray[Any]], channels: int, *, planar: bool) -> NDArray[Any]:
    whole = arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=1)
    return whole.T if planar else whole.reshape(-1, channels)
