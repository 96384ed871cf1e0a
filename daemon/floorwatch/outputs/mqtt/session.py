"""One box's dealings with the broker: whether messages get through, what arrives, and what arrived late.

A receipt proves little, since a broker may also confirm what its ACL drops. So the box subscribes to its own health,
and waits for that to come back. The echo also marks the end of all that the broker had stored or queued.
"""

import logging
import math
from collections.abc import Callable
from typing import Protocol

from pydantic import ValidationError

from floorwatch.config import Mqtt
from floorwatch.home import orders
from floorwatch.home.commands import Command
from floorwatch.home.messages import Health
from floorwatch.outputs.hub import Hub, now
from floorwatch.outputs.mqtt import discovery
from floorwatch.outputs.mqtt.connection import Callbacks, Connection
from floorwatch.outputs.mqtt.retained import Retained
from floorwatch.outputs.mqtt.topics import Topics

log = logging.getLogger(__name__)

ECHO_S = 10.0
AUDITS_APART_S = 3.0  # so that two boxes under one name do not flood the broker with repairs
MAX_UNCONFIRMED = 10_000
TROUBLES = ("broker_name", "broker_tls", "broker_down", "broker_login", "broker_acl")


class Publisher(Protocol):
    """What a session calls back, on the listening loop."""

    def connected(self) -> None: ...
    def caught_up(self, stored: dict[str, bytes]) -> None: ...
    def say_again(self, *, announce: bool) -> None: ...


