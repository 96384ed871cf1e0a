"""Brokers that differ from the usual one: a small Receive Maximum, only MQTT 3.1.1, an authority of their own."""

import os
import queue
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from floorwatch.config import Mqtt
from floorwatch.outputs.mqtt.connection import Callbacks, Connection
from floorwatch.outputs.mqtt.one_shot import BrokerError, OneShotClient
from tests.support.sounds import REPO

PUBLISH = 3


@pytest.fixture
def stand_in(request):
    """Mosquitto speaks MQTT 5 and forgives too many messages in flight, so `serve(link)` plays the broker."""

    def stand_in(serve):
        server = socket.create_server(("127.0.0.1", 0))
        request.addfinalizer(server.close)

        def accept():
            with suppress(OSError):
                while True:
                    with server.accept()[0] as link:
                        link.recv(999)
                        serve(link)

        threading.Thread(target=accept, daemon=True).start()
        return Mqtt(host="127.0.0.1", port=server.getsockname()[1])

    return stand_in


@pytest.mark.parametrize("allowed", [1, 3, 10])
def test_no_more_messages_are_in_flight_than_the_broker_allows(stand_in, allowed):
    most, news = [0], queue.SimpleQueue()

    def serve(link):
        link.sendall(bytes([0x20, 6, 0, 0, 3, 0x21, 0, allowed]))
        while data := time.sleep(0.03) or link.recv(9999):
            ids = []
            while data:  # every packet here is short
                packet, data = data[: 2 + data[1]], data[2 + data[1] :]
                ids += [packet[5:7]] if packet[0] >> 4 == PUBLISH else []
            most[0] = max(most[0], len(ids))
            link.sendall(b"".join(b"\x40\x02" + each for each in ids))

    callbacks = Callbacks(news.put, lambda *trouble: news.put(trouble), print, lambda _, taken: news.put(taken))
    connection = Connection(stand_in(serve), callbacks)
    connection.start()
    assert news.get(timeout=10) is False  # connected, with no session and no trouble
    for _ in range(25):
        connection.publish("t", "x")
    assert [news.get(timeout=10) for _ in range(25)] == [True] * 25
    connection.close()
    assert 0 < most[0] <= allowed


@pytest.mark.parametrize("answer", [b"\x20\x02\x00\x01", b"\x20\x03\x00\x84\x00", b""])
def test_a_broker_without_mqtt_5_is_named(stand_in, answer):
    config = stand_in(lambda link: link.sendall(answer))
    with pytest.raises(BrokerError, match=r'does not speak MQTT 5.* version = "3\.1\.1"'), OneShotClient(config):
        pass


@pytest.fixture
def strict(monkeypatch):
    """As Python verifies from 3.13 on."""

    def context(*, made=ssl.create_default_context, **options):
        (tls := made(**options)).verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return tls

    monkeypatch.setattr(ssl, "create_default_context", context)


def with_tls(broker, folder, settings="allow_anonymous true\n"):
    broker.restart(f"{settings}certfile {folder}/server.crt\nkeyfile {folder}/server.key")
    return Mqtt(host="127.0.0.1", port=broker.port, tls=True, ca_file=folder / "ca.crt")


def make_certificates(folder, *names):
    script = REPO / "deploy/mosquitto/make-certificates.sh"
    subprocess.run([script, *names], cwd=folder, check=True, capture_output=True)


def test_what_an_authority_from_mosquittos_manual_lacks_is_named(broker, strict, tmp_path):
    for command in (
        "req -new -x509 -noenc -subj /CN=ca -extensions v3_ca -keyout ca.key -out ca.crt",
        "req -new -noenc -subj /CN=127.0.0.1 -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    with pytest.raises(BrokerError, match=r"lacks keyUsage.*recipe"), OneShotClient(with_tls(broker, tmp_path)):
        pass


def test_the_recipe_passes_strict_verification(broker, strict, tmp_path):
    make_certificates(tmp_path, "broker.example")
    with pytest.raises(BrokerError, match="address in subjectAltName"), OneShotClient(with_tls(broker, tmp_path)):
        pass
    authority = (tmp_path / "ca.crt").read_text()
    make_certificates(tmp_path, "broker.example", "127.0.0.1")
    with OneShotClient(with_tls(broker, tmp_path)) as client:
        client.round_trip("probe", "word")
    assert (tmp_path / "ca.crt").read_text() == authority


def test_the_example_subscriber_takes_a_login_and_tls(broker, tmp_path, request):
    make_certificates(tmp_path, "127.0.0.1")
    config = with_tls(broker, tmp_path, broker.logins(desk="pw"))
    with OneShotClient(Mqtt(**dict(config) | {"username": "desk", "password": "pw"})) as client:
        state = '{"alarms": [{"id": "1", "node": "flat", "room": "bed", "test": false}]}'
        client.publish("floorwatch/flat/bed/state", state, retain=True)

    def first_line(password, *options):
        command = [sys.executable, REPO / "deploy/subscriber.py", "127.0.0.1", str(broker.port), "name", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(
            [*command, "--username=desk"], env=os.environ | {"MQTT_PASSWORD": password}, **pipes
        ) as run:
            try:
                return run.stdout.readline()
            finally:
                run.kill()

    assert first_line("pw", "--ca-file", config.ca_file) == "FALL flat bed 1\n"
    assert "refused the login" in first_line("wrong", "--ca-file", config.ca_file)
    assert "certificate verify failed" in first_line("pw", "--tls")
