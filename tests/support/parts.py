"""Real parts on loopback: Mosquitto, a virtual sound card, a subscriber and the daemon."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree, which

import numpy as np
import soxr
from paho.mqtt import client as mqtt

from floorwatch.errors import FloorwatchError
from floorwatch.web.control import Control

FLOORWATCH = [sys.executable, "-m", "floorwatch"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=15, what=None):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, f"waited {seconds} s for {what or condition.__code__.co_names}"
        time.sleep(0.02)
    return result


def floorwatch(*arguments, **options):
    return subprocess.run([*FLOORWATCH, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


class Process:
    process = None

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Broker(Process):
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def start(self, settings="allow_anonymous true"):
        config = self.folder / "mosquitto.conf"
        user = "user root\n" * (os.geteuid() == 0)
        config.write_text(f"{user}listener {self.port} 127.0.0.1\nset_tcp_nodelay true\n{settings}\n")
        program = which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = subprocess.Popen([program, "-c", config], stderr=subprocess.DEVNULL)
        wait_for(self._answers, what="the broker")
        return self

    def restart(self, *settings):
        self.kill()
        return self.start(*settings)

    def logins(self, **passwords):
        file = self.folder / "passwords"
        file.write_text("".join(f"{name}:{password}\n" for name, password in passwords.items()))
        subprocess.run(["mosquitto_passwd", "-U", file], check=True, capture_output=True)
        return f"allow_anonymous false\npassword_file {file}\n"

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@dataclass
class Heard:
    topic: str
    body: object
    retained: bool
    at: float


class Subscriber:
    def __init__(self, port, login=None, ca=None):
        self.messages, subscribed = [], threading.Event()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#", 1)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = self._on_message
        self.client.reconnect_delay_set(0.05, 0.05)
        if login:
            self.client.username_pw_set(*login)
        if ca:
            self.client.tls_set(str(ca))
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(10)

    def _on_message(self, client, userdata, message):
        text = message.payload.decode(errors="replace")
        try:
            body = json.loads(text)
        except ValueError:
            body = text
        self.messages.append(Heard(message.topic, body, message.retain, time.monotonic()))

    def on(self, ending):
        return [message for message in self.messages if message.topic.endswith(ending)]

    def last(self, ending):
        found = self.on(ending)
        return found[-1].body if found else {}

    def codes(self, room="bedroom"):
        health = self.last(f"{room}/health") or {}
        return {finding["code"] for finding in health.get("problems", []) + health.get("notices", [])}

    def send(self, room="bedroom", *, retain=False, raw=None, node="flat12", **command):
        payload = json.dumps(command) if raw is None else raw
        self.client.publish(f"floorwatch/{node}/{room}/command", payload, 1, retain).wait_for_publish(5)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Card(Process):
    """A PulseAudio null sink that PortAudio sees as a card, fed with quiet noise and whatever `play` adds."""

    RATE = 44100

    def __init__(self, home, name="floor", channels=1):
        self.name, self.channels, self._player = name, channels, None
        self._runtime = Path(tempfile.mkdtemp(prefix="card"))
        self._socket = self._runtime / "socket"
        self.environment = {
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(self._runtime),
            "PULSE_SERVER": f"unix:{self._socket}",
        }
        with (home / ".asoundrc").open("a") as asoundrc:
            server = f'server "unix:{self._socket}"'
            asoundrc.write(
                f'pcm.{name} {{ type pulse {server} device {name}.monitor hint {{ show on description "{name}" }} }}\n'
            )

    def start(self, *, noise=True):
        self._socket.unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [
                *("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
                f"--load=module-null-sink sink_name={self.name} rate={self.RATE} channels={self.channels} norewinds=1",
                f"--load=module-native-protocol-unix socket={self._socket} auth-anonymous=1",
            ],
            env=os.environ | self.environment,
            stderr=subprocess.DEVNULL,
        )
        wait_for(self._socket.exists, what="the virtual card")
        if noise:
            self._player = self._paplay()
            threading.Thread(target=self._hiss, args=(self._player,), daemon=True).start()
        return self

    def play(self, sound, rate=8000, channel=1):
        """Returns at once, with a time no later than that at which its first sample reaches the card."""
        frames = np.zeros((round(len(sound) * self.RATE / rate) + 1, self.channels), np.float32)
        resampled = soxr.resample(sound, rate, self.RATE)
        frames[: len(resampled), channel - 1] = resampled
        began = time.monotonic()
        threading.Thread(target=self._paplay().communicate, args=(frames.tobytes(),), daemon=True).start()
        return began

    def silence(self):
        if self._player:
            self._player.kill()
            self._player.wait()

    def kill(self):
        self.silence()
        super().kill()

    def close(self):
        self.kill()
        rmtree(self._runtime, ignore_errors=True)

    def _paplay(self):
        form = ["--raw", "--format=float32le", f"--rate={self.RATE}", f"--channels={self.channels}", "--no-remix"]
        command = ["paplay", *form, "--latency-msec=30", "-d", self.name]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, env=os.environ | self.environment
        )

    def _hiss(self, player):
        noise = (0.001 * np.random.default_rng(0).standard_normal(2 * self.RATE * self.channels, np.float32)).tobytes()
        try:
            while True:
                os.write(player.stdin.fileno(), noise)
        except OSError:
            player.stdin.close()


class Box(Process):
    """`floorwatch run`, as a process."""

    def __init__(self, folder, broker=None):
        folder.mkdir(exist_ok=True)
        self.config, self.state, self.log_file = folder / "config.toml", folder / "state", folder / "log"
        self.broker, self.port, self.control = broker, free_port(), Control(self.state)
        self.environment = {"HOME": str(folder), "PULSE_SERVER": "unix:/nonexistent", "no_proxy": "127.0.0.1"}
        self.configure()

    def configure(self, *, sensors=(("bedroom", "floor", 1),), mqtt="", web="", more=""):
        text = f'node = "flat12"\nstate_dir = "{self.state}"\n[web]\nport = {self.port}\n{web}\n{more}\n'
        if self.broker:
            text += f'[mqtt]\nhost = "127.0.0.1"\nport = {self.broker.port}\n{mqtt}\n'
        for room, device, channel in sensors:
            text += f'[[sensor]]\nroom = {json.dumps(room)}\ndevice = "{device}"\nchannel = {channel}\n'
        self.config.write_text(text)
        return self

    def start(self, *, wait=True, command=FLOORWATCH):
        with self.log_file.open("a") as log:
            arguments = [*command, "run", "--config", self.config]
            self.process = subprocess.Popen(arguments, stderr=log, env=os.environ | self.environment)
        if wait:
            wait_for(self.status, what="the daemon")
        return self

    def listen(self):
        self.start()
        wait_for(lambda: all(room["hearing"] for room in self.status()["rooms"]), what="every room to hear")
        time.sleep(1)
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(15) == 0

    def status(self):
        assert self.process.poll() is None, self.log
        try:
            return self.control.status()
        except FloorwatchError:
            return None

    def room(self, index=0):
        return self.status()["rooms"][index]

    def run(self, *arguments):
        return floorwatch(*arguments, "--config", self.config, env=os.environ | self.environment)

    def test_alarm(self, room="bedroom"):
        return self.control.command(room, "test").split()[2]

    def events(self, *arguments):
        return [json.loads(line) for line in self.run("events", "--json", *arguments).stdout.splitlines()]

    @property
    def log(self):
        return self.log_file.read_text()
