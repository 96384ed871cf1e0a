"""WAV headers whose length cannot be trusted. libsndfile believes a zero or stale one, and silently drops the rest."""

import io
import os
import struct
from typing import IO, TYPE_CHECKING

import soundfile

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_HEADER_BYTES = 1 << 24


def is_wav(start: bytes) -> bool:
    return start[:4] in (b"RIFF", b"RIFX", b"RF64") and start[8:12] == b"WAVE"


def read_header(file: IO[bytes], start: bytes) -> bytes:
    """Everything before the samples, given its first 12 bytes."""
    header = start
    while len(chunk := read_fully(file, 8)) == 8 and len(header := header + chunk) < MAX_HEADER_BYTES:
        name, size = struct.unpack(f"{_order(start)}4sI", chunk)
        if name == b"data" or not name.strip(b"\0"):
            break
        header += read_fully(file, min(size + size % 2, MAX_HEADER_BYTES))
    return header


def read_fully(file: IO[bytes], count: int) -> bytes:
    """A pipe may give less than was asked for."""
    data = b""
    while len(data) < count and (more := file.read(count - len(data))):
        data += more
    return data


def open_pipe(pipe: IO[bytes], header: bytes) -> soundfile.SoundFile:
    """To its end, whatever length the header gives."""
    form = soundfile.info(io.BytesIO(header))
    endian = "BIG" if _order(header) == ">" else "LITTLE"
    return soundfile.SoundFile(os.dup(pipe.fileno()), "r", form.samplerate, form.channels, form.subtype, endian, "RAW")


def mended(file: IO[bytes], header: bytes) -> io.RawIOBase | None:
    """The file with its true length, if there is more sound in it than the header admits."""
    if header[-8:-4] != b"data":
        return None
    end, order = os.fstat(file.fileno()).st_size, _order(header)
    length_at, form = (28, "<Q") if header[:4] == b"RF64" else (len(header) - 4, f"{order}I")
    (stated,) = struct.unpack_from(form, header.ljust(36), length_at)
    after = len(header) + stated + stated % 2
    if after + 8 > end:
        return None
    name, size = struct.unpack(f"{order}4sI", os.pread(file.fileno(), 8, after))
    if name[:3] in (b"ID3", b"TAG") or (all(32 <= byte < 127 for byte in name) and after + 8 + size <= end + 1):
        return None
    true = bytearray(header.ljust(36))
    struct.pack_into(form, true, length_at, min(end - len(header), 256 ** struct.calcsize(form) - 1))
    return _WithHeader(file, bytes(true))


def _order(header: bytes) -> str:
    return ">" if header[:4] == b"RIFX" else "<"


class _WithHeader(io.RawIOBase):
    def __init__(self, file: IO[bytes], header: bytes) -> None:
        self._file, self._header = file, header

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        start, view = self._file.tell(), memoryview(buffer)
        count = os.readv(self._file.fileno(), [view])
        part = self._header[start : start + count]
        view[: len(part)] = part
        return count
