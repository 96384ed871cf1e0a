"""Sends a replay's alarms to a broker, always as tests."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from floorwatch.config import Config, Mqtt
from floorwatch.errors import FloorwatchError
from floorwatch.home.messages import replayed_alarm
from floorwatch.outputs.mqtt.one_shot import OneShotClient
from floorwatch.outputs.mqtt.topics import Topics
from floorwatch.replay.files import Found

NODE_WITHOUT_CONFIG = "replay"


@contextmanager
def publisher(address: str, config: Config | None, room: str) -> Iterator[Callable[[Found], None]]:
    """The config's login and TLS go only to the config's own host."""
    try:
        parts = urlsplit(f"//{address}")
        broker = Mqtt(host=parts.hostname or "", port=parts.port)
    except ValueError as error:
        raise FloorwatchError(f"--mqtt: {address!r} is not HOST:PORT") from error
    if config and config.mqtt and config.mqtt.host.casefold() == broker.host:
        broker = config.mqtt.model_copy(update={"port": broker.port or config.mqtt.port})
    node = config.node if config else NODE_WITHOUT_CONFIG

    def publish(found: Found) -> None:
        alarm = replayed_alarm(node, room, time.time(), found.score, sure=found.sure is not False)
        client.publish(Topics(node).room(room, "alarm"), alarm.payload())

    with OneShotClient(broker) as client:
        yield publish
