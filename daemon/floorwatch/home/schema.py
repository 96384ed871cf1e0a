"""The JSON Schema of every payload. Run this module to print it."""

import json

from pydantic import TypeAdapter

from floorwatch.home.events import PublicEvent
from floorwatch.home.messages import Activity, Alarm, Health, Info, State
from floorwatch.home.orders import OVER_MQTT


def schema_text() -> str:
    states = TypeAdapter(Alarm | State | Health | Activity | Info).json_schema(mode="serialization")
    events = TypeAdapter(PublicEvent).json_schema(mode="serialization")
    commands = OVER_MQTT.json_schema()
    unions = {"Event": {"oneOf": events["anyOf"]}, "Command": {"oneOf": commands["oneOf"]}}
    definitions = states["$defs"] | events["$defs"] | commands["$defs"] | unions
    return (
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions}, indent=1) + "\n"
    )


if __name__ == "__main__":
    print(schema_text(), end="")
