"""The real daemon and its page in this process, with the demo's pretend cards and phones."""

import asyncio
import json
import threading
import time

import numpy as np

from floorwatch import demo_flat
from floorwatch.app import App
from floorwatch.home import orders
from floorwatch.home.clock import Moment
from floorwatch.home.contacts.calls import Call
from floorwatch.outputs.hub import Output, now
from floorwatch.web.api import Api
from floorwatch.web.guard import Guard
from floorwatch.web.login import Passwords
from floorwatch.web.serving import page_socket, serve_on
from tests.support import sounds
from tests.support.parts import free_port, wait_for


class _Calls(Output, list):
    def handle(self, event):
        if isinstance(event, Call):
            self.append(event)


def _order(command, room, via, fields):
    return orders.Order(room, orders.parse(json.dumps({"command": command, **fields}).encode(), orders.LOCAL), via)


class ServedFlat:
    """A bedroom and a hall, with Anna and Ben as contacts. `calls` is what their phones have been sent."""

    def __init__(self, folder, model, password=None, **config):
        self.password, self.calls, self.cards = password, _Calls(), {}
        self.config = demo_flat.config_of(folder, free_port(), **config)
        self.url, self.app = f"http://127.0.0.1:{self.config.web.port}", App(self.config, model)
        self.app.hub.outputs.append(self.calls)
        self._thread = threading.Thread(target=self.app.run, args=(self._sources,), daemon=True)
        self._thread.start()
        guarded = Guard(Api(self.app, via="page").app, self.config.web, password and Passwords(lambda _: self.password))
        self._loop = asyncio.new_event_loop()
        self._serving = self._loop.create_task(serve_on(page_socket(self.config.web), guarded))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        wait_for(lambda: self.on_loop(lambda home: not home.restoring), what="the disk")
        for room in self.cards:
            self.hear(sounds.hiss(3), room)
        self.on_loop(lambda _: self.app.hub.tick())

    def _sources(self, app):
        self.cards = demo_flat.pretend(app)
        return list(self.cards.values())

    def close(self):
        self.app.stop()
        self._thread.join(15)
        self._loop.call_soon_threadsafe(self._serving.cancel)

    def on_loop(self, work):
        return self.app.hub.inbox.ask(lambda: work(self.app.hub.home)).result(15)

    def status(self):
        return self.app.snapshot().result(15)

    def room(self, index=0):
        return self.status().rooms[index]

    def alarms(self):
        return [alarm for room in self.status().rooms for alarm in room.state.alarms]

    def send(self, command, room="bedroom", *, via="MQTT", **fields):
        return self.app.send(_order(command, room, via, fields)).result(15)

    def opened_just_now(self, command, room="bedroom", **fields):
        """Opens a window two seconds ago, which saves the wait of `hear_in_window`."""
        order, then = _order(command, room, "page", fields), Moment(now().at - 2, now().wall - 2)
        self.on_loop(lambda home: self.app.hub.tell(home.obey(order, then)))

    def hear(self, sound, room="bedroom"):
        """All at once, as if it had only just ended, and with its impacts about a second ago."""
        blocks = np.array_split(sound, len(sound) // 800)
        self.on_loop(lambda _: [self.app.listeners[room].hear(block, time.monotonic()) for block in blocks])

    def fall(self, room="bedroom"):
        before = {alarm.id for alarm in self.alarms()}
        self.hear(sounds.scene(12, falls=[10]), room)
        (alarm,) = (alarm for alarm in self.alarms() if alarm.id not in before)
        return alarm

    def hear_in_window(self, sound):
        """Waits first, so that its impacts fall inside the window that has just opened."""
        time.sleep(1.4)
        self.hear(sound)

    def step(self, kind, sound, room="bedroom", **fields):
        """One listening step, up to its proposal, whose id it returns."""
        self.opened_just_now("listen", room, kind=kind, **fields)
        self.hear(sound, room)
        self.send("resume", room)
        self.on_loop(lambda _: self.app.hub.tick())
        return self.app.commissioner.progress(room).proposal

    def answer_test(self, contact="Anna"):
        call = wait_for(lambda: [call for call in self.calls if call.contact == contact and "got_it" in call.buttons])[
            -1
        ]
        self.on_loop(lambda home: self.app.hub.tell(home.contact_answer(contact, call.buttons["got_it"], now())))
