"""Prints each alarm once, and misses none while it is away.

usage: python subscriber.py HOST PORT NAME

The broker queues alarms for a lasting session under NAME, and the retained states hold every alarm that is still open.
"""

import json
import sys

from paho.mqtt import client as mqtt

host, port, name = sys.argv[1:]
seen = set()


def on_connect(client, userdata, flags, reason, properties):
    client.subscribe([("floorwatch/+/+/alarm", 1), ("floorwatch/+/+/state", 1)])


def on_message(client, userdata, message):
    try:
        body = json.loads(message.payload or "{}")
        for alarm in [body] if message.topic.endswith("/alarm") else body.get("alarms", []):
            if alarm["id"] not in seen:
                print("TEST" if alarm["test"] else "FALL", alarm["node"], alarm["room"], alarm["id"], flush=True)
                seen.add(alarm["id"])
    except (ValueError, KeyError, TypeError, AttributeError):
        print(f"cannot read a message on {message.topic}", file=sys.stderr)


client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id=name, clean_session=False)
client.on_connect, client.on_message = on_connect, on_message
client.reconnect_delay_set(1, 2)
client.connect_async(host, int(port))
client.loop_forever(retry_first_connection=True)
