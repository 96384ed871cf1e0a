"""Many boxes without sound: the real home and MQTT output of each, on one loop. And the desk, as a process.

As a program (python -m tests.support.fleet PORT NODE...), it reads lines of `METHOD NODE`, and answers each.
"""

import os
import selectors
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
from paho.mqtt import client as mqtt

from floorwatch.config import Mqtt
from floorwatch.desk.carers import Carers
from floorwatch.detect.gate import Event
from floorwatch.detect.verdict import Verdict
from floorwatch.home import commands
from floorwatch.home.memory import Stored
from floorwatch.home.orders import Order
from floorwatch.home.rules import Rules
from floorwatch.outputs.hub import Hub, now
from floorwatch.outputs.mqtt.publisher import MqttPublisher
from floorwatch.threads import Inbox
from tests.support.flat import HEARING, NOTHING
from tests.support.parts import FLOORWATCH, Broker, Process, free_port, wait_for
from tests.support.prometheus import samples

ACL = Path(__file__).parents[2] / "deploy" / "mosquitto" / "acl"
ROOMS = ("bedroom", "hall")
PASSWORD = "the night shift"


def shipped_access(broker, nodes):
    """The broker's settings for the shipped ACL. Every account has the same password."""
    return broker.logins(**dict.fromkeys([*nodes, "desk", "nobody"], PASSWORD)) + f"acl_file {ACL}\n"


@contextmanager
def client_of(broker, account):
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, protocol=mqtt.MQTTv5)
    client.username_pw_set(account, PASSWORD)
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    wait_for(client.is_connected)
    yield client
    client.disconnect()
    client.loop_stop()


@contextmanager
def flood_from(broker, node):
    """A box that is stuck in a loop: 20,000 empty alarms a second, written faster than a client library could."""
    topic, over = f"floorwatch/{node}/attic/alarm".encode(), threading.Event()
    packet = bytes([0x30, len(topic) + 5, 0, len(topic)]) + topic + b"\0{}"
    with client_of(broker, node) as client, client.socket().dup() as wire:
        wire.settimeout(30)

        def write():
            while not over.wait(0.01):
                wire.sendall(packet * 200)

        (writer := threading.Thread(target=write)).start()
        try:
            yield
            assert writer.is_alive()
        finally:
            over.set()
            writer.join()


class Fleet:
    def __init__(self, port, nodes):
        self._selector, self._closing = selectors.DefaultSelector(), False
        self._port, self._inbox, self.hubs, self._published = port, Inbox(self._selector), {}, {}
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()
        for node in nodes:
            self.start(node)

    def start(self, node):
        def start():
            hub = self.hubs[node] = Hub(Rules(node, ROOMS, broker=True), self._inbox)
            config = Mqtt(host="127.0.0.1", port=self._port, username=node, password=PASSWORD, discovery=False)
            hub.outputs.append(MqttPublisher(config, hub, node))
            self._time_alarms(node, hub.outputs[0]._session.connection)
            hub.delegate(commands.Label, lambda *_: "")
            hub.start()
            hub.tell(hub.home.restore_from_disk(Stored(), now()))
            for room in ROOMS:
                hub.tell(hub.home.sensor_report(room, HEARING, now()))

        self._inbox.ask(start).result()

    def stop(self, node):
        self._inbox.ask(lambda: self.hubs.pop(node).close()).result()

    def tell(self, node, cause):
        """`cause` takes the home, and returns events."""
        return self._inbox.ask(lambda: self.hubs[node].tell(cause(self.hubs[node].home))).result()

    def fall(self, node, room="bedroom", ago_s=1.0):
        verdict = Verdict(Event(0, NOTHING, -20, -20, -60), NOTHING, 0.8, fall=True)
        self.tell(node, lambda home: home.hear(room, verdict, now().at - ago_s, now()))

    def published(self, node):
        """When its first alarm was handed to the network."""
        return wait_for(lambda: self._published.get(node), 60)

    def cut_all(self, _=None):
        """As when a switch restarts."""
        for hub in self.hubs.values():
            hub.outputs[0]._session.connection._client.socket().shutdown(socket.SHUT_RDWR)

    def obey(self, node, command, room="bedroom"):
        return self.hubs[node].send(Order(room, command, "page")).result(10)

    def close(self):
        for node in list(self.hubs):
            self.stop(node)
        self._closing = True

    def _time_alarms(self, node, connection):
        def publish(topic, *more, publish=connection.publish, **options):
            began, message = time.time(), publish(topic, *more, **options)
            if message and topic.endswith("/alarm"):
                self._published.setdefault(node, began)
            return message

        connection.publish = publish

    def _loop(self):
        ticked_at = 0
        while not self._closing:
            for key, _ in self._selector.select(0.2):
                key.data(0)
            if time.monotonic() - ticked_at >= 1:
                ticked_at = time.monotonic()
                for hub in self.hubs.values():
                    hub.tick()


