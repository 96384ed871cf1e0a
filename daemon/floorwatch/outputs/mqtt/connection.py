"""The connection to the broker."""

import contextlib
import hashlib
import socket
import ssl
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from floorwatch.config import Mqtt
from floorwatch.errors import FloorwatchError
from floorwatch.outputs.mqtt import causes

KEEPALIVE_S = 15
RETRY_S = 1.0
CONNECT_S = 3.0
MAX_QUEUED = 5000
MAX_IN_FLIGHT = 10  # messages sent and not yet confirmed; nearly every broker allows this many
LOGIN_S = 10.0
SESSION_S = 7 * 86400


@dataclass(frozen=True)
class Callbacks:
    """They run on the network's threads, so they must only enqueue."""

    connected: Callable[[bool], None]  # whether the broker had kept a session
    trouble: Callable[[str, str], None]  # a code and words
    message: Callable[[str, bytes, bool], None]  # topic, payload, retained
    receipt: Callable[[int, bool], None]  # a message's id, and whether the broker took it
    subscribed: Callable[[], None] = lambda: None  # the broker has answered one request to subscribe


class Connection:
    """Keeps connecting, on a thread of its own.

    Each connection gets a new client. Nothing queued on an old one, such as a stale state or an alarm that has since
    been acknowledged, can follow what the owner publishes when `connected` is called.

    With a `session`, the broker keeps what is sent to this client while it is away. With `fresh`, that is thrown away.
    """

    def __init__(
        self,
        config: Mqtt,
        callbacks: Callbacks,
        *,
        will_topic: str = "",
        session: str = "",
        fresh: bool = False,
        retry_s: float = RETRY_S,
    ) -> None:
        self._retry_s = retry_s
        self._lasting = bool(session) and not fresh
        self._config, self._callbacks, self._will_topic = config, callbacks, will_topic
        self._password = config.secret("mqtt-password")
        try:
            self._tls = ssl.create_default_context(cafile=config.ca_file) if config.tls else None
        except OSError as error:
            raise FloorwatchError(f"mqtt.ca_file: {config.ca_file}: {error.strerror}") from error
        self._client_id = f"floorwatch{session or uuid.uuid4().hex[:12]}"
        self._client: paho.Client | None = None
        self._in_flight, self._session_lost = MAX_IN_FLIGHT, False
        self._five, self._choked = config.version == "5", False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name="mqtt", daemon=True)

    @property
    def connected(self) -> bool:
        return self._client is not None

    def start(self) -> None:
        self._thread.start()

    def publish(self, topic: str, payload: str, *, retain: bool = False) -> paho.MQTTMessageInfo | None:
        """Never blocks. Does nothing while there is no connection."""
        client = self._client
        return client.publish(topic, payload, qos=1, retain=retain) if client else None

    def subscribe(self, topic: str, *, as_published: bool = False) -> None:
        """With `as_published`, MQTT 5 marks every message that was sent as retained, not only stored ones."""
        if client := self._client:
            if self._five:
                client.subscribe(topic, options=SubscribeOptions(qos=1, retainAsPublished=as_published))
            else:
                client.subscribe(topic, qos=1)

    def watch(self, topics: list[str]) -> None:
        """Subscribes in one request, at QoS 0: a broker queues only so many QoS 1 messages, and drops the rest."""
        if client := self._client:
            client.subscribe([(topic, 0) for topic in topics])

    def unwatch(self, topics: list[str]) -> None:
        if client := self._client:
            client.unsubscribe(topics)

    def close(self) -> None:
        self._closing.set()
        if client := self._client:
            # A clean disconnect sends no will.
            last = self.publish(self._will_topic, "offline", retain=True) if self._will_topic else None
            if last is None or delivered(last, 2):
                client.disconnect()
                self._thread.join(1)

    def _keep_connected(self) -> None:
        where = f"the broker at {self._config.host}:{self._config.broker_port}"
        while not self._closing.is_set():
            try:
                if not (cause := self._connection()):
                    continue
                code, words = cause
            except socket.gaierror:
                code, words = "broker_name", "cannot be found; check mqtt.host"
            except ssl.SSLError as error:
                code, words = "broker_tls", f"failed TLS: {causes.of_tls_failure(error)}"
            except (OSError, UnicodeError) as error:
                code, words = "broker_down", f"cannot be reached ({error}); check that it runs, and mqtt.port"
            if not self._closing.is_set():
                self._callbacks.trouble(code, f"{where} {words}")
            self._closing.wait(self._retry_s)

    def _connection(self) -> tuple[str, str] | None:
        """Lasts as long as the connection does, and says why it ended. None means: connect again at once."""
        config, ended, in_flight = self._config, threading.Event(), self._in_flight
        cause = ["broker_down", causes.of_closing_at_once(config)]
        network: list[threading.Thread] = []  # paho's, so that we notice if an exception ends it

        def on_connect(client: paho.Client, _: Any, flags: paho.ConnectFlags, reason: ReasonCode, told: Any) -> None:
            network.append(threading.current_thread())
            if reason.is_failure:
                cause[:] = causes.of_refusal(config, reason)
                return
            self._session_lost |= not flags.session_present
            # paho does not heed the broker's Receive Maximum, and takes a limit of its own only before it connects.
            self._in_flight = min(in_flight, max(1, getattr(told, "ReceiveMaximum", in_flight)))
            if self._in_flight < in_flight:
                client.disconnect()
                return
            cause[1] = "closed the connection"
            self._client = client
            self._callbacks.connected(not self._session_lost)
            self._session_lost = False

        def on_disconnect(_: Any, __: Any, flags: paho.DisconnectFlags, reason: ReasonCode, ___: Any) -> None:
            self._choked = reason == "Protocol error" and self.connected and not flags.is_disconnect_packet_from_server
            self._client = None
            ended.set()

        # paho hangs up on some MQTT 5 properties, and the broker would send that message again. MQTT 3.1.1 has none.
        five = self._five = config.version == "5" and not self._choked
        client = paho.Client(
            CallbackAPIVersion.VERSION2,
            self._client_id,
            clean_session=None if five else not self._lasting,
            protocol=paho.MQTTv5 if five else paho.MQTTv311,
            reconnect_on_failure=False,
        )
        client.connect_timeout = CONNECT_S
        client.max_queued_messages_set(MAX_QUEUED)
        client.max_inflight_messages_set(in_flight)
        client.on_connect, client.on_disconnect = on_connect, on_disconnect
        client.on_publish = lambda _, __, mid, reason, ___: self._callbacks.receipt(mid, not reason.is_failure)
        client.on_subscribe = lambda *_: self._callbacks.subscribed()
        client.on_message = lambda _, __, m: self._callbacks.message(m.topic, bytes(m.payload), m.retain)
        client.on_socket_open = lambda _, __, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
        if config.username:
            client.username_pw_set(config.username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        if self._will_topic:
            client.will_set(self._will_topic, "offline", qos=1, retain=True)
        if five and self._lasting:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = SESSION_S
            client.connect(config.host, config.broker_port, KEEPALIVE_S, clean_start=False, properties=properties)
        else:
            client.connect(config.host, config.broker_port, KEEPALIVE_S)
        client.loop_start()
        login_ends_at = time.monotonic() + LOGIN_S
        while not ended.wait(5) and (network[0].is_alive() if network else time.monotonic() < login_ends_at):
            pass
        self._client = None
        client.disconnect()
        client.loop_stop()
        return None if self._in_flight < in_flight else (cause[0], cause[1])


def session_name(state_dir: Path) -> str:
    """The same at each start of this box, different on every other, and not to be guessed from outside."""
    digest = hashlib.sha256(f"{socket.gethostname()} {state_dir.absolute()}".encode(errors="replace"))
    for name in ("/etc/machine-id", "/sys/firmware/devicetree/base/serial-number"):  # a cloned card shares the first
        with contextlib.suppress(OSError):
            digest.update(Path(name).read_bytes())
    return digest.hexdigest()[:12]


def delivered(message: paho.MQTTMessageInfo | None, within_s: float) -> bool:
    """Whether the broker confirmed it."""
    try:
        if message:
            message.wait_for_publish(within_s)
        return message is not None and message.is_published()
    except (RuntimeError, ValueError):
        return False
