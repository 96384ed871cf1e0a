"""Keeps the broker's picture of this box true. Runs on the listening thread, and never blocks."""

import logging
import math
import time
import uuid
from collections.abc import Callable
from typing import Protocol

from pydantic import ValidationError

from floorwatch.alarms.messages import Activity, Alarm, Health, State
from floorwatch.alarms.notices import Notices
from floorwatch.config import Mqtt
from floorwatch.mqtt import discovery
from floorwatch.mqtt.link import Callbacks, Link
from floorwatch.mqtt.topics import Topics

log = logging.getLogger(__name__)

ECHO_S = 10.0
STORED_STATES_S = 3.0
MAX_UNCONFIRMED = 1000


class Owner(Protocol):
    def post(self, work: Callable[[], object]) -> None: ...
    def broker_returned(self) -> None: ...
    def tell(self) -> None: ...
    def command_arrived(self, room: str, payload: bytes) -> None: ...
    def state_found(self, state: State) -> None: ...


def retained_topics(config: Mqtt, node: str, room: str) -> list[str]:
    announcement = [discovery.topic(config.discovery_prefix, node, room)] if config.discovery else []
    return [*announcement, Topics(node).room(room, "state"), Topics(node).room(room, "health")]


class Teller:
    def __init__(self, config: Mqtt, node: str, owner: Owner, notices: Notices) -> None:
        self._config, self._node, self._owner, self._notices = config, node, owner, notices
        self._topics = Topics(node)
        self.instance = uuid.uuid4().hex[:12]
        self.rooms: list[str] = []
        self.removed_rooms: set[str] = set()
        self.connected = False
        self._said: dict[str, object] = {}
        self._beat_at: dict[str, float] = {}
        self._echo_due_at = math.inf
        self._no_echo = False
        self._unconfirmed: dict[int, str] = {}
        self._refused: set[str] = set()  # topics
        self._hold_clear_until: float | None = None
        callbacks = Callbacks(
            lambda: owner.post(self._on_connect),
            lambda code, words: owner.post(lambda: self._on_trouble(code, words)),
            self._route,
            lambda mid, taken: owner.post(lambda: self._on_receipt(mid, taken)),
        )
        self._link = Link(config, callbacks, will_topic=self._topics.availability)
        self.start, self.close = self._link.start, self._link.close

    @property
    def delivering(self) -> bool:
        return (
            self.connected
            and not self._no_echo
            and not any(topic.endswith(("/alarm", "/state")) for topic in self._refused)
        )

    def alarm(self, alarm: Alarm) -> None:
        self._publish(self._topics.room(alarm.room, "alarm"), alarm.payload())

    def state(self, state: State) -> None:
        # At the start, the broker may hold the only copy of an open alarm. Read it before saying that all is clear.
        if state.alarms or time.monotonic() >= (self._hold_clear_until or 0):
            self._retain(self._topics.room(state.room, "state"), state.payload())

    def activity(self, activity: Activity) -> None:
        self._retain(self._topics.activity, activity.payload())

    def health(self, room: str, findings: object, message: Callable[[], Health], now: float) -> None:
        """When `findings` change, and as a heartbeat."""
        topic = self._topics.room(room, "health")
        if self._said.get(topic) != findings or now >= self._beat_at.get(room, 0):
            self._said[topic], self._beat_at[room] = findings, now + discovery.HEARTBEAT_S
            for refused in self._refused - {topic}:  # try again with each heartbeat
                self._said.pop(refused, None)
            self._echo_due_at = min(self._echo_due_at, now + ECHO_S)
            self._publish(topic, message().payload(), retain=True)
        # Our own health comes back to us. A receipt would prove less: a broker also confirms what its ACL drops.
        if now > self._echo_due_at and not self._no_echo:
            self._no_echo = True
            self._report_refusals()

    def _publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        if (message := self._link.publish(topic, payload, retain=retain)) and len(self._unconfirmed) < MAX_UNCONFIRMED:
            self._unconfirmed[message.mid] = topic

    def _on_receipt(self, mid: int, taken: bool) -> None:
        """A refusal stands until the same topic is taken."""
        if (topic := self._unconfirmed.pop(mid, None)) and taken == (topic in self._refused):
            self._refused ^= {topic}
            self._report_refusals()

    def _report_refusals(self) -> None:
        if self._refused:
            self._notices.report("broker_acl", f"the broker refuses messages to {min(self._refused)}; check its ACL")
        elif self._no_echo:
            self._notices.report("broker_acl", "our health does not come back; the broker is stuck, or check its ACL")
        else:
            self._notices.withdraw("broker_acl")

    def _retain(self, topic: str, payload: str) -> None:
        if self._said.get(topic) != payload:
            self._said[topic] = payload
            self._publish(topic, payload, retain=True)

    def _on_connect(self) -> None:
        log.info("connected to the broker")
        self.connected, self._no_echo, self._echo_due_at = True, False, math.inf
        self._unconfirmed, self._refused = {}, set()
        if self._hold_clear_until is None:
            self._hold_clear_until = time.monotonic() + STORED_STATES_S
        for code in ("broker_name", "broker_tls", "broker_down", "broker_login", "broker_acl"):
            self._notices.withdraw(code)
        self._link.subscribe(self._topics.room("+", "command"), as_published=True)
        for topic in (self._topics.room("+", "state"), self._topics.room("+", "health"), self._topics.availability):
            self._link.subscribe(topic)
        if self._config.discovery:
            self._link.subscribe(f"{self._config.discovery_prefix}/status")
        for room in self.removed_rooms:
            for topic in retained_topics(self._config, self._node, room):
                self._publish(topic, "", retain=True)
        self.removed_rooms = set()
        self.announce()

    def announce(self) -> None:
        """Say everything again."""
        self._said.clear()
        self._publish(self._topics.availability, "online", retain=True)
        self._owner.broker_returned()
        if self._config.discovery:
            for room in self.rooms:
                topic = discovery.topic(self._config.discovery_prefix, self._node, room)
                self._publish(topic, discovery.payload(self._node, room), retain=True)

    def _on_trouble(self, code: str, words: str) -> None:
        self.connected = False
        self._notices.report(code, words)

    def _route(self, topic: str, payload: bytes, retained: bool) -> None:
        """On the network's thread."""
        room, leaf = topic.split("/")[-2:]
        if topic == self._topics.room(room, "command"):
            if retained and payload:
                self._notices.report("bad_command", "a retained command was ignored; send it without retain", 600)
            elif payload:
                self._owner.command_arrived(room, payload)
        elif retained == (leaf == "state"):  # of the rest, only a stored state and live news matter
            self._owner.post(lambda: self._on_message(topic, leaf, payload))

    def _on_message(self, topic: str, leaf: str, payload: bytes) -> None:
        try:
            if topic == self._topics.availability:
                if payload == b"offline":  # the late will of our own former self, or a second box's
                    self._publish(topic, "online", retain=True)
            elif leaf == "status":
                if payload == b"online":
                    self.announce()
            elif leaf == "state":
                self._owner.state_found(State.model_validate_json(payload))
            else:
                self._on_health(Health.model_validate_json(payload))
        except ValidationError:
            log.debug("ignored a foreign message on %s", topic)

    def _on_health(self, health: Health) -> None:
        if health.instance == self.instance:
            self._echo_due_at, self._no_echo = math.inf, False
            self._report_refusals()
            if self._hold_clear_until:  # whatever was stored has come before this echo
                self._hold_clear_until = 0
                self._owner.tell()
            return
        words = f'another box publishes as node "{self._node}"; give each box a node of its own'
        self._notices.report("duplicate_node", words, discovery.HEARTBEAT_S * discovery.MISSED_HEARTBEATS)