class DeskProcess(Process):
    """`floorwatch desk`, with the carers Anna and Ben."""

    def __init__(self, folder, broker, more="", account="desk"):
        folder.mkdir(exist_ok=True)
        self.config, self.log_file, self.port = folder / "desk.toml", folder / "log", free_port()
        self.url, self.trust = f"http://127.0.0.1:{self.port}", False
        mqtt = f'host = "127.0.0.1"\nport = {broker.port}\nusername = "{account}"\npassword = "{PASSWORD}"'
        self.config.write_text(f'[mqtt]\n{mqtt}\n[web]\nport = {self.port}\npassword = "for scraping"\n{more}\n')
        for name in ("Anna", "Ben"):
            Carers(folder / "carers.json").add(name, PASSWORD)

    def start(self):
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen([*FLOORWATCH, "desk", "--config", self.config], stderr=log)
        wait_for(self._answers, 30, what="the desk")
        return self

    def log_in(self, name):
        client = httpx.Client(base_url=self.url, trust_env=False, verify=self.trust, timeout=15)
        client.post("/api/login", json={"name": name, "password": PASSWORD}).raise_for_status()
        return client

    def scrape(self, path="/metrics"):
        return httpx.get(
            self.url + path, auth=("prometheus", "for scraping"), trust_env=False, verify=self.trust, timeout=15
        )

    def protected(self):
        time.sleep(0.05)  # it may be asked only so often
        return sum(value for name, value in samples(self.scrape().text).items() if "flat_protected" in name)

    def _answers(self):
        assert self.process.poll() is None, self.log_file.read_text()
        try:
            return self.scrape("/healthz")
        except httpx.TransportError:
            return None


class Estate:
    """A broker under the shipped ACL, with boxes and desks. Use it in a `with`."""

    def __init__(self, folder, nodes, *, with_boxes=True):
        self.folder, self.broker, self.desks = folder, Broker(folder), []
        self.access = shipped_access(self.broker, nodes)
        self.broker.start(self.access)
        self.fleet = Fleet(self.broker.port, nodes if with_boxes else ())

    def desk(self, name="desk", more=""):
        """Started, and with every box's word that it is protected."""
        self.desks.append(desk := DeskProcess(self.folder / name, self.broker, more))
        desk.start()
        wait_for(lambda: desk.protected() >= len(self.fleet.hubs) and desk.scrape("/healthz").is_success, 30)
        return desk

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.fleet.close()
        for each in (*self.desks, self.broker):
            each.kill()
        assert not [desk for desk in self.desks if "Traceback" in desk.log_file.read_text()]


if __name__ == "__main__":
    fleet = Fleet(int(sys.argv[1]), sys.argv[2:])
    for line in sys.stdin:
        method, node = line.split()
        print(getattr(fleet, method)(node), flush=True)
    os._exit(0)
