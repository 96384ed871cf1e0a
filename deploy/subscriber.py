"""Prints each alarm once, and misses none while it is away.

The broker queues alarms for a lasting session under NAME, and the retained states hold every alarm that is still open.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from paho.mqtt import client as mqtt

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("host")
parser.add_argument("port", type=int)
parser.add_argument("name", help="of the lasting session")
parser.add_argument("--username", help="its password comes from --password-file, or else MQTT_PASSWORD")
parser.add_argument("--password-file", type=Path)
parser.add_argument("--tls", action="store_true", help="port 8883 implies it")
parser.add_argument("--ca-file", help="the broker's own authority; implies --tls")
options = parser.parse_args()
seen = set()


def on_connect(client, userdata, flags, reason, properties):
    if reason.is_failure:
        print(f"the broker refused the login: {reason}", file=sys.stderr)
    else:
        client.subscribe([("floorwatch/+/+/alarm", 1), ("floorwatch/+/+/state", 1)])


def on_connect_fail(client, userdata):
    print(f"cannot connect to the broker: {sys.exception()}", file=sys.stderr)


def on_disconnect(client, userdata, flags, reason, properties):
    print(f"not connected to the broker: {reason}", file=sys.stderr)


def on_message(client, userdata, message):
    try:
        body = json.loads(message.payload or "{}")
        for alarm in [body] if message.topic.endswith("/alarm") else body.get("alarms", []):
            kind = "TEST" if alarm["test"] else "FALL"
            # A test can be made real, and a closed alarm reopened: both are news under an id that was seen.
            if (news := (alarm["id"], kind, alarm.get("reopened", 0))) not in seen:
                print(kind, alarm["node"], alarm["room"], alarm["id"], flush=True)
                seen.add(news)
    except (ValueError, KeyError, TypeError, AttributeError):
        print(f"cannot read a message on {message.topic}", file=sys.stderr)


client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id=options.name, clean_session=False)
client.on_connect, client.on_connect_fail = on_connect, on_connect_fail
client.on_disconnect, client.on_message = on_disconnect, on_message
try:
    if options.username:
        password = options.password_file and options.password_file.read_text("utf-8-sig").strip("\r\n")
        client.username_pw_set(options.username, password or os.environ.get("MQTT_PASSWORD"))
    if options.tls or options.ca_file or options.port == 8883:
        client.tls_set(options.ca_file)
except OSError as error:
    sys.exit(f"cannot read {error.filename or options.ca_file}: {error.strerror}")
client.reconnect_delay_set(1, 2)
client.connect_async(options.host, options.port)
client.loop_forever(retry_first_connection=True)
