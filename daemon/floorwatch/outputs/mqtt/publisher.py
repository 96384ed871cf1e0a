"""Keeps the broker's picture of this box true: alarms, retained state, and the events in order."""

import contextlib
from functools import partial
from typing import Any

from pydantic import ValidationError

from floorwatch.config import Mqtt
from floorwatch.home import events, views
from floorwatch.home.clock import Moment
from floorwatch.home.memory import recall
from floorwatch.home.messages import Activity, Alarm, Info, OpenAlarm, State
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.outputs.mqtt import discovery
from floorwatch.outputs.mqtt.outbox import Outbox, Unsent
from floorwatch.outputs.mqtt.retained import Place, remembered_places, topics_of
from floorwatch.outputs.mqtt.session import Session
from floorwatch.outputs.mqtt.topics import Topics
from floorwatch.store.writer import Writer

STORM_STATE_S = 0.5  # between two states while alarms keep coming; each may be 40 kB
STORM = 20  # open alarms
REFUSED_RETRY_S = 30.0
CLOSING_S = 2.0


class MqttPublisher(Output):
    """A new alarm goes out at once. The rest waits until the broker's stored state, and the disk's, have been read.

    `session` names this box's lasting session. With no `writer`, unsent events do not outlast the process.
    """

    def __init__(self, config: Mqtt, hub: Hub, session: str, writer: Writer | None = None) -> None:
        self._config, self._hub, self._home = config, hub, hub.home
        self._topics = Topics(hub.home.rules.node)
        self._session = Session(config, hub, session, self)
        self._outbox = Outbox(writer, lambda: hub.inbox.post(self._send_event))
        self._in_flight: Unsent | None = None
        self._events_resume_at = self._states_at = 0.0
        self._never_sent: set[str] = set()  # ids of alarms
        self._sent: set[str] = set()  # on this connection, before it was announced
        self._health: dict[str, tuple[object, float]] = {}  # by room: its findings, and when they were sent
        self._places: set[Place] = set()  # where earlier runs published
        self._restored = self._changed = self._announced = False

    def start(self) -> None:
        self._session.connection.start()

    def handle(self, event: events.Event) -> None:
        match event:
            case events.Raised() | events.Reopened():
                self._never_sent.add(event.id)
                self._send_alarm(event.alarm)
            case events.Reminder() if self._announced:
                self._send_alarm(event.alarm)
            case events.Closed():
                self._never_sent.discard(event.id)
            case events.Answer(obeyed=False) if event.order.via == "MQTT":
                self._hub.notices.report("bad_command", f"a command was refused: {event.words}", 600)
            case events.Loaded():
                self._outbox.restore(recall(event.memory, "outbox", list[tuple[int, str]], []))
                self._places = remembered_places(event.memory, self._topics.node)
                self._announced = False  # a slow disk may have brought alarms and rooms
        if isinstance(event, events.Change):
            self._outbox.add(event)
        self._changed |= isinstance(event, events.Change | events.AlarmUpdated | events.Unsaved)

    def flush(self) -> None:
        at = now().at
        self._outbox.save(at)
        if not self._session.connected:
            return
        settled = self._session.caught_up and not self._home.restoring
        if settled and not self._announced:
            self._announce()
        if self._changed and (at >= self._states_at or len(self._home.alarms.open) < STORM):
            self._changed, self._states_at = False, at + STORM_STATE_S
            self._send_states(everything=settled)
            self._send_health(at)
        self._send_event()

    def tick(self, now: Moment) -> None:
        self._session.tick(now.at)
        self.flush()
        if self._session.connected:
            self._send_health(now.at)
            if self._announced:
                self._session.retain(self._topics.activity, self._home.inactivity.message().payload())

    def memory(self) -> dict[str, Any]:
        return {"published": sorted(self._places | self._current_places())}

    def close(self) -> None:
        """Events that do not get through in time stay on disk."""

        def all_sent() -> bool:
            self._states_at = 0
            self.flush()
            return not self._session.connected or not self._outbox or now().at < self._events_resume_at

        self._hub.inbox.work_until(all_sent, CLOSING_S)
        self._session.connection.close()

    def connected(self) -> None:
        self._in_flight, self._events_resume_at, self._health = None, 0, {}
        self._announced, self._changed, self._sent = False, True, set()
        self._session.retain(self._topics.availability, "online")
        for entry in self._home.alarms.to_repeat():
            if entry.alarm.id in self._never_sent:
                self._send_alarm(entry.alarm)
        self.flush()

    def caught_up(self, stored: dict[str, bytes]) -> None:
        if not self._restored:
            self._restored = True
            self._hub.tell(self._home.restore_from_broker(self._read(stored), now()))
        self.flush()

    def say_again(self, *, announce: bool) -> None:
        self._session.retain(self._topics.availability, "online")
        self._changed, self._states_at = True, 0
        if announce:
            self._send_discovery()
            self._health = {}
        self.flush()

    def _announce(self) -> None:
        """Once on each connection."""
        self._announced, self._changed = True, True
        for entry in self._home.alarms.to_repeat():
            if entry.alarm.id not in self._sent:
                self._send_alarm(entry.alarm)
        self._send_states(everything=True)
        self._send_discovery()
        if left := self._places - self._current_places():
            *topics, last = topics_of(self._config, left, but_node=self._topics.node)
            for topic in topics:
                self._session.publish(topic, "", retain=True)
            self._session.publish(last, "", retain=True, then=lambda _: self._places.difference_update(left))

    def _send_alarm(self, alarm: OpenAlarm) -> None:
        if self._session.connected:
            message = Alarm(**dict(alarm), repeat=alarm.id not in self._never_sent)
            self._never_sent.discard(alarm.id)
            if not self._announced:
                self._sent.add(alarm.id)
            self._session.publish(self._topics.room(alarm.room, "alarm"), message.payload())

    def _send_states(self, *, everything: bool) -> None:
        fresh = {entry.alarm.room for entry in self._home.alarms.newest() if not entry.restored}
        for room in self._home.rooms:
            if everything or room in fresh:
                self._session.retain(self._topics.room(room, "state"), views.state(self._home, room).payload())
        if everything:
            self._session.retain(self._topics.activity, self._home.inactivity.message().payload())
            self._session.retain(self._topics.info, views.info(self._home).payload())

    def _send_health(self, at: float) -> None:
        """When a room's findings change, and as a heartbeat."""
        notices = self._hub.notices.current()
        for name, room in self._home.rooms.items():
            findings, (before, sent_at) = (room.problems, room.report.notices, notices), self._health.get(name, (0, 0))
            if findings != before or at >= sent_at + discovery.HEARTBEAT_S:
                self._health[name] = findings, at
                self._session.publish(self._topics.room(name, "health"), self._hub.health(name).payload(), retain=True)

    def _send_discovery(self) -> None:
        node = self._topics.node
        for room in self._home.rooms if self._config.discovery else ():
            topic = discovery.topic(self._config.discovery_prefix, node, room)
            self._session.publish(topic, discovery.payload(node, room), retain=True)

    def _send_event(self) -> None:
        """One at a time, so that a refusal or a lost connection cannot change their order."""
        at = now().at
        ready = self._session.connected and self._announced and not self._in_flight and at >= self._events_resume_at
        if ready and (event := self._outbox.next(at)):
            self._in_flight = event
            self._session.publish(self._topics.events, event.payload, then=partial(self._event_confirmed, event))

    def _event_confirmed(self, event: Unsent, taken: bool) -> None:
        self._in_flight = None
        if taken:
            self._outbox.remove(event)
            self._send_event()
        else:
            self._events_resume_at = now().at + REFUSED_RETRY_S

    def _current_places(self) -> set[Place]:
        return {(self._topics.node, room) for room in self._home.rooms}

    def _read(self, stored: dict[str, bytes]) -> list[State | Activity | Info]:
        """What is ours and readable. The state of a room that has left the config is not."""
        shapes: dict[str, type[State | Activity | Info]] = {self._topics.activity: Activity, self._topics.info: Info}
        shapes |= {self._topics.room(room, "state"): State for room in self._home.rooms}
        messages = []
        for topic, shape in shapes.items():
            with contextlib.suppress(ValidationError):
                messages.append(shape.model_validate_json(stored.get(topic, b"")))
        return [message for message in messages if message.node == self._topics.node]
