"""Finds where the sound in a WAV, Wave64 or AIFF really ends.

These formats state the sound's length ahead of it. A recorder that was killed, or that wrote to a pipe, leaves a wrong
length there, and decoders believe it. So FFmpeg is given a header that says "endless", and then the sound alone, up to
the file's end, its tags, or the header of a recording that was joined to it.
"""

import re
import struct
from typing import IO, NamedTuple

MAX_CHUNK_BYTES = 1 << 24  # of any chunk but the sound's
UNKNOWN_BYTES = 1 << 31, 1 << 32  # writers to a pipe state about this much, and mean "unknown"
PACKET_BYTES = 1 << 19  # read from a file at a time; few enough to stay in the cache
START_BYTES = 28  # enough to recognise any layout
CHUNK_NAME = re.compile(rb"[A-Za-z_][\w ]{3}")


class Layout(NamedTuple):
    """How one family of files frames its chunks."""

    start: re.Pattern[bytes]
    first_chunk: int
    head: struct.Struct  # a chunk's name and size
    counted: int  # how much of the head the size includes
    align: int
    format_name: bytes
    sound_name: bytes
    endless: int

    def chunk(self, head: bytes) -> tuple[bytes, int]:
        """The name, and how many bytes follow the head."""
        name, size = self.head.unpack(head)
        return name[:4], max(0, size - self.counted)


def _starts(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.DOTALL)


WAV = Layout(_starts(rb"R(?:IFF|F64)....WAVE"), 12, struct.Struct("<4sI"), 0, 2, b"fmt ", b"data", 0xFFFFFFFF)
BIG_ENDIAN_WAV = WAV._replace(start=_starts(rb"RIFX....WAVE"), head=struct.Struct(">4sI"))
AIFF = Layout(_starts(rb"FORM....AIF[FC]"), 12, struct.Struct(">4sI"), 0, 2, b"COMM", b"SSND", 0xFFFFFFF0)
WAVE64 = Layout(_starts(rb"riff.{20}wave"), 40, struct.Struct("<16sQ"), 24, 8, b"fmt ", b"data", 1 << 60)
LAYOUTS = WAV, BIG_ENDIAN_WAV, AIFF, WAVE64


