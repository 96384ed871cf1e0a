"""The desk's two connections to the broker.

One carries everything. The other carries only alarms, so that a fall does not queue behind the thousands of messages
that boxes send when they all reconnect.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Protocol

from floorwatch.config import Mqtt
from floorwatch.desk.payloads import MAX_BYTES
from floorwatch.desk.subscriptions import ALARMS
from floorwatch.outputs.mqtt.connection import Callbacks, Connection

RETRY_S = 0.2  # sooner than the boxes, so as to be listening when they come back


class Listener(Protocol):
    """What a link calls back, on the event loop."""

    def on_connect(self) -> None: ...
    def on_trouble(self, words: str) -> None: ...
    def on_subscribed(self) -> None: ...
    def on_message(self, topic: str, payload: bytes, size: int, *, retained: bool, early: bool) -> None:
        """An `early` one has overtaken the others, and comes again in its turn."""


class BrokerLink:
    def __init__(self, config: Mqtt, listener: Listener, loop: asyncio.AbstractEventLoop) -> None:
        self._listener, self._loop = listener, loop
        self._wants_alarms = False
        # Under MQTT 5, a box could attach properties to a message that end our connection when they are decoded.
        config = config.model_copy(update={"version": "3.1.1"})
        everything = Callbacks(
            connected=lambda _: self._post(listener.on_connect),
            trouble=lambda _, words: self._post(partial(listener.on_trouble, words)),
            message=partial(self._on_message, early=False),
            receipt=lambda *_: None,
            subscribed=lambda: self._post(listener.on_subscribed),
        )
        only_alarms = Callbacks(
            connected=lambda _: self._post(self._watch_alarms),
            trouble=lambda *_: None,  # without it, alarms are only slower
            message=partial(self._on_message, early=True),
            receipt=lambda *_: None,
        )
        self._main = Connection(config, everything, retry_s=RETRY_S)
        self._express = Connection(config, only_alarms, retry_s=RETRY_S)

    def start(self) -> None:
        self._express.start()
        self._main.start()

    def close(self) -> None:
        self._express.close()
        self._main.close()

    def publish(self, topic: str, payload: str) -> None:
        self._main.publish(topic, payload)

    def watch(self, topics: list[str]) -> None:
        self._main.watch(topics)
        if ALARMS in topics:
            self._wants_alarms = True
            self._watch_alarms()

    def unwatch(self, topics: list[str]) -> None:
        self._main.unwatch(topics)
        if ALARMS in topics:
            self._wants_alarms = False
            self._express.unwatch([ALARMS])

    def _watch_alarms(self) -> None:
        if self._wants_alarms:
            self._express.watch([ALARMS])

    def _on_message(self, topic: str, payload: bytes, retained: bool, *, early: bool) -> None:
        """On a network thread. What is too long to be read is not kept waiting whole."""
        kept, size = payload[: MAX_BYTES + 1], len(topic) + len(payload)
        self._post(partial(self._listener.on_message, topic, kept, size, retained=retained, early=early))

    def _post(self, work: Callable[[], None]) -> None:
        self._loop.call_soon_threadsafe(work)
