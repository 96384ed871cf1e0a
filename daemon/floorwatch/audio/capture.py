"""The daemon's end of a sound card or a stream: keeps a reader process alive, and hands on what it sends."""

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

from floorwatch.audio import reader
from floorwatch.audio.dealer import ChannelListener, Dealer
from floorwatch.audio.samples import low_rate_warning
from floorwatch.audio.sensor_config import Sensor
from floorwatch.detect.frontend import FrontEnd

log = logging.getLogger(__name__)

PIPE_BYTES = 1 << 20  # six seconds of one channel
READ_BYTES = 1 << 16  # at a time, so that a backlog on one card does not hold up the others
START_S = 9.0  # a slow box needs a while to start Python and list its cards
CARD_STALL_S, STREAM_STALL_S = 3.0, 5.0  # a stream's reader notices a stall by itself, sooner
RETRY_S = 1.0, 1.0, 2.0, 3.0, 4.0  # after each failure in a row, since starting Python is no small work for a Pi
ZEROS_S, MAX_ZEROS_S = 10.0, 300.0  # before a card that gives only zeros is reopened; it doubles each time


class Source(Protocol):
    """Feeds listeners. The daemon's loop calls it, so it never blocks."""

    def tick(self, now: float) -> None: ...
    def close(self) -> None: ...


