"""FFmpeg, through PyAV, turns a file's bytes into frames of sound: all of them, also where files were joined."""

import mmap
import os
import re
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import IO, Any

import av

from floorwatch.audio.chunks import PACKET_BYTES, Lookahead, next_part

OPTIONS = {
    "protocol_whitelist": "none",  # a playlist must not make FFmpeg open other files, or the network
    "max_probe_packets": "1",  # or it holds back 32 packets of any 16-bit WAV, to look for DTS in them
}
JOINED_START = re.compile(rb"ID3[\x02-\x04]\x00|fLaC[\x00\x80]\x00")  # where these stand, FFmpeg expects a frame
STUMBLE_BYTES = 1 << 17  # how far past such a header it may get before it fails
SIGNATURE_BYTES = 12
ANALYSE_US = "100000"  # of a live stream, before its first sound is given
LOST_S = 0.05  # a longer leap in the timestamps is sound that is missing


class UnreadableError(Exception):
    """FFmpeg cannot open this, or finds no sound in it."""


def decode(
    file: IO[bytes], on_damage: Callable[[str], None], *, endless: bool = False
) -> Generator[av.AudioFrame, None, None]:
    """Every frame of an unbuffered file or pipe. Skips what is damaged, and tells `on_damage` the cause.

    WAV and AIFF are decoded as they arrive. Other formats may need to seek, so a pipe is first read to its end, unless
    it is `endless`.
    """
    source, pipe = Lookahead(file), not file.seekable()
    if not source.peek(1):
        raise UnreadableError("the file is empty")
    while part := next_part(source):
        with _open(part, part.format, part.options) as container:
            yield from frames_of(container, on_damage)
        while part.read(PACKET_BYTES):
            on_damage("its sound cannot be read to the end")
    if not source.peek(1):
        return
    if endless:
        with _open(source, options={"analyzeduration": ANALYSE_US}) as container:
            yield from frames_of(container, on_damage)
        return
    with ExitStack() as stack:
        if pipe:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(iter(lambda: source.read(PACKET_BYTES), b""))
            file.flush()
        start: int | None = 0 if pipe else source.position
        while start is not None:
            start = yield from _decode_from(file, start, on_damage)


def frames_of(container: av.container.InputContainer, on_damage: Callable[[str], None]) -> Iterator[av.AudioFrame]:
    """Those of its first sound track."""
    for packet in _packets(container, on_damage):
        yield from _frames(packet, on_damage)


def _decode_from(
    file: IO[bytes], start: int, on_damage: Callable[[str], None]
) -> Generator[av.AudioFrame, None, int | None]:
    """Returns where a joined recording starts, if FFmpeg stumbled over its header or stopped short of it."""
    end, first_at, expected_s = start + 1, None, None
    troubles: list[str] = []
    with _open(_Tail(file, start)) as container, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for packet in _packets(container, troubles.append):
            frames = _frames(packet, troubles.append)
            if packet.pos is not None:
                end = max(end, start + packet.pos + packet.size)
                first_at = first_at or start + packet.pos + 1
                if troubles and (header := JOINED_START.search(content, max(first_at, end - STUMBLE_BYTES), end)):
                    return header.start()
            if packet.size and troubles:
                on_damage(troubles.pop())
            for frame in frames:
                if frame.time is not None:
                    if expected_s is not None and frame.time > expected_s + LOST_S:
                        on_damage(f"{frame.time - expected_s:.1f} s are missing")
                    expected_s = frame.time + frame.samples / frame.sample_rate
                yield frame
        if (joined := content.find(content[start : start + SIGNATURE_BYTES], end)) > 0:
            return joined
    if troubles:
        on_damage(troubles[0])
    return None


def _open(file: Any, form: str | None = None, options: dict[str, str] | None = None) -> av.container.InputContainer:
    """`file` has no name, so the content alone says what it is."""
    try:
        container: av.container.InputContainer = av.open(file, "r", form, container_options=OPTIONS | (options or {}))
    except (av.FFmpegError, ValueError) as error:
        raise UnreadableError(f"not audio that can be read ({getattr(error, 'strerror', error)})") from error
    if not (container.streams.audio and container.streams.audio[0].codec_context):
        cause = "not audio that can be read (an unknown coding)" if container.streams.audio else "it has no sound track"
        container.close()
        raise UnreadableError(cause)
    return container


def _packets(container: av.container.InputContainer, on_damage: Callable[[str], None]) -> Iterator[av.Packet[Any]]:
    try:
        yield from container.demux(container.streams.audio[0])
    except av.FFmpegError as error:
        on_damage(str(error.strerror))


def _frames(packet: av.Packet[Any], on_damage: Callable[[str], None]) -> list[av.AudioFrame]:
    try:
        return packet.decode()
    except av.FFmpegError as error:
        on_damage(str(error.strerror))
        return []


class _Tail:
    """A file from `start` on, as if it began there."""

    def __init__(self, file: IO[bytes], start: int) -> None:
        self._file, self._start, self.read = file, start, file.read
        file.seek(start)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            return self._file.seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start
        except (OSError, OverflowError):  # a damaged header can point anywhere
            return -1

    def tell(self) -> int:
        return self._file.tell() - self._start
