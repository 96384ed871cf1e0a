"""A short connection, for commands that end. It sets no will, so a running daemon's availability is untouched."""

import queue
from types import TracebackType
from typing import Self

from floorwatch.config import Mqtt
from floorwatch.errors import CodedError
from floorwatch.outputs.mqtt.connection import Callbacks, Connection, delivered

PATIENCE_S = 6.0


class BrokerError(CodedError):
    """The broker cannot be reached, or refuses us."""


class OneShotClient:
    """Every call waits for the broker, and raises BrokerError if it fails."""

    def __init__(self, config: Mqtt, *, end_session: str = "") -> None:
        self._news: queue.SimpleQueue[bytes | BrokerError | None] = queue.SimpleQueue()
        put, refusal = self._news.put, BrokerError("broker_acl", "the broker refused a message; check its ACL")
        callbacks = Callbacks(
            connected=lambda _: put(None),
            trouble=lambda code, words: put(BrokerError(code, words)),
            message=lambda _, payload, __: put(payload),
            receipt=lambda _, taken: None if taken else put(refusal),
        )
        self._connection = Connection(config, callbacks, session=end_session, fresh=True)

    def __enter__(self) -> Self:
        self._connection.start()
        try:
            self._wait_for(None, BrokerError("broker_down", "the broker does not answer; check mqtt.port and mqtt.tls"))
        except BrokerError:
            self._connection.close()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._connection.close()

    def publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        if not delivered(self._connection.publish(topic, payload, retain=retain), PATIENCE_S):
            raise BrokerError("broker_down", f"the broker did not confirm a message to {topic}")
        if not self._news.empty() and isinstance(news := self._news.get(), BrokerError):
            raise news

    def round_trip(self, topic: str, payload: str) -> None:
        self._connection.subscribe(topic)
        self._connection.publish(topic, payload)
        self._wait_for(
            payload.encode(), BrokerError("broker_acl", f"a message to {topic} never came back; check the ACL")
        )

    def _wait_for(self, wanted: bytes | None, otherwise: BrokerError) -> None:
        try:
            while (news := self._news.get(timeout=PATIENCE_S)) != wanted:
                if isinstance(news, BrokerError):
                    raise news
        except queue.Empty:
            raise otherwise from None
