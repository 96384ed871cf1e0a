"""Home Assistant's MQTT device discovery: one device for each room."""

import hashlib
import json
import re
from typing import Any

from floorwatch import __version__
from floorwatch.detect.room import SENSITIVITY_STEPS
from floorwatch.outputs.mqtt.topics import Topics

HEARTBEAT_S = 30
MISSED_HEARTBEATS = 3


def device_id(node: str, room: str) -> str:
    """Discovery allows fewer characters than a name has, so a digest keeps names apart."""
    digest = hashlib.sha256(f"{node}/{room}".encode()).hexdigest()[:8]
    return "floorwatch_" + re.sub(r"[^a-zA-Z0-9]+", "_", f"{node}_{room}_{digest}")


def topic(prefix: str, node: str, room: str) -> str:
    return f"{prefix}/device/{device_id(node, room)}/config"


def payload(node: str, room: str) -> str:
    topics, identity = Topics(node), device_id(node, room)
    state, health, command = (topics.room(room, leaf) for leaf in ("state", "health", "command"))
    # Only readings depend on availability. A dead box or sensor must never hide an open alarm.
    reading = {"state_topic": health, "availability_topic": topics.availability}

    def flag(source: str, condition: str) -> dict[str, Any]:
        template = "{{ 'ON' if " + condition + " else 'OFF' }}"
        return {"platform": "binary_sensor", "state_topic": source, "value_template": template}

    def button(name: str, fields: str) -> dict[str, Any]:
        """Names the alarm that was showing when it was pressed."""
        return {
            "platform": "button",
            "name": name,
            "command_topic": command,
            "json_attributes_topic": state,
            "json_attributes_template": "{{ {'id': value_json.alarms[0].id if value_json.alarms else ''} | to_json }}",
            "command_template": "{{ {" + fields + ", 'id': this.attributes.id, 'by': 'Home Assistant'} | to_json }}",
        }

    def plain_button(name: str, word: str) -> dict[str, Any]:
        press = json.dumps({"command": word, "by": "Home Assistant"})
        return {"platform": "button", "name": name, "command_topic": command, "payload_press": press}

    components: dict[str, dict[str, Any]] = {
        "fall": flag(state, "value_json.fall")
        | {"name": "Fall", "device_class": "safety", "json_attributes_topic": state},
        "fall_event": {
            "platform": "event",
            "name": "Fall event",
            "state_topic": topics.room(room, "alarm"),
            "event_types": ["fall", "test", "reminder", "test_reminder"],
            "value_template": "{% set kinds = ['test', 'test_reminder'] if value_json.test else ['fall', 'reminder'] %}"
            "{{ dict(value_json, event_type=kinds[value_json.repeat | int]) | to_json }}",
        },
        "after": {
            "platform": "sensor",
            "name": "Heard afterwards",
            "device_class": "enum",
            "options": ["no alarm", "listening", "still", "sound", "footsteps"],
            "state_topic": state,
            "value_template": "{% set open = value_json.alarms | rejectattr('test') | list or value_json.alarms %}"
            "{{ (open[-1].after or 'listening') if open else 'no alarm' }}",
        },
        "trouble": flag(health, "not value_json.ok")
        | reading
        | {
            "name": "Sensor trouble",
            "device_class": "problem",
            "expire_after": HEARTBEAT_S * MISSED_HEARTBEATS + 5,
            "json_attributes_topic": health,
            "json_attributes_template": "{{ dict(value_json.items() | selectattr(0, 'in', "
            "['node', 'room', 'problems', 'notices'])) | to_json }}",
        },
        "inactivity": flag(topics.activity, "value_json.inactive")
        | {"name": "Inactivity", "device_class": "problem", "json_attributes_topic": topics.activity},
        "last_movement": reading
        | {
            "platform": "sensor",
            "name": "Last movement",
            "device_class": "timestamp",
            "value_template": "{{ value_json.last_movement }}",
        },
        "noise": reading
        | {
            "platform": "sensor",
            "name": "Noise level",
            "unit_of_measurement": "dBFS",
            "state_class": "measurement",
            "value_template": "{{ value_json.noise_db }}",
        },
        "away": flag(topics.activity, "value_json.away")
        | {
            "platform": "switch",
            "name": "Away",
            "command_topic": command,
            "command_template": "{{ {'command': 'away', 'on': value == 'ON', 'by': 'Home Assistant'} | to_json }}",
        },
        "answer": {
            "platform": "sensor",
            "name": "Answered by",
            "state_topic": state,
            "value_template": "{% set open = value_json.alarms | rejectattr('test') | list %}"
            "{{ (open[0].taken_by if open else value_json.closed[0].by if value_json.closed else '') or 'nobody' }}",
        },
        "protected": flag(topics.info, "value_json.protected")
        | {
            "name": "Protected",
            "availability_topic": topics.availability,
            "json_attributes_topic": topics.info,
            "json_attributes_template": "{{ {'ready': value_json.ready, 'reasons': value_json.reasons} | to_json }}",
        },
        "sensitivity": {
            "platform": "number",
            "name": "Sensitivity",
            "entity_category": "config",
            "min": SENSITIVITY_STEPS[0],
            "max": SENSITIVITY_STEPS[-1],
            "state_topic": state,
            "value_template": "{{ value_json.sensitivity }}",
            "command_topic": command,
            "command_template": "{{ dict(command='sensitivity', step=value | int, by='Home Assistant') | to_json }}",
        },
        "take": button("On my way", "'command': 'take'"),
        "cancel": plain_button("I am fine", "cancel"),
        "help": plain_button("Call for help", "help"),
        "ack": button("Acknowledge", "'command': 'ack'"),
        "false_alarm": button("False alarm", "'command': 'label', 'label': 'false'"),
        "test": plain_button("Test", "test"),
    }
    return json.dumps(
        {
            "device": {"identifiers": [identity], "name": f"{node} {room}", "manufacturer": "floorwatch"},
            "origin": {"name": "floorwatch", "sw_version": __version__},
            "components": {key: part | {"unique_id": f"{identity}_{key}"} for key, part in components.items()},
            "qos": 1,
        }
    )
