"""A network stream, as the reader process reads it: in blocks, with its losses marked and its delay watched."""

import math
import queue
import threading
import time
from itertools import chain

import av

from floorwatch.audio.decoder import LOST_S
from floorwatch.audio.network import StreamError, receive
from floorwatch.audio.reader import BLOCK_S, Block
from floorwatch.errors import CodedError
from floorwatch.names import check_limits

LAG_S, CATCH_UP_S = 1.0, 3.0  # a stream may be this far behind for this long
DRIFT = 0.005  # a lag that grew more slowly than this is the sensor's clock, and no fault of the network


class Lag:
    """How late a stream's sound arrives, against the most punctual that it has been. Pure: times are passed in."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._start = math.inf  # when the stream would have begun, had all of it come as promptly as its promptest
        self._punctual_at, self._late_since = 0.0, math.inf

    def arrived(self, position_s: float, now: float) -> None:
        """The sound up to `position_s` has come."""
        self._start = min(self._start, now - position_s)
        self.seconds = now - position_s - self._start
        if not self.seconds:
            self._punctual_at = now
        if self.seconds <= LAG_S:
            self._late_since = math.inf
        else:
            self._late_since = min(self._late_since, now)

    def too_late(self, now: float) -> bool:
        """A hiccup is not: its backlog comes in a rush, and may hold a fall."""
        return now - self._late_since >= CATCH_UP_S

    def is_drift(self, now: float) -> bool:
        return self.seconds < min(2 * LAG_S, DRIFT * (now - self._punctual_at))


class Stream:
    """A thread of its own receives, so that a server's bursts and the daemon's requests do not wait for each other."""

    block_s = BLOCK_S

    def __init__(self, url: str, label: str, channels: int) -> None:
        self.name = label
        self._frames = receive(url)
        try:
            first = next(self._frames)
        except StreamError as error:
            raise self._trouble("no_card", str(error)) from error
        self.rate_hz: int = first.sample_rate
        self.channels: int = first.layout.nb_channels
        try:
            check_limits(self.rate_hz, self.channels)
        except ValueError as error:
            raise self._trouble("no_card", f"cannot be used: {error}") from error
        if channels > self.channels:
            raise self._trouble("no_card", f"has no channel {channels}; it has {self.channels}")
        self._arrived: queue.SimpleQueue[Block | CodedError | None] = queue.SimpleQueue()
        self._held: list[Block | CodedError | None] = []
        threading.Thread(target=self._receive, args=(first,), daemon=True).start()

    def read(self) -> Block | None:
        """Ends a block where sound is missing, so that the two sides are never spliced."""
        first = self._held.pop() if self._held else self._arrived.get()
        if isinstance(first, CodedError):
            raise first
        if first is None:
            return None
        blocks = [first]
        while not self._arrived.empty():
            following = self._arrived.get()
            if not isinstance(following, Block) or following.after_loss:
                self._held.append(following)
                break
            blocks.append(following)
        self.block_s = 0 if self._held else BLOCK_S
        return Block(b"".join(block.samples for block in blocks), blocks[-1].ended_at, first.after_loss)

    def _receive(self, first: av.AudioFrame) -> None:
        ending: CodedError | None = self._trouble("no_frames", "changed its format, or cannot be decoded")
        try:
            ending = self._pass_on(first)
            self._frames.close()
        except StreamError as error:
            ending = self._trouble("no_frames", str(error))
        finally:
            self._arrived.put(ending)

    def _pass_on(self, first: av.AudioFrame) -> CodedError | None:
        """Until the stream lags. A new connection is the one way to be rid of a delay."""
        floats, lag = av.AudioResampler("flt", first.layout, self.rate_hz), Lag()
        position_s, expected_s = 0.0, None
        for frame in chain([first], self._frames):
            now, length_s = time.monotonic(), frame.samples / frame.sample_rate
            lost_s = frame.time - expected_s if frame.time is not None and expected_s is not None else 0
            after_loss = lost_s > LOST_S
            expected_s = None if frame.time is None else frame.time + length_s
            position_s += length_s + (lost_s if after_loss else 0)
            lag.arrived(position_s, now)
            for converted in floats.resample(frame):
                samples = bytes(converted.planes[0])[: 4 * self.channels * converted.samples]
                self._arrived.put(Block(samples, now - lag.seconds, after_loss))
            if lag.too_late(now):
                break
        words = f"lags by {lag.seconds:.0f} s; check the Wi-Fi, and that the sensor states its true rate"
        return None if lag.is_drift(now) else self._trouble("no_frames", words)

    def _trouble(self, code: str, words: str) -> CodedError:
        return CodedError(code, f"the stream from {self.name} {words}")