class Capture:
    """Feeds `listeners[i]` from the channel of `sensors[i]`, which all share one card or stream.

    It registers a callback with the selector, to be called with the time when there is something to read. `others` are
    the rest of the box's sensors, whose cards it must leave alone.
    """

    def __init__(
        self,
        sensors: Sequence[Sensor],
        listeners: Sequence[ChannelListener],
        selector: selectors.BaseSelector,
        others: Sequence[Sensor] = (),
    ) -> None:
        self._listeners, self._selector = listeners, selector
        self._columns = [sensor.channel - 1 for sensor in sensors]
        first = sensors[0]
        self._wanted = reader.Wanted(
            channels=max(sensor.channel for sensor in sensors),
            url=first.url.get_secret_value() if first.url else None,
            label=first.label,
            usb_port=first.usb_port,
            rate_hz=first.rate_hz,
            others=[(other.label, other.usb_port) for other in others if other.device],
        )
        self._process: subprocess.Popen[bytes] | None = None
        self._dying: list[subprocess.Popen[bytes]] = []
        self._received, self._answered = bytearray(), False
        self._rate_hz = self._channels = 1
        self._dealer = Dealer(listeners, self._columns, self._rate_hz)
        self._deadline = 0.0  # for the reader's next message or, with no reader, for starting one
        self._failures = 0
        self._zeros_s, self._zeros_allowed_s = 0.0, ZEROS_S

    def tick(self, now: float) -> None:
        self._dying = [process for process in self._dying if process.poll() is None]
        if self._zeros_s >= self._zeros_allowed_s:
            # After a glitch on the USB, some cards send zeros until they are opened again.
            log.info("%s gives only zeros; opening it again", self._wanted.label)
            self._zeros_allowed_s = min(2 * self._zeros_allowed_s, MAX_ZEROS_S)
            self.close()
            self._spawn(now)
        elif now >= self._deadline:
            if self._process:
                self._process.kill()
                self._lose("no_frames", self._trouble("has stopped sending"), now)
            else:
                self._spawn(now)

    def close(self) -> None:
        self._dealer.flush()
        self._zeros_s = 0
        if process := self._process:
            assert process.stdin and process.stdout
            self._selector.unregister(process.stdout)
            if self._answered:  # one that is still loading must end by itself, as it does when its input closes
                process.kill()
            process.stdin.close()
            process.stdout.close()
            self._dying.append(process)  # one that is stuck in the driver may take its time
            self._process = None

    def _spawn(self, now: float) -> None:
        self._deadline = now + START_S
        try:
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", reader.__name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # ALSA prints pages of complaints about devices that nobody asked for
                process_group=0,
            )
        except OSError as error:
            self._lose("no_frames", f"cannot start reading {self._wanted.label}: {error.strerror}", now)
            return
        assert process.stdin and process.stdout
        os.set_blocking(process.stdout.fileno(), False)
        os.set_blocking(process.stdin.fileno(), False)
        with contextlib.suppress(OSError, AttributeError):
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._received.clear()
        self._answered = False
        self._selector.register(process.stdout, selectors.EVENT_READ, lambda now: self._read(process, now))
        self._write(json.dumps(self._wanted).encode() + b"\n")  # as an argument, a password would show in `ps`

    def _write(self, data: bytes) -> None:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):  # a reader that is stuck or gone shows it by its silence
            os.write(self._process.stdin.fileno(), data)

    def _read(self, process: subprocess.Popen[bytes], now: float) -> None:
        if process is not self._process:
            return
        assert process.stdout
        data = os.read(process.stdout.fileno(), READ_BYTES)
        if not data:
            self._lose("no_frames", self._trouble("has gone"), now)
            return
        self._answered = True
        self._deadline = now + (STREAM_STALL_S if self._wanted.url else CARD_STALL_S)
        received, start = self._received, reader.HEADER.size
        received += data
        while self._process and len(received) >= start:
            kind, size, at = reader.HEADER.unpack_from(received)
            if len(received) < start + size:
                break
            payload = received[start : start + size]
            del received[: start + size]
            if kind == reader.OPENED:
                self._start(*json.loads(payload))
            elif kind == reader.TROUBLE:
                code, words = json.loads(payload)
                self._lose(code, words, now)
            elif payload:
                self._hand_on(payload, at, after_loss=kind == reader.SOUND_AFTER_LOSS)

    def _start(self, name: str, rate_hz: int, channels: int) -> None:
        self._dealer.flush()
        self._rate_hz, self._channels = rate_hz, channels
        self._dealer = Dealer(self._listeners, self._columns, rate_hz)
        log.info('listening to "%s" at %d Hz', name, rate_hz)
        if warning := low_rate_warning(rate_hz, FrontEnd().rate_hz):
            log.warning('"%s": %s', name, warning)
        for listener in self._listeners:
            listener.start(rate_hz)

    def _hand_on(self, payload: bytearray, ended_at: float, *, after_loss: bool) -> None:
        frames = np.frombuffer(payload, np.float32).reshape(-1, self._channels)
        # A stream that keeps failing counts as losing sound, so that it is not healthy in between.
        after_loss |= bool(self._failures and self._wanted.url)
        self._failures = 0
        if frames[-1].any() or frames.any():  # the first test nearly always settles it
            self._zeros_s, self._zeros_allowed_s = 0, ZEROS_S
        else:
            self._zeros_s += len(frames) / self._rate_hz
        self._dealer.deal(frames, ended_at, after_loss=after_loss)
        if (wanted_s := self._dealer.wanted_s) < reader.BLOCK_S:
            self._write(reader.REQUEST.pack(ended_at + wanted_s))

    def _trouble(self, what: str) -> str:
        if self._wanted.url:
            return f"the stream from {self._wanted.label} {what}; check the sensor's power and the network"
        return f"the sound card {what}; check its plug"

    def _lose(self, code: str, words: str, now: float) -> None:
        self.close()
        self._deadline = now + RETRY_S[min(self._failures, len(RETRY_S) - 1)]
        self._failures += 1
        for listener in self._listeners:
            listener.stop(code, words)


def captures(
    sensors: Sequence[Sensor], listeners: Mapping[str, ChannelListener], selector: selectors.BaseSelector
) -> list[Source]:
    """One for each distinct card or stream that the sensors name. `listeners` are by room."""
    shared: dict[tuple[str, ...], list[Sensor]] = {}
    for sensor in sensors:
        shared.setdefault(sensor.source, []).append(sensor)
    return [
        Capture(
            group,
            [listeners[sensor.room] for sensor in group],
            selector,
            [sensor for sensor in sensors if sensor not in group],
        )
        for group in shared.values()
    ]
