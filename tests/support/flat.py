"""A pure home with a clock, a disk and a broker that a test can play with."""

import itertools
import json

import numpy as np

from floorwatch.detect.gate import Event
from floorwatch.detect.verdict import Verdict
from floorwatch.home import events, orders, views
from floorwatch.home.clock import Moment
from floorwatch.home.contacts.calls import Call, Request, Result
from floorwatch.home.home import Home
from floorwatch.home.memory import Stored, StoredAlarm
from floorwatch.home.room import SensorReport
from floorwatch.home.rules import Rules
from floorwatch.notices import Finding

NOTHING = np.zeros(0, np.float32)
DEAF = SensorReport([Finding(code="no_frames", message="the card has gone")])
HEARING = SensorReport(noise_db=-60)


class Flat:
    """Every event is kept in `events`. It starts with rooms that hear and, if it has one, a broker that is up."""

    def __init__(self, **rules):
        self.rules = Rules(**{"node": "flat12", "rooms": ("bed", "hall"), "model": "m1", "broker": True} | rules)
        self.at, self.wall, self.events = 1000.0, 1.8e9, []
        self.calls, self.service = [], lambda request: Result(receipt="r")
        self._offsets = itertools.count()
        self.start(Stored())

    @property
    def now(self):
        return Moment(self.at, self.wall)

    def told(self, caused):
        """Each request to a contact is put to `service`. With no result from it, the request hangs."""
        self.events += caused
        for event in caused:
            if isinstance(event, events.PartFailed):
                raise event.error
        for request in [event for event in caused if isinstance(event, Request)]:
            if result := self.service(request):
                if isinstance(request, Call) and not result.trouble:
                    self.calls.append((self.wall, request))
                self.told(self.home.contact_report(request, result, self.now))
        return caused

    def press(self, call, button):
        return self.told(self.home.contact_answer(call.contact, call.buttons[button], self.now))

    def delivered(self, contact=None, purpose="alarm"):
        return [call for _, call in self.calls if contact in (None, call.contact) and call.purpose == purpose]

    def start(self, stored=None, retained=()):
        """With no `stored`, neither the disk nor the broker has answered yet."""
        self.home = Home(self.rules, self.now)
        if stored is not None:
            self.told(self.home.restore_from_disk(stored, self.now))
            self.told(self.home.restore_from_broker(retained, self.now))
        self.told(self.home.broker_report(self.now, reachable=self.rules.broker))
        for room in self.rules.rooms:
            self.sensor(room, HEARING)

    def disk(self):
        entries = [*self.home.alarms.closed.values(), *self.home.alarms.open.values()]
        alarms = [StoredAlarm(entry.alarm.model_copy(), entry.closed, entry.labelled) for entry in entries]
        return Stored(alarms, json.loads(json.dumps(self.home.memory(self.now))))

    def broker(self):
        return [*(self.state(room) for room in self.home.rooms), self.home.inactivity.message(), views.info(self.home)]

    def restart(self, off_s=2):
        stored = self.disk()
        self.at, self.wall = 5.0, self.wall + off_s
        self.start(stored)

    def wait(self, seconds, step_s=1.0):
        before = len(self.events)
        while seconds > 0:
            step = min(seconds, step_s)
            seconds, self.at, self.wall = seconds - step, self.at + step, self.wall + step
            self.told(self.home.tick(self.now))
        return self.events[before:]

    def sensor(self, room, report):
        return self.told(self.home.sensor_report(room, report, self.now))

    def hear(self, room="bed", *, ago_s=1.0, offset_s=None, **kind):
        offset_s = next(self._offsets) if offset_s is None else offset_s
        verdict = Verdict(Event(offset_s, NOTHING, -20, -20, -60), NOTHING, 0.8, **kind)
        self.told(self.home.hear(room, verdict, self.at - ago_s, self.now))
        return offset_s

    def fall(self, room="bed", **options):
        self.hear(room, fall=True, **options)
        return self.last(events.Raised).id

    def walk(self, room="bed"):
        offset_s = next(self._offsets)
        self.hear(room, offset_s=offset_s, moving=True, walk_began_s=offset_s - 3)

    def send(self, command, room="bed", *, late=False, **fields):
        """The answer, if it has come. Work that is delegated succeeds at once."""
        payload = json.dumps({"command": command, **fields}).encode()
        order = orders.Order(room, orders.parse(payload, orders.LOCAL), "MQTT", late)
        caused = self.told(self.home.obey(order, self.now))
        for work in [event for event in caused if isinstance(event, events.Delegated)]:
            caused = caused + self.told(self.home.finish(work, "Taught.", self.now, obeyed=True))
        return next((event for event in caused if isinstance(event, events.Answer)), None)

    def state(self, room="bed"):
        return views.state(self.home, room)

    def open(self):
        return list(self.home.alarms.open)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind):
        return self.all(kind)[-1]
