"""The JSON Schema of every payload. Run this module to print it."""

import json

from pydantic import TypeAdapter

from floorwatch.alarms.commands import OVER_MQTT
from floorwatch.alarms.messages import Activity, Alarm, Health, State


def schema_text() -> str:
    published = TypeAdapter(Alarm | State | Health | Activity).json_schema(mode="serialization")
    commands = OVER_MQTT.json_schema()
    definitions = published["$defs"] | commands.pop("$defs") | {"Command": {"oneOf": commands["oneOf"]}}
    return (
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": definitions}, indent=1) + "\n"
    )


if __name__ == "__main__":
    print(schema_text(), end="")
