"""An RTSP or HTTP audio stream, as the reader process reads it. FFmpeg, through PyAV, receives and decodes it."""

import math
import queue
import threading
import time
from collections.abc import Iterator
from itertools import chain

import av

from floorwatch.audio.reader import BLOCK_S, Block
from floorwatch.errors import CodedError
from floorwatch.names import check_limits

OPEN_S, STALL_S = 4.0, 3.0
LAG_S, CATCH_UP_S = 1.0, 3.0  # a stream may be this far behind for this long
DRIFT = 0.005  # a lag that grew more slowly than this is the sensor's clock, and no fault of the network
LOST_S = 0.05  # a longer leap in the timestamps is sound that is missing
ADVICE = "check the sensor's power and the network"
OPTIONS = {
    "protocol_whitelist": "http,https,rtp,rtsp,tcp,tls,udp",
    "format_whitelist": "aac,aiff,au,flac,flv,matroska,mov,mp3,mpegts,ogg,rtsp,s16be,wav",  # no playlists: they lag
    "analyzeduration": "100000",  # microseconds
    "max_probe_packets": "1",
}
SCHEME_OPTIONS = {
    "rtsp": {"rtsp_flags": "prefer_tcp", "allowed_media_types": "audio"},
    "http": {"ignore_length": "1", "seekable": "0"},  # a live WAV cannot know its length
}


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
        self._container = self._connect(url)
        self._frames = self._decode()
        if not (first := next(self._frames, None)):
            raise self._trouble("no_frames", f"ended at once; {ADVICE}")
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

    def _connect(self, url: str) -> av.container.InputContainer:
        options = OPTIONS | SCHEME_OPTIONS[url[:4]]
        if url.startswith("https"):
            import ssl

            authorities = ssl.get_default_verify_paths().cafile  # the FFmpeg in PyAV does not know this system's
            options |= {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})
        try:
            container = av.open(url, "r", container_options=options, timeout=(OPEN_S, STALL_S))
        except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError) as error:
            raise self._trouble("no_card", "refused the login; check the user and password in the url") from error
        except av.error.ExitError as error:
            raise self._trouble("no_card", f"does not answer; {ADVICE}") from error
        except av.FFmpegError as error:  # only `strerror` is free of the password
            raise self._trouble("no_card", f"cannot be opened ({error.strerror}); {ADVICE}, and the url") from error
        if not (container.streams.audio and container.streams.audio[0].codec_context):
            raise self._trouble("no_card", "holds no sound that can be decoded; check the url")
        return container

    def _decode(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux(self._container.streams.audio[0]):
                try:
                    yield from packet.decode()
                except av.FFmpegError:  # the next frame's timestamp shows the loss
                    continue
        except av.error.ExitError as error:
            raise self._trouble("no_frames", f"has stopped sending; {ADVICE}") from error
        except av.FFmpegError as error:
            raise self._trouble("no_frames", f"was lost ({error.strerror}); {ADVICE}") from error

    def _receive(self, first: av.AudioFrame) -> None:
        ending: CodedError | None = self._trouble("no_frames", "changed its format, or cannot be decoded")
        try:
            ending = self._pass_on(first)
            self._container.close()
        except CodedError as error:
            ending = error
        finally:
            self._arrived.put(ending)

    def _pass_on(self, first: av.AudioFrame) -> CodedError | None:
        """Until the stream ends or lags. A new connection is the one way to be rid of a delay."""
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
                words = f"lags by {lag.seconds:.0f} s; check the Wi-Fi, and that the sensor states its true rate"
                return None if lag.is_drift(now) else self._trouble("no_frames", words)
        return self._trouble("no_frames", f"has ended; {ADVICE}")

    def _trouble(self, code: str, words: str) -> CodedError:
        return CodedError(code, f"the stream from {self.name} {words}")
