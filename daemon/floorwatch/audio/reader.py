"""A small child process that copies the samples of one card or stream to the daemon, through a pipe.

PortAudio finds a new card only by stopping every stream in its process, and a call into a frozen card may never
return. With a reader for each input, the daemon can kill one and lose nothing from the others. A reader makes one
attempt and ends at its first trouble, so that whatever the libraries leak ends with it.

Waking up is most of what listening costs, so sound goes in long blocks. When an impact is waiting for the end of its
window, the daemon asks for the next block early.
"""

import json
import os
import select
import struct
import sys
import threading
import time
from typing import NamedTuple, Protocol

from floorwatch.audio.devices import portaudio
from floorwatch.errors import CodedError

HEADER = struct.Struct("<BId")  # kind, bytes that follow, monotonic time
OPENED, TROUBLE, SOUND, SOUND_AFTER_LOSS = range(4)
REQUEST = struct.Struct("<d")  # from the daemon: the monotonic time at which it wants the next block
BLOCK_S = 0.4  # the gate sees an impact 0.55 s before the shipped model needs its last sample
LOADING_S = 5.0
PERIOD_S = 0.02  # a card delivers its sound in steps of this


class Wanted(NamedTuple):
    """What to open: the first line of the reader's standard input, as JSON."""

    channels: int  # at least
    url: str | None
    label: str  # the card's name, or the stream's address without its password
    usb_port: str | None
    rate_hz: int
    others: list[tuple[str, str | None]]  # the names and ports of the box's other cards


class Block(NamedTuple):
    samples: bytes  # float32, with the channels interleaved
    ended_at: float
    after_loss: bool


class Input(Protocol):
    """An open card or stream. Opening and reading raise CodedError."""

    name: str
    rate_hz: int
    channels: int
    block_s: float  # how long its sound may wait to be read

    def read(self) -> Block | None:
        """All the sound that has come, or else the next. None once it should be opened again."""


def main() -> None:
    wanted = Wanted(*json.loads(sys.stdin.buffer.readline()))  # nothing follows it until sound has been sent
    loaded = threading.Event()
    threading.Thread(target=_end_with_daemon, args=(loaded,), daemon=True).start()
    if not wanted.url:
        portaudio()
    loaded.set()
    while True:
        _copy(_open(wanted))


def _open(wanted: Wanted) -> Input:
    """Each kind loads only its own library."""
    if wanted.url:
        from floorwatch.audio.stream import Stream

        return Stream(wanted.url, wanted.label, wanted.channels)
    from floorwatch.audio.card import Card

    return Card(wanted)


def _copy(source: Input) -> None:
    _send(OPENED, json.dumps([source.name, source.rate_hz, source.channels]).encode(), time.monotonic())
    while True:
        _rest(time.monotonic() + source.block_s)
        if not (block := source.read()):
            return
        _send(SOUND_AFTER_LOSS if block.after_loss else SOUND, block.samples, block.ended_at)


def _rest(until: float) -> None:
    """Sleeps until then, or until an earlier time that the daemon asks for."""
    while select.select([0], [], [], max(0, until - time.monotonic()))[0]:
        until = min(until, *REQUEST.unpack(os.read(0, REQUEST.size)))


def _send(kind: int, payload: bytes, at: float) -> None:
    sys.stdout.buffer.write(HEADER.pack(kind, len(payload), at) + payload)
    sys.stdout.buffer.flush()


def _end_with_daemon(loaded: threading.Event) -> None:
    """Runs on a thread of its own, so that it works while the card is frozen.

    As PortAudio loads, JACK's library takes a lock in /dev/shm. A process that dies just then leaves it locked, and
    every later reader hangs.
    """
    closing = select.poll()
    closing.register(0, select.POLLHUP)
    closing.poll()
    loaded.wait(LOADING_S)
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except CodedError as error:
        _send(TROUBLE, json.dumps([error.code, str(error)]).encode(), time.monotonic())
    except Exception as error:  # its words might quote a password
        _send(TROUBLE, json.dumps(["no_frames", f"reading failed ({type(error).__name__})"]).encode(), time.monotonic())
    finally:
        os._exit(1)  # closing a broken card can hang; the daemon starts a new reader
