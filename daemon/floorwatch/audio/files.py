"""Recordings as streams of blocks, in whatever form libsndfile reads."""

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import IO, Self

import numpy as np
import soundfile

from floorwatch.arrays import Floats
from floorwatch.audio import wav
from floorwatch.errors import FloorwatchError
from floorwatch.names import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ

STDIN = "-"
SUFFIXES = {".wav", ".wave", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"}
SUFFIXES |= {".au", ".caf", ".m4a"}  # an m4a in a folder gets its message instead of being passed over
BLOCK_SAMPLES = 1 << 18  # few enough to stay in the cache
PIPE_BLOCK_S = 0.1  # a pipe may be live


def expand(paths: Iterable[str]) -> Iterator[str]:
    """The paths as given, with each folder replaced by the recordings below it."""
    for path in paths:
        found = recordings_in(Path(path)) if path != STDIN and Path(path).is_dir() else []
        yield from [os.path.join(path, file.relative_to(path)) for file in found] or [path]  # noqa: PTH118


def recordings_in(folder: Path) -> list[Path]:
    # Names that start with a dot are the side files of macOS and of editors.
    return sorted(p for p in folder.rglob("[!.]*") if p.suffix.lower() in SUFFIXES and not p.is_dir())


class Recording:
    """An open recording. `faults` names what was wrong with the part read so far."""

    def __init__(self, path: str, *, channel: int | None = None) -> None:
        self.path = path
        self.faults: list[str] = []
        self.read_s = 0.0
        with ExitStack() as stack:
            self._sound = stack.enter_context(self._open(stack))
            self.rate_hz: int = self._sound.samplerate
            present = self._sound.channels
            if not MIN_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ:
                raise FloorwatchError(
                    f"{path}: its sample rate of {self.rate_hz} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz"
                )
            if present > MAX_CHANNELS:
                raise FloorwatchError(f"{path}: {present} channels; the limit is {MAX_CHANNELS}")
            if channel is not None and not 1 <= channel <= present:
                raise FloorwatchError(f"{path}: no channel {channel}; it has 1 to {present}")
            self._columns = slice(None) if channel is None else slice(channel - 1, channel)
            self.channels: int = present if channel is None else 1
            self._stack = stack.pop_all()

    @property
    def seconds(self) -> float | None:
        """What the header promises; None for a pipe."""
        return self._sound.frames / self.rate_hz if self._sound.seekable() else None

    def blocks(self) -> Iterator[Floats]:
        """(frames, channels) blocks, with full scale at 1."""
        sound = self._sound
        size = BLOCK_SAMPLES // sound.channels if sound.seekable() else round(self.rate_hz * PIPE_BLOCK_S)
        floating = sound.subtype in ("FLOAT", "DOUBLE")
        while True:
            try:
                block = self._read(size)
            except soundfile.LibsndfileError as error:
                self.faults.append(f"damaged after {self.read_s:.1f} s ({error.error_string})")
                return
            if not len(block):
                break
            if floating and not (finite := np.isfinite(block)).all():
                if not self.faults:
                    first_s = self.read_s + np.argmin(finite.all(axis=1)) / self.rate_hz
                    self.faults.append(f"NaN or infinite samples from {first_s:.1f} s on were read as silence")
                block = np.where(finite, block, np.float32(0))
            self.read_s += len(block) / self.rate_hz
            yield block
        if not self.read_s:
            self.faults.append("holds no sound")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._stack.close()

    def _read(self, size: int) -> Floats:
        # libsndfile takes five times as long as numpy to turn 16-bit samples into floats.
        dtype = "int16" if self._sound.subtype == "PCM_16" else "float32"
        block: Floats = self._sound.read(size, dtype, always_2d=True)[:, self._columns].astype(np.float32, copy=False)
        if dtype == "int16":
            block *= 2**-15
        return block

    def _open(self, stack: ExitStack) -> soundfile.SoundFile:
        try:
            source = os.dup(sys.stdin.fileno()) if self.path == STDIN else self.path
            file: IO[bytes] = stack.enter_context(open(source, "rb", buffering=0))  # noqa: PTH123, SIM115
            start = wav.read_fully(file, 12)
            header = wav.read_header(file, start) if wav.is_wav(start) else None
            if not file.seekable():
                if header:
                    return wav.open_pipe(file, header)
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
                file.write(start)
                shutil.copyfileobj(pipe, file)
            file.seek(0)
            # By descriptor, so that the content says what the file is and the name says nothing.
            return soundfile.SoundFile((header and wav.mended(file, header)) or os.dup(file.fileno()))
        except IsADirectoryError as error:
            raise FloorwatchError(f"{self.path}: no recordings in this folder") from error
        except OSError as error:
            raise FloorwatchError(f"{self.path}: {error.strerror}") from error
        except soundfile.LibsndfileError as error:
            cause = f"not audio that can be read ({error.error_string})" if start else "the file is empty"
            if start[4:8] == b"ftyp":
                cause = f"m4a and mp4 cannot be read; convert it with: ffmpeg -i {shlex.quote(self.path)} converted.wav"
            raise FloorwatchError(f"{self.path}: {cause}") from error
