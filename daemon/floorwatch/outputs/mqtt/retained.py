"""What the broker should hold for this box, what it does hold, and what earlier names have left on it."""

from typing import Any

from floorwatch.config import Mqtt
from floorwatch.home.memory import recall
from floorwatch.outputs.mqtt import discovery
from floorwatch.outputs.mqtt.topics import Topics

Place = tuple[str, str]  # a node, and one of its rooms


class Retained:
    """An audit subscribes again, which makes the broker send what it holds, and compares that with what we said."""

    def __init__(self) -> None:
        self.said: dict[str, str] = {}
        self.seen: dict[str, bytes] = {}
        self._audited: dict[str, str] = {}

    def begin_audit(self) -> None:
        self._audited, self.seen = dict(self.said), {}

    def end_audit(self) -> list[str]:
        """The topics that were lost or overwritten. They are forgotten, so that they get said again."""
        wrong = [
            topic
            for topic, payload in self._audited.items()
            if self.said.get(topic) == payload and self.seen.get(topic) != payload.encode()
        ]
        for topic in wrong:
            del self.said[topic]
        return wrong


def remembered_places(memory: dict[str, Any], node: str) -> set[Place]:
    """Where this box has published. 0.1.0 remembered only the rooms."""
    rooms: list[Place] = [(node, room) for room in recall(memory, "rooms", list[str], [])]
    return set(recall(memory, "published", list[Place], rooms))


def topics_of(config: Mqtt, places: set[Place], *, but_node: str = "") -> list[str]:
    """Every retained topic of these rooms and, unless it is `but_node`, of their nodes."""
    topics = []
    for node, room in sorted(places):
        if config.discovery:
            topics.append(discovery.topic(config.discovery_prefix, node, room))
        topics += [Topics(node).room(room, "state"), Topics(node).room(room, "health")]
    for node in sorted({node for node, _ in places} - {but_node}):
        topics += [Topics(node).activity, Topics(node).info, Topics(node).availability]
    return topics
