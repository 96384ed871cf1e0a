"""Erases a departing resident's sound, history and retained topics."""

import contextlib

from floorwatch.config import Config, Mqtt
from floorwatch.errors import FloorwatchError
from floorwatch.home.memory import Stored
from floorwatch.outputs.mqtt.connection import session_name
from floorwatch.outputs.mqtt.one_shot import BrokerError, OneShotClient
from floorwatch.outputs.mqtt.retained import Place, remembered_places, topics_of
from floorwatch.store import history, memory
from floorwatch.store.database import StoreError
from floorwatch.store.lessons import Lessons
from floorwatch.store.lock import exclusive


def wipe(config: Config, *, open_alarms: bool = False) -> list[str]:
    """Returns the lesser topics that the broker would not clear. A real open alarm stops it, unless `open_alarms`."""
    events, stored, refused = history.open_history(config.state_dir), Stored(), []
    with exclusive(config.state_dir):
        with contextlib.suppress(StoreError), events.transaction() as db:
            stored = memory.load(db, config.node)
        unanswered = [each.alarm for each in stored.alarms if not each.closed and not each.alarm.test]
        if unanswered and not open_alarms:
            newest = unanswered[-1]
            raise FloorwatchError(
                f"nothing was wiped, because an alarm is open in {newest.room} ({newest.id[:8]}); see to it and"
                " acknowledge it, or add --open-alarms"
            )
        if config.mqtt:  # first, since a retained alarm that stayed there would come back at the next start
            places = remembered_places(stored.memory, config.node) | {(config.node, room) for room in config.rooms}
            try:
                refused = _clear(config, config.mqtt, places)
            except BrokerError as error:
                raise FloorwatchError(f"nothing on the box was wiped, because {error}") from error
        events.erase()
        Lessons(config.state_dir).database.erase()
        for backup in config.state_dir.glob("before-*.zip"):  # the installer's way back
            backup.unlink()
    return refused


def _clear(config: Config, mqtt: Mqtt, places: set[Place]) -> list[str]:
    """An ACL that denies discovery or `info` has kept those topics empty, so only a state must be cleared."""
    refused = []
    with OneShotClient(mqtt, end_session=session_name(config.state_dir)) as broker:
        for topic in topics_of(mqtt, places):
            try:
                broker.publish(topic, "", retain=True)
            except BrokerError as error:
                is_our_state = topic.startswith(f"floorwatch/{config.node}/") and topic.endswith("/state")
                if error.code != "broker_acl" or is_our_state:
                    raise
                refused.append(topic)
    return refused