class Lookahead:
    """Reads a file or a pipe forwards, and can look at bytes before it takes them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ahead = file, b""
        self.is_live = not file.seekable()

    @property
    def position(self) -> int:
        """In a file; a pipe has none."""
        return self._file.tell() - len(self._ahead)

    def peek(self, count: int) -> bytes:
        """Fewer than `count` only at the end."""
        while len(self._ahead) < count and (more := self._file.read(count - len(self._ahead))):
            self._ahead += more
        return self._ahead[:count]

    def arrived(self, limit: int) -> bytes:
        """Like `peek`, but does not wait for a live pipe to give all of it."""
        if len(self._ahead) < limit:
            self._ahead += self._file.read(limit - len(self._ahead))
        return self._ahead[:limit]

    def take(self, count: int) -> bytes:
        taken = self.peek(count)
        self._ahead = self._ahead[count:]
        return taken

    def read(self, limit: int) -> bytes:
        return self.take(min(limit, len(self._ahead))) if self._ahead else self._file.read(limit)


class Part:
    """One recording, as a file that FFmpeg reads forwards. Afterwards, `source` stands at the next one, if any."""

    def __init__(self, source: Lookahead, layout: Layout, header: bytes, form: bytes, stated: int) -> None:
        self._source, self._layout, self._header = source, layout, header
        # FFmpeg's name for the format, where it gets the samples without their header. It would read big-endian ones
        # as little-endian, and wait for 64 kB of a live WAV's integers, to look for S/PDIF in them.
        self.format: str | None = None
        self.options = {"ignore_length": "1"} if layout is WAV else {}
        if layout is not AIFF:
            name, options = _bare_format(form, layout.head.format[0])
            if layout is BIG_ENDIAN_WAV or (source.is_live and name in ("u8", "s16le", "s24le", "s32le")):
                self._header, self.format, self.options = b"", name, options
        if layout in (WAV, WAVE64) and not source.is_live:
            self.options["max_size"] = str(PACKET_BYTES)
        self._left, self._padding = stated, -stated % layout.align
        self._length_is_wrong = self._ended = False

    def read(self, limit: int) -> bytes:
        if self._header:
            data, self._header = self._header[:limit], self._header[limit:]
            return data
        if self._left:
            data = self._source.read(min(limit, self._left))
            self._left -= len(data)
            return data
        if not (self._length_is_wrong or self._ended):
            self._ended = self._skip_tags()
            self._length_is_wrong = not self._ended
        return b"" if self._ended else self._read_to_next_header(limit)

    def _read_to_next_header(self, limit: int) -> bytes:
        self._source.peek(START_BYTES + 1)
        ahead = self._source.arrived(limit + START_BYTES)
        if header := self._layout.start.search(ahead):
            return self._source.take(min(limit, header.start()))
        # The last bytes wait for the next read, since a header may begin among them.
        return self._source.take(len(ahead) - START_BYTES if len(ahead) > START_BYTES else limit)

    def _skip_tags(self) -> bool:
        """At the stated end: passes the tags that follow the sound, or returns False if more sound follows."""
        padding = self._padding
        while True:
            # Not every writer pads a chunk of odd length.
            if (size := self._tag_bytes(padding)) is None and (size := self._tag_bytes(padding := 0)) is None:
                return False
            self._source.take(padding + size)
            if not size:
                return True
            padding = -size % self._layout.align

    def _tag_bytes(self, padding: int) -> int | None:
        """The size of the tag that starts after `padding` bytes: 0 for the end or another recording, None for sound."""
        layout, source = self._layout, self._source
        ahead = source.peek(padding + START_BYTES)[padding:]
        if not ahead or any(each.start.match(ahead) for each in LAYOUTS):
            return 0
        if re.match(rb"ID3[\x02-\x04]\x00", ahead):  # taggers append these outside any chunk
            size = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(ahead[6:10])))
        elif ahead.startswith(b"TAG"):
            size = 128
        elif len(ahead) >= layout.head.size and CHUNK_NAME.match(ahead):
            size = layout.head.size + layout.chunk(ahead[: layout.head.size])[1]
        else:
            return None
        if size > MAX_CHUNK_BYTES or len(source.peek(padding + size)) < padding + size:
            return None
        return size


def next_part(source: Lookahead) -> Part | None:
    """The recording at which `source` stands. None, with nothing taken, if it is of another format or lacks a chunk."""
    if not (layout := _layout_of(source)):
        return None
    at, head = layout.first_chunk, layout.head
    chunks: dict[bytes, bytes] = {}
    while at < MAX_CHUNK_BYTES and len(seen := source.peek(at + head.size)) == at + head.size:
        name, size = layout.chunk(seen[at:])
        at += head.size
        if name == layout.sound_name and layout.format_name in chunks:
            if len(long_sizes := chunks.get(b"ds64", b"")) >= 16:
                size = int.from_bytes(long_sizes[8:16], "little")
            elif any(abs(size - unknown) <= MAX_CHUNK_BYTES for unknown in UNKNOWN_BYTES) or size >= WAVE64.endless:
                size = 0
            lead = 8 if layout is AIFF else 0  # its sound chunk starts with two numbers
            header = bytearray(source.take(at + lead))
            for place in (0, at - head.size):
                head.pack_into(header, place, head.unpack_from(header, place)[0], layout.endless)
            return Part(source, layout, bytes(header), chunks[layout.format_name], max(0, size - lead))
        if name == layout.sound_name or size > MAX_CHUNK_BYTES or not name.strip(b"\0"):
            break
        if name in (layout.format_name, b"ds64"):
            chunks[name] = source.peek(at + size)[at:]
        at += size + -size % layout.align
    return None


def _layout_of(source: Lookahead) -> Layout | None:
    return next((layout for layout in LAYOUTS if layout.start.match(source.peek(START_BYTES))), None)


def _bare_format(form: bytes, order: str) -> tuple[str, dict[str, str]]:
    """FFmpeg's name and options for the uncompressed samples that a `fmt ` chunk describes."""
    tag, channels, rate_hz, frame_bytes, extended_tag = struct.unpack_from(f"{order}HHI4xH10xI", form.ljust(28, b"\0"))
    if tag == 0xFFFE:
        tag = extended_tag >> 16 or extended_tag
    bits, end = 8 * frame_bytes // max(1, channels), "be" if order == ">" else "le"
    names = {1: "u8" if bits == 8 else f"s{bits}{end}", 3: f"f{bits}{end}", 6: "alaw", 7: "mulaw"}
    return names.get(tag, f"WAV format {tag}"), {"sample_rate": str(rate_hz), "ch_layout": f"{channels}C"}