class Session:
    def __init__(self, config: Mqtt, hub: Hub, name: str, publisher: Publisher) -> None:
        self._config, self._hub, self._publisher = config, hub, publisher
        self._topics = Topics(hub.home.rules.node)
        self.connected = self.caught_up = False
        self._retained = Retained()
        self._resumed = self._echoing = False
        self._echo: bytes | None = None  # the health that we are waiting for
        self._audited_at = self._audit_at = math.inf
        self._unconfirmed: dict[int, tuple[str, Callable[[bool], None] | None]] = {}
        self._refused: set[str] = set()  # topics
        self._dropped = 0
        post = hub.inbox.post
        callbacks = Callbacks(
            lambda resumed: post(lambda: self._on_connect(resumed)),
            lambda code, words: post(lambda: self._on_trouble(code, words)),
            self._enqueue,
            lambda mid, taken: post(lambda: self._on_receipt(mid, taken)),
        )
        self.connection = Connection(config, callbacks, will_topic=self._topics.availability, session=name)

    def publish(
        self, topic: str, payload: str, *, retain: bool = False, then: Callable[[bool], None] | None = None
    ) -> None:
        """Never blocks. `then` is told whether the broker took it, unless the connection is lost first."""
        message = self.connection.publish(topic, payload, retain=retain) if self.connected else None
        if message and len(self._unconfirmed) < MAX_UNCONFIRMED:
            self._unconfirmed[message.mid] = topic, then

    def retain(self, topic: str, payload: str) -> None:
        """Publishes it unless the broker has it already, and repairs it if the broker loses it."""
        if self.connected and self._retained.said.get(topic) != payload:
            self._retained.said[topic] = payload
            self.publish(topic, payload, retain=True)

    def tick(self, at: float) -> None:
        if dropped := self._dropped:
            self._dropped -= dropped
            why = f"{dropped} messages came faster than they could be read; send them again"
            self._hub.obey(orders.Order(self._hub.home.rules.rooms[0], orders.unreadable(b"", why), "MQTT"))
        if self.connected and self._echo and at > self._audited_at + ECHO_S:
            self._end_audit(echoed=False)
        if self.connected and not self._echo and at >= self._audit_at:
            self._begin_audit()

    def _on_connect(self, resumed: bool) -> None:
        log.info("connected to the broker")
        self.connected, self.caught_up, self._resumed = True, False, resumed
        self._retained, self._unconfirmed, self._refused = Retained(), {}, set()
        for code in TROUBLES:
            self._hub.notices.withdraw(code)
        self.connection.subscribe(self._topics.room("+", "command"), as_published=True)
        self.connection.subscribe(self._topics.room("+", "health"))
        if self._config.discovery:
            self.connection.subscribe(f"{self._config.discovery_prefix}/status")
        self._begin_audit()
        self._publisher.connected()

    def _on_trouble(self, code: str, words: str) -> None:
        self.connected = self.caught_up = self._echoing = False
        self._hub.notices.report(code, words)
        home = self._hub.home
        self._hub.tell(home.cannot_restore("broker", now()) + home.broker_report(now(), reachable=False))

    def _begin_audit(self) -> None:
        topics, room = self._topics, self._hub.home.rules.rooms[0]
        self._retained.begin_audit()
        for topic in (topics.room("+", "state"), topics.activity, topics.info, topics.availability):
            self.connection.subscribe(topic)
        echo = self._hub.health(room).payload()
        self._echo, self._audited_at = echo.encode(), now().at
        self._audit_at = self._audited_at + discovery.HEARTBEAT_S
        self.publish(topics.room(room, "health"), echo, retain=True)

    def _end_audit(self, *, echoed: bool) -> None:
        self._echo, self._echoing = None, echoed
        wrong = self._retained.end_audit()
        if self._topics.info in wrong and self._topics.info not in self._retained.seen and self._config.version != "5":
            self._refused.add(self._topics.info)  # MQTT 3.1.1 has no other way to tell
        elif self._topics.info in self._retained.seen:
            self._refused.discard(self._topics.info)
        if not self.caught_up:
            self.caught_up = True
            self._publisher.caught_up(self._retained.seen)
        elif wrong:
            self._publisher.say_again(announce=any(topic.endswith("/state") for topic in wrong))
        self._report(echo_failed=not echoed)

    def _on_receipt(self, mid: int, taken: bool) -> None:
        """A refusal stands until the same topic is taken."""
        topic, then = self._unconfirmed.pop(mid, ("", None))
        if topic and taken == (topic in self._refused) and self._config.version == "5":
            self._refused ^= {topic}
            self._report(echo_failed=self.caught_up and not self._echoing)
        if then:
            then(taken)

    def _report(self, *, echo_failed: bool) -> None:
        """Only what keeps an alarm from arriving makes the broker unreachable. The rest is a notice."""
        notices, home = self._hub.notices, self._hub.home
        ours = {self._topics.room(room, leaf) for room in home.rooms for leaf in ("alarm", "state")}
        if vital := self._refused & ours:
            notices.report("broker_acl", f"the broker refuses messages to {min(vital)}; check its ACL")
        elif echo_failed:
            notices.report("broker_acl", "our health does not come back; the broker is stuck, or check its ACL")
        else:
            notices.withdraw("broker_acl")
        if lesser := sorted(self._refused - ours):
            words = f"the broker's ACL refuses messages to {', '.join(lesser[:3])}; alarms are not affected"
            notices.report("broker_acl_partial", words)
        else:
            notices.withdraw("broker_acl_partial")
        self._hub.tell(home.broker_report(now(), reachable=self._echoing and not vital))

    def _enqueue(self, topic: str, payload: bytes, retained: bool) -> None:
        """On the network's thread."""
        if not topic.endswith("/command"):
            self._hub.inbox.post(lambda: self._on_message(topic, payload, retained))
        elif self._hub.inbox.full:
            self._dropped += 1
        elif payload:
            payload = payload[: orders.MAX_COMMAND_BYTES + 1]
            self._hub.inbox.post(lambda: self._on_command(topic, payload, retained))

    def _on_command(self, topic: str, payload: bytes, retained: bool) -> None:
        room = topic.split("/")[-2]
        if topic != self._topics.room(room, "command"):
            return  # the session's subscription under an earlier name
        if retained:  # it would be obeyed again at every connection
            command: Command = orders.unreadable(payload, "a retained command is ignored; send it without retain")
        else:
            command = orders.parse(payload, orders.OVER_MQTT)
        self._hub.obey(orders.Order(room[:200], command, "MQTT", late=self._resumed and not self.caught_up))

    def _on_message(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic == f"{self._config.discovery_prefix}/status":
            if payload == b"online" and self.caught_up and not retained:
                self._retained.said.clear()
                self._publisher.say_again(announce=True)
        elif not topic.startswith(f"floorwatch/{self._topics.node}/"):
            return
        elif topic.endswith("/health"):
            self._on_health(payload, retained)
        elif retained or self.caught_up:  # what was queued while we were away is older than what is stored
            self._retained.seen[topic] = payload
            if not retained and (said := self._retained.said.get(topic)) and payload != said.encode():
                self._on_overwritten(topic)

    def _on_overwritten(self, topic: str) -> None:
        if topic == self._topics.availability:  # the will of a second box under our name
            self.publish(topic, "online", retain=True)
        else:  # or it is the echo of something that we said earlier, which an audit tells apart
            self._audit_at = min(self._audit_at, self._audited_at + AUDITS_APART_S)

    def _on_health(self, payload: bytes, retained: bool) -> None:
        if payload == self._echo:
            self._end_audit(echoed=True)
        elif self.caught_up and not retained:
            try:
                foreign = Health.model_validate_json(payload).instance != self._hub.instance
            except ValidationError:
                return
            if foreign:
                words = f'another box publishes as node "{self._topics.node}"; give each box a node of its own'
                self._hub.notices.report("duplicate_node", words, discovery.HEARTBEAT_S * discovery.MISSED_HEARTBEATS)
            elif not self._echoing:  # the broker has come back to life
                self._audit_at = 0
