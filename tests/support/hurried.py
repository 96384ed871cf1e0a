"""Runs the whole daemon with its clocks driven by the sound, as fast as it can go.

usage: python -m tests.support.hurried CONFIG DAYS. Prints one JSON line a day. The last day is quiet.
"""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np

from floorwatch.config import load_config
from floorwatch.home.commands import Ack
from floorwatch.home.orders import Order
from floorwatch.outputs.mqtt import session
from floorwatch.process import run
from tests.support import sounds

DAY_S, RATE = 86400, 16000


def field(file, name):
    return next(
        int(line.split()[1]) for line in Path(f"/proc/self/{file}").read_text().splitlines() if line.startswith(name)
    )


class Feed:
    def __init__(self, app, days):
        self.app, self.days, self.room, self.second = app, days, app.listeners["bedroom"], 0
        self.busy = np.concatenate([sounds.scene(20, thuds=np.arange(2, 9, 0.63), rate=RATE)] * 29).reshape(-1, RATE)
        self.fall = sounds.scene(20, falls=[5], rate=RATE).reshape(-1, RATE)
        self.quiet = sounds.scene(20, rate=RATE).reshape(-1, RATE)
        self.began, self.wall, self.written = time.monotonic(), time.time(), 0
        time.monotonic, time.time = lambda: self.began + self.second, lambda: self.wall + self.second
        session.ECHO_S = math.inf  # the broker is in no hurry, and would seem to fail all the time
        self.room.start(RATE)
        app.hub.inbox.post(self.step)

    def step(self):
        """On a busy day, someone walks every 20 s and something falls every ten minutes."""
        self.second += 1
        day, within = self.second // DAY_S, self.second % 600
        if day >= self.days - 1:
            block = self.quiet[within % 20]
        else:
            block = self.busy[within] if within < 580 else self.fall[within - 580]
        self.room.hear(block, time.monotonic())
        if within == 100:
            for alarm_id in list(self.app.hub.home.alarms.open):
                self.app.hub.obey(Order("bedroom", Ack(id=alarm_id), "test"))
        self.app.writer.flush(5)  # or the hurry would merge writes that a real day keeps apart
        if self.second % DAY_S == 0:
            before, self.written = self.written, field("io", "write_bytes")
            disk = sum(path.stat().st_size for path in self.app.config.state_dir.iterdir())
            figures = {
                "memory_mb": field("status", "VmRSS") / 1024,
                "disk_mb": disk / 1e6,
                "written_mb": (self.written - before) / 1e6,
            }
            print(json.dumps({name: round(value, 1) for name, value in figures.items()}), flush=True)
        self.app.hub.inbox.post(self.step) if day < self.days else self.app.stop()

    def tick(self, now):
        pass

    def close(self):
        pass


if __name__ == "__main__":
    run(load_config(Path(sys.argv[1])), lambda app: [Feed(app, int(sys.argv[2]))])
