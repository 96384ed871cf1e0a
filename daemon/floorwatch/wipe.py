"""Erases a departing resident's sound, history and retained topics."""

import contextlib

from floorwatch.config import Config
from floorwatch.errors import FloorwatchError
from floorwatch.mqtt.teller import retained_topics
from floorwatch.mqtt.topics import Topics
from floorwatch.mqtt.visit import BrokerError, Visit
from floorwatch.store import history
from floorwatch.store.database import StoreError
from floorwatch.store.lessons import Lessons
from floorwatch.store.lock import exclusive


def wipe(config: Config) -> None:
    """The broker goes first: a retained alarm that stayed there would come back at the next start."""
    events, rooms = history.open_history(config.state_dir), set(config.rooms)
    with exclusive(config.state_dir):
        with contextlib.suppress(StoreError), events.transaction() as db:
            rooms |= set(history.memory(db).get("rooms", ()))
        if config.mqtt:
            topics = Topics(config.node)
            retained = [topic for room in rooms for topic in retained_topics(config.mqtt, config.node, room)]
            try:
                with Visit(config.mqtt) as broker:
                    for topic in (*retained, topics.activity, topics.availability):
                        broker.publish(topic, "", retain=True)
            except BrokerError as error:
                raise FloorwatchError(f"nothing on the box was wiped, because {error}") from error
        events.erase()
        Lessons(config.state_dir).database.erase()
