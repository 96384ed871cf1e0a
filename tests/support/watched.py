"""A desk's board with no broker between it and a home."""

import json

from floorwatch.desk.answers import Answer, commands_for
from floorwatch.desk.board import Board
from floorwatch.home import views
from floorwatch.home.clock import Moment
from tests.support.flat import Flat


class Watched:
    """One pure home, and a board that is sent what its box would publish."""

    def __init__(self, box=None, expected=None, *, box_ahead_s=0):
        self.box, self.box_ahead_s = box or Flat(), box_ahead_s
        self.board = Board(expected or {}, self.now)

    @property
    def now(self):
        return Moment(self.box.at, self.box.wall - self.box_ahead_s)

    @property
    def flat(self):
        return self.board.flats["flat12"]

    def payloads(self):
        home = self.box.home
        messages = {"info": views.info(home), "activity": home.inactivity.message()}
        for room in home.rooms:
            messages[f"{room}/state"] = views.state(home, room)
            messages[f"{room}/health"] = views.health(home, room, self.box.now, "run", [])
        return {"availability": "online"} | {topic: json.loads(each.payload()) for topic, each in messages.items()}

    def send(self, topic, payload, *, retained=False, **options):
        text = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        flat = self.board.admit("flat12", self.now)
        flat.receive(topic, text if isinstance(text, bytes) else text.encode(), self.now, retained=retained, **options)
        self.board.touch(flat)

    def publish(self, payloads=None, **options):
        for topic, payload in (payloads or self.payloads()).items():
            self.send(topic, payload, **options)
        return self.view

    @property
    def view(self):
        self.board.tick(self.now)
        self.board.refresh(self.now)
        return self.board.views.get("flat12")

    @property
    def troubles(self):
        return [(trouble.kind, trouble.room) for trouble in self.view.troubles]

    def answer(self, command, **fields):
        """As the card would send it. The box obeys."""
        alarm = self.view.call.alarms[0] if self.view.call else dict(self.view.closed[0])
        answer = Answer(node="flat12", room=alarm["room"], id=alarm["id"], command=command, **fields)
        for room, sent in commands_for(self.flat, answer):
            assert self.box.send(room=room, by="Anna", **sent).obeyed
        return self.publish()
