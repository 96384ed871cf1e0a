"""The daemon's end of a sound card: keeps a reader process alive and hands on what it sends. Never blocks."""

import contextlib
import fcntl
import json
import logging
import os
import selectors
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.audio import reader
from floorwatch.audio.sensor_config import Sensor

log = logging.getLogger(__name__)

PIPE_BYTES = 1 << 20  # six seconds of one channel
READ_BYTES = 1 << 16  # at a time, so that a backlog on one card does not hold up the others
STALL_S = 3.0
START_S = 6.0  # a slow box needs a while to start Python and list its cards


class ChannelListener(Protocol):
    """What listens to one channel."""

    @property
    def awaited_s(self) -> float: ...
    def start(self, rate_hz: int) -> None: ...
    def hear(self, block: Floats, ended_at: float, *, after_loss: bool = False) -> None: ...
    def stop(self, code: str, words: str) -> None: ...


class Source(Protocol):
    def tick(self, now: float) -> None: ...
    def close(self) -> None: ...


class Card:
    """Feeds `listeners[i]` from the channel of `sensors[i]`."""

    def __init__(
        self, sensors: Sequence[Sensor], listeners: Sequence[ChannelListener], selector: selectors.BaseSelector
    ) -> None:
        self._sensors, self._listeners, self._selector = sensors, listeners, selector
        self._process: subprocess.Popen[bytes] | None = None
        self._dying: list[subprocess.Popen[bytes]] = []
        self._received = bytearray()
        self._channels, self._last_words = 1, ""
        self._deadline = 0.0  # for the reader's next message or, with no reader, for starting one

    def tick(self, now: float) -> None:
        self._dying = [process for process in self._dying if process.poll() is None]
        if now < self._deadline:
            return
        if self._process:
            self._lose("the sound card has stopped sending; check its plug", now)
        else:
            self._spawn(now)

    def close(self) -> None:
        if process := self._process:
            assert process.stdin and process.stdout
            self._selector.unregister(process.stdout)
            process.kill()
            process.stdin.close()
            process.stdout.close()
            self._dying.append(process)  # one that is stuck in the driver may take its time
            self._process = None

    def _spawn(self, now: float) -> None:
        first = self._sensors[0]
        wanted = [first.device, first.usb_port, first.rate_hz, max(sensor.channel for sensor in self._sensors)]
        self._deadline = now + START_S
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", reader.__name__, json.dumps(wanted)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # ALSA prints pages of complaints about devices that nobody asked for
                process_group=0,
            )
        except OSError as error:
            self._lose(f"cannot start reading the sound card: {error.strerror}", now)
            return
        assert self._process.stdin and self._process.stdout
        pipe = self._process.stdout.fileno()
        os.set_blocking(pipe, False)
        os.set_blocking(self._process.stdin.fileno(), False)
        with contextlib.suppress(OSError, AttributeError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._received.clear()
        self._last_words = ""
        self._selector.register(self._process.stdout, selectors.EVENT_READ, lambda now: self._read(pipe, now))

    def _read(self, pipe: int, now: float) -> None:
        data = os.read(pipe, READ_BYTES)
        if not data:
            self._lose(self._last_words or "the sound card has gone; check its plug", now)
            return
        self._deadline = now + STALL_S
        received, start = self._received, reader.HEADER.size
        received += data
        while len(received) >= start:
            kind, size, sent_at = reader.HEADER.unpack_from(received)
            if len(received) < start + size:
                break
            payload = received[start : start + size]
            del received[: start + size]
            self._handle(kind, payload, sent_at)

    def _handle(self, kind: int, payload: bytearray, sent_at: float) -> None:
        if kind == reader.OPENED:
            name, rate_hz, self._channels = json.loads(payload)
            self._last_words = ""
            log.info('listening to "%s" at %d Hz', name, rate_hz)
            for listener in self._listeners:
                listener.start(rate_hz)
        elif kind == reader.TROUBLE:
            self._deadline = sent_at + START_S
            code, self._last_words = json.loads(payload)
            for listener in self._listeners:
                listener.stop(code, self._last_words)
        else:
            frames = np.frombuffer(payload, np.float32).reshape(-1, self._channels)
            for sensor, listener in zip(self._sensors, self._listeners, strict=True):
                block = np.ascontiguousarray(frames[:, sensor.channel - 1])
                listener.hear(block, sent_at, after_loss=kind == reader.SOUND_AFTER_LOSS)
            if (awaited_s := min(listener.awaited_s for listener in self._listeners)) < reader.BLOCK_S:
                self._ask_for_sound(sent_at + awaited_s + reader.PERIOD_S)

    def _ask_for_sound(self, at: float) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # a reader that is stuck or gone shows it by its silence
            os.write(self._process.stdin.fileno(), reader.REQUEST.pack(at))

    def _lose(self, words: str, now: float) -> None:
        self.close()
        self._deadline = now + reader.RETRY_S
        for listener in self._listeners:
            listener.stop("no_frames", words)


def captures(
    sensors: Sequence[Sensor], listeners: Mapping[str, ChannelListener], selector: selectors.BaseSelector
) -> list[Source]:
    """One for each distinct card that the sensors name."""
    shared: dict[tuple[str, ...], list[Sensor]] = {}
    for sensor in sensors:
        shared.setdefault(((sensor.device or "").casefold(), sensor.usb_port or ""), []).append(sensor)
    return [Card(group, [listeners[sensor.room] for sensor in group], selector) for group in shared.values()]


Ear = ChannelListener  # until the last user of these two names has gone
cards = captures
