"""Sensors on loopback: a real RTSP server, and an HTTP microphone that can be made to misbehave."""

import base64
import struct
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import numpy as np

from tests.support import sounds
from tests.support.parts import Process, free_port

RATE = 16000
USER, PASSWORD = "esp", "s3cr3t/@word"
LOGIN = f"{USER}:{quote(PASSWORD, safe='')}"


class RtspServer(Process):
    """Plays `sound` from its start to each client."""

    def __init__(self, folder, sound, transport="tcp"):
        port, wav = free_port(), sounds.write(folder / "stream.wav", sound, RATE)
        self.url = f"rtsp://{LOGIN}@127.0.0.1:{port}/audio"
        self._command = [Path(__file__).with_name("rtsp_server.py"), str(port), wav, USER, PASSWORD, transport]

    def start(self):
        self.process = subprocess.Popen(["/usr/bin/python3", "-I", *self._command], stdout=subprocess.PIPE)
        with self.process.stdout as lines:
            assert lines.readline() == b"ready\n"
        return self


class HttpMicrophone(ThreadingHTTPServer):
    """Sends `sound` on a loop as a WAV of length zero, as an ESP32 does, at `speed` times real time."""

    daemon_threads = True

    def __init__(self, sound, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.sound, self.speed, self.closed = sound, 1.0, False
        self.url = f"http{'s' * bool(tls)}://{LOGIN}@127.0.0.1:{self.server_port}/audio.wav"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def kill(self):
        self.closed = True
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] != f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="sensor"')
            self.end_headers()
            return
        self.send_response(200)
        self.end_headers()
        samples = (32767 * self.server.sound).astype("<i2")
        form = struct.pack("<IHHIIHH", 16, 1, 1, RATE, 2 * RATE, 2, 16)
        sent, due, before = 0, 0.0, time.monotonic()
        with suppress(OSError):
            self.wfile.write(b"RIFF\0\0\0\0WAVEfmt " + form + b"data\0\0\0\0")
            while not self.server.closed:
                time.sleep(0.02)
                due, before = due + ((now := time.monotonic()) - before) * self.server.speed * RATE, now
                self.wfile.write(samples.take(np.arange(sent, sent := int(due)), mode="wrap").tobytes())

    def log_message(self, *_):
        pass
