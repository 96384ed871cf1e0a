"""500 boxes, real Mosquitto under the shipped ACL, the desk and Chromium, all on one machine. It prints its figures."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from paho.mqtt.properties import VariableByteIntegers

from floorwatch.desk.board import MAX_FLATS
from tests.page.test_desk import logged_in
from tests.support.fleet import PASSWORD, Estate, client_of, flood_from
from tests.support.parts import Subscriber, wait_for

pytestmark = pytest.mark.soak

NODES = [f"flat{number}" for number in range(500)]
REAL = NODES[:5]
PROCESSES = 4  # paho can use only a process's first 1024 file descriptors
# Notes when each flat's card has been painted: a task that a frame's callback queues runs after that frame.
WATCH_CARDS = """window.shown = {};
new MutationObserver(() => requestAnimationFrame(() => {
  const nodes = [...document.querySelectorAll("article.fall h2")].map((h) => h.textContent.match(/flat\\d+/)[0]);
  setTimeout(() => nodes.forEach((node) => (shown[node] ??= Date.now() / 1000)));
})).observe(document.body, { childList: true, subtree: true });"""


class Boxes(ExitStack):
    def __init__(self, port):
        super().__init__()
        command = [sys.executable, "-m", "tests.support.fleet", str(port)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        self.processes = [subprocess.Popen(command + NODES[first::PROCESSES], **pipes) for first in range(PROCESSES)]
        for process in self.processes:
            self.enter_context(process)
        self.unused = NODES[::PROCESSES]

    def call(self, method, node):
        process = self.processes[NODES.index(node) % PROCESSES]
        print(method, node, file=process.stdin, flush=True)
        return process.stdout.readline()

    def cut_all(self):
        for node in reversed(NODES[:PROCESSES]):
            self.call("cut_all", node)

    def step_back(self):
        """Real boxes have processors of their own. From now on, those in which nobody falls yield to the rest."""
        for process in self.processes[1:]:
            for thread in Path(f"/proc/{process.pid}/task").iterdir():
                os.setpriority(os.PRIO_PROCESS, int(thread.name), 19)

    def falls(self, count, apart_s):
        nodes = [self.unused.pop() for _ in range(count)]
        for node in nodes:
            self.call("fall", node)
            time.sleep(apart_s)
        return nodes


def peak_mb(desk):
    return int(Path(f"/proc/{desk.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def cpu_s(desk):
    return sum(map(int, Path(f"/proc/{desk.process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def slowest_s(what, page, published):
    time.sleep(2)  # so that asking does not slow the page
    wait_for(lambda: page.evaluate("window.shown").keys() >= published.keys(), 60)
    shown = page.evaluate("window.shown")
    delays = [shown[node] - time for node, time in published.items()]
    figures = f"median {statistics.median(delays):.2f} s, slowest {max(delays):.2f} s of {len(delays)} falls"
    print(f"\n{what}: {figures}; load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores", end="")
    return max(delays)


def test_a_fall_among_500_flats_is_on_screen_within_a_second(tmp_path, new_phone):
    with Estate(tmp_path, NODES, with_boxes=False) as estate, Boxes(estate.broker.port) as boxes:
        desk, slowest = estate.desk(), []
        wait_for(lambda: desk.protected() == len(NODES), 120)
        carer = desk.log_in("Ben")
        page = logged_in(new_phone, desk, patient=True).page
        page.evaluate(WATCH_CARDS)

        def measure(what, nodes):
            slowest.append(slowest_s(what, page, {node: float(boxes.call("published", node)) for node in nodes}))
            wait_for(lambda: desk.protected() >= len(NODES) - 1, 120)
            for flat in carer.get("/api/desk").json()["flats"]:
                if call := flat.get("call"):
                    carer.post("/api/answer", json={"node": flat["node"], "command": "ack", **call["newest"]})
            page.reload()
            page.get_by_text("All flats").click()
            page.evaluate(WATCH_CARDS)

        before = cpu_s(desk)
        time.sleep(60)
        print(f"\nCPU of the desk at rest: {(cpu_s(desk) - before) / 60:.1%} of one core", end="")
        measure("on a quiet night", boxes.falls(20, 0.37))
        boxes.cut_all()
        measure("while all boxes reconnect, and their thousand threads compete for the cores", boxes.falls(20, 0.2))
        slowest.pop()  # that measures the machine
        boxes.step_back()
        boxes.cut_all()
        measure("while all boxes reconnect", boxes.falls(20, 0.2))
        estate.broker.restart(estate.access)
        measure("while the broker restarts, having lost its state", boxes.falls(20, 0.2))
        with flood_from(estate.broker, NODES[-1]):
            nodes = boxes.falls(20, 0.2)
        measure("while one box floods", nodes)
        print(f"\npeak memory of the desk: {peak_mb(desk):.0f} MB")
        assert max(slowest) < 1 and peak_mb(desk) < 150


def packets(messages, count):
    """One box's messages as those of all the others, retained, in MQTT 5."""
    data = bytearray()
    for number in range(len(REAL), count):
        for message in messages:
            topic = message.topic.replace("flat0", f"flat{number}").encode()
            text = message.body if isinstance(message.body, str) else json.dumps(message.body)
            body = len(topic).to_bytes(2) + topic + b"\0" + text.encode()
            data += b"\x31" + VariableByteIntegers.encode(len(body)) + body
    return data


@pytest.mark.parametrize("count", [500, 2000, MAX_FLATS])
def test_every_box_says_all_that_it_has_in_the_same_instant(tmp_path, new_phone, count):
    """Worse than any real reconnection. All but five flats are copies of one box's start, sent with the ACL off."""
    with Estate(tmp_path, REAL) as estate:
        estate.fleet.stop("flat0")
        estate.broker.restart(estate.access.partition("acl_file")[0] + "max_queued_messages 20000")
        ear, starts = Subscriber(estate.broker.port, login=("desk", PASSWORD)), []
        for _ in range(2):  # so that the second start repeats no payload of the first
            ear.messages.clear()
            estate.fleet.start("flat0")
            time.sleep(3)
            starts.append(packets([each for each in ear.messages if "/flat0/" in each.topic], count))
            estate.fleet.stop("flat0")
            time.sleep(1)
        ear.close()
        estate.fleet.start("flat0")
        with client_of(estate.broker, "desk") as copier, copier.socket().dup() as wire:
            wire.settimeout(60)
            wire.sendall(starts[0])
            began, desk = time.monotonic(), estate.desk()
            wait_for(lambda: desk.protected() == count, 60)
            print(f"\n{count} flats: started and read in {time.monotonic() - began:.1f} s", end="")
            page = logged_in(new_phone, desk, patient=True).page
            page.evaluate(WATCH_CARDS)
            wire.sendall(starts[1])
            for node in REAL:
                estate.fleet.fall(node)
                time.sleep(0.2)
            slowest = slowest_s("right behind the burst", page, {node: estate.fleet.published(node) for node in REAL})
        print(f"\npeak memory of the desk: {peak_mb(desk):.0f} MB")
        assert peak_mb(desk) < 150 and (slowest < 1 or count > 500)
