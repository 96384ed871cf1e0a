"""Virtual cards and real streams through their readers, without the rest of the daemon."""

import math
import selectors
import ssl
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from floorwatch import find_falls
from floorwatch.audio import capture
from floorwatch.audio.sensor_config import Sensor
from tests.support import sounds, streams
from tests.support.streams import LOGIN, RATE, HttpMicrophone, RtspServer

QUIET = sounds.hiss(60, rate=RATE)


class Listener:
    """Drives one capture, and notes all that it is told."""

    awaited_s = math.inf

    def __init__(self, **sensor):
        self.starts, self.blocks, self.times, self.losses, self.stops = [], [], [], [], []
        self._selector = selectors.DefaultSelector()
        (self.capture,) = capture.captures([Sensor(room="bath", **sensor)], {"bath": self}, self._selector)

    def start(self, rate_hz):
        self.starts.append(rate_hz)

    def hear(self, block, ended_at, *, after_loss=False):
        assert len(block)
        self.blocks.append(block)
        self.times.append(ended_at)
        self.losses.append(after_loss)

    def stop(self, code, words):
        self.stops.append((code, words))

    @property
    def heard_s(self):
        return sum(map(len, self.blocks)) / self.starts[-1] if self.starts else 0

    def until(self, condition, seconds=20):
        end = time.monotonic() + seconds
        while not condition():
            now = time.monotonic()
            assert now < end, self.stops
            self.capture.tick(now)
            for key, _ in self._selector.select(0.05):
                key.data(time.monotonic())

    def hears_again(self):
        self.blocks.clear()
        self.until(lambda: self.heard_s > 0.5)


@pytest.fixture
def listen(request):
    def listen(**sensor):
        listener = Listener(**sensor)
        request.addfinalizer(listener.capture.close)
        return listener

    return listen


@pytest.fixture
def serve(request):
    def serve(server):
        request.addfinalizer(server.kill)
        return server

    return serve


def plug_in(card, monkeypatch):
    for name, value in card.environment.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(("awaited_s", "block_s"), [(math.inf, 0.4), (0.08, 0.1)])
def test_blocks_are_long_until_a_verdict_is_waiting(card, listen, monkeypatch, awaited_s, block_s):
    plug_in(card, monkeypatch)
    room = listen(device="floor")
    room.awaited_s = awaited_s
    room.until(lambda: room.heard_s > 3)
    times, heard_s = room.times[3:], sum(map(len, room.blocks[4:])) / card.RATE
    assert np.median(np.diff(times)) == pytest.approx(block_s, abs=0.04)
    assert heard_s == pytest.approx(times[-1] - times[0], abs=0.25)
    assert not room.stops and not any(room.losses[3:])


def test_a_card_that_gives_only_zeros_is_reopened_until_it_gives_sound(new_card, listen, monkeypatch):
    monkeypatch.setattr(capture, "ZEROS_S", 0.5)
    plug_in(card := new_card().start(noise=False), monkeypatch)
    room = listen(device="floor")
    room.until(lambda: len(room.starts) == 2)
    card.play(sounds.hiss(20))
    room.until(lambda: room.blocks and room.blocks[-1].any())
    opened, heard_s = len(room.starts), room.heard_s
    room.until(lambda: room.heard_s > heard_s + 1.5)
    assert (len(room.starts), room.stops) == (opened, [])


def test_no_reader_outlives_its_search_for_a_card(listen, monkeypatch, tmp_path):
    """ALSA's plug-ins leak at every search."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PULSE_SERVER", "unix:/nonexistent")
    readers, spawn = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: readers.append(spawn(*a, **k)) or readers[-1])
    room = listen(device="absent")
    room.until(lambda: len(room.stops) == 2)
    assert [code for code, _ in room.stops] == ["no_card"] * 2
    assert len([reader.wait(5) for reader in readers]) == 2

    # One that is closed while it loads PortAudio is not killed, since it may hold JACK's lock, but still ends.
    room.until(lambda: len(readers) == 3)
    room.capture.close()
    assert readers[-1].wait(15) >= 0


@pytest.mark.parametrize("kind", ["tcp", "udp", "http"])
def test_a_fall_crosses_the_network_and_the_password_shows_nowhere(listen, serve, tmp_path, caplog, kind):
    caplog.set_level("INFO")
    sound = sounds.scene(20, falls=[1.5], rate=RATE)
    server = serve(HttpMicrophone(sound) if kind == "http" else RtspServer(tmp_path, sound, kind).start())
    room = listen(url=server.url)
    room.until(lambda: room.heard_s > 3)
    assert (room.starts, room.stops, any(room.losses)) == ([RATE], [], False)
    assert [round(fall.offset_s, 1) for fall in find_falls(np.concatenate(room.blocks), RATE)] == [1.5]
    reader = Path(f"/proc/{room.capture._process.pid}")
    assert b"s3cr3t" not in (reader / "cmdline").read_bytes() + (reader / "environ").read_bytes()
    assert "127.0.0.1" in caplog.text and "s3cr3t" not in caplog.text


def test_a_slow_sensor_over_http_is_heard_at_once(listen, serve, monkeypatch, caplog):
    monkeypatch.setattr(streams, "RATE", 500)
    room = listen(url=serve(HttpMicrophone(QUIET)).url)
    room.until(lambda: room.heard_s > 1, 10)
    assert (room.starts, room.stops, "trained for" in caplog.text) == ([500], [], True)


def test_a_stalled_or_lost_stream_is_a_problem_and_recovers(listen, serve, tmp_path):
    server = serve(RtspServer(tmp_path, QUIET).start())
    room = listen(url=server.url)
    room.hears_again()
    for break_it, mend_it in ((server.freeze, server.thaw), (server.kill, server.start)):
        room.stops.clear()
        break_it()
        room.until(lambda: room.stops, 10)
        assert room.stops[0][0] == "no_frames" and "s3cr3t" not in str(room.stops)
        mend_it()
        room.hears_again()


def test_a_lagging_stream_is_a_problem_and_its_delay_is_shed(listen, serve):
    server = serve(HttpMicrophone(QUIET))
    room = listen(url=server.url)
    room.hears_again()
    server.speed = 0.4
    room.until(lambda: room.stops, 10)
    assert "lags by" in room.stops[0][1]
    assert time.monotonic() - room.times[-1] > 1  # late sound was given its true time
    server.speed = 1
    room.hears_again()
    assert time.monotonic() - room.times[-1] < 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda url: {"url": url.replace(LOGIN, "esp:s3cr3t")}, "refused the login"),
        (lambda url: {"url": url, "channel": 2}, "has no channel 2; it has 1"),
        (lambda url: {"url": url.replace("http", "rtsp")}, "the stream from rtsp://127.0.0.1"),
    ],
)
def test_a_stream_that_cannot_be_used_says_why(listen, serve, change, words):
    room = listen(**change(serve(HttpMicrophone(QUIET)).url))
    room.until(lambda: room.stops)
    assert words in room.stops[0][1] and "s3cr3t" not in room.stops[0][1]


def test_https_is_verified(listen, serve, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=sensor -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    room = listen(url=serve(HttpMicrophone(QUIET, tls)).url)
    room.until(lambda: room.stops)
    assert not room.starts
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    room.hears_again()
