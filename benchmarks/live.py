"""The running daemon with its readers, on a virtual card, with a real broker, a contact, and the page in a browser."""

import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.common import RATE, busy_sound, cost, memory_mb
from floorwatch.audio.sensor_config import MAX_ROOMS
from tests.page import browser as browsers
from tests.support import sounds
from tests.support.parts import FLOORWATCH, Box, Broker, Card, Subscriber, wait_for
from tests.support.services import Service

MAPPING = r"\w+-\w+ \S{4} (\w+) \S+ (\d+).*?Rss: +(\d+).*?Anonymous: +(\d+)"
WATCH_S, FALLS = 60, 60
NEEDED_S = 0.92  # of sound after the impact


def family(pid):
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def cpu_s(pid):
    """Of the daemon, of the reader, and of the thread that the virtual card's plug-in runs inside the reader."""

    def spent(paths):
        return sum(int(path.read_text().split()[0]) for path in paths) / 1e9

    daemon, reader = family(pid)
    main, *others = sorted(
        Path(f"/proc/{reader}/task").glob("*/schedstat"), key=lambda path: path.parent.name != str(reader)
    )
    return np.array([spent(Path(f"/proc/{daemon}/task").glob("*/schedstat")), spent([main]), spent(others)])


def together_mb(pids):
    """Resident, with each part of a library that they share counted once."""
    parts = Counter()
    for pid in pids:
        maps = Path(f"/proc/{pid}/smaps").read_text()
        for offset, inode, resident, own in re.findall(MAPPING, maps, re.S):
            parts[pid] += int(own)
            parts[inode, offset] = max(parts[inode, offset], int(resident) - int(own))
    return parts.total() / 1024


def start(stack, folder, rooms):
    folder.mkdir()
    broker, card = Broker(folder).start(), Card(folder, channels=rooms).start()
    hook = Service()
    contact = f'[[contact]]\nname = "Anna"\nwebhook = "{hook.url}"\n'
    box = Box(folder, broker).configure(sensors=[(f"room{n}", "floor", n + 1) for n in range(rooms)], more=contact)
    # The virtual card's package also has converters that load all of ffmpeg. The installer brings none of them.
    box.environment["ALSA_PLUGIN_DIR"] = str(folder)
    for plug_in in Path("/usr/lib").glob("*/alsa-lib/*_pulse.so"):
        (folder / plug_in.name).symlink_to(plug_in)
    ear = Subscriber(broker.port)
    for end in (broker.kill, card.close, box.kill, ear.close, hook.close):
        stack.callback(end)
    began = time.monotonic()
    box.start(wait=False)
    wait_for(lambda: "listening to" in box.log)
    print(f"{rooms} rooms: start to listening {time.monotonic() - began:.2f} s")
    time.sleep(3)
    return box, card, ear, hook


def open_page(stack, box):
    browser = stack.enter_context(browsers.launch(stack.enter_context(sync_playwright()), None))
    browser.new_page().goto(f"http://127.0.0.1:{box.port}/")
    time.sleep(2)


def run(corpus, folder):
    print(f"--help: {cost(*FLOORWATCH, '--help', best_of=5).wall_s:.2f} s")
    sound = busy_sound(corpus, MAX_ROOMS * WATCH_S, seed=1).reshape(MAX_ROOMS, -1)
    for rooms in (1, MAX_ROOMS):
        with ExitStack() as stack:
            box, card, *_ = start(stack, folder / f"rooms-{rooms}", rooms)
            open_page(stack, box)
            pid = box.process.pid
            for channel in range(rooms):
                card.play(sound[channel], RATE, channel + 1)
            began, before = time.monotonic(), cpu_s(pid)
            time.sleep(WATCH_S - 5)
            daemon, reader, plug_in = (cpu_s(pid) - before) / (time.monotonic() - began)
            print(f"{rooms} busy rooms, of a core: daemon {daemon:.2%}, reader {reader:.2%}, plug-in {plug_in:.2%}")
            daemon, reader = (memory_mb(each) for each in family(pid))
            both = together_mb(family(pid))
            print(f"{rooms} busy rooms, resident: daemon {daemon:.0f} MB, reader {reader:.0f} MB, both {both:.0f} MB")
    with ExitStack() as stack:
        latency(stack, *start(stack, folder / "latency", 1))


def latency(stack, box, card, ear, hook):
    for _ in range(2):
        stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
    delays, rng = [], np.random.default_rng(0)
    for _ in range(FALLS):
        ear.messages.clear()
        impact_at = card.play(sounds.scene(1.6, falls=[0.5])) + 0.5
        heard = wait_for(lambda: ear.on("/alarm"))[0]
        stamped_at = datetime.fromisoformat(heard.body["time"]).timestamp() - time.time() + time.monotonic()
        (call,) = wait_for(
            lambda heard=heard: [each for each in hook.events("raised") if each["id"] == heard.body["id"]]
        )
        delays.append((heard.at - impact_at, heard.at - stamped_at - NEEDED_S, call["at"] - impact_at))
        ear.send("room0", command="ack", id=heard.body["id"])
        time.sleep(1.2 + rng.uniform(0, 0.1))
    print(f"{FALLS} falls with both cores busy; lost audio: {'lost_audio' in str(box.room()['health'])}")
    names = "impact to subscriber", "last sample needed to subscriber", "impact to a contact's server"
    for name, each in zip(names, np.transpose(delays), strict=True):
        print(f"{name}: median {np.median(each):.3f} s, 99th percentile {np.quantile(each, 0.99):.3f} s")
