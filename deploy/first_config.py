"""Writes the installer's first config, and only if floorwatch accepts it."""

import json
import sys
import tempfile
from pathlib import Path

from floorwatch.config import load_config
from floorwatch.errors import FloorwatchError

path, state_dir, node, room, device, broker, username, network_page = sys.argv[1:]
host, _, port = broker.partition(":") if broker.count(":") == 1 else (broker, "", "")
tables = {
    "# docs/config.md describes every key.": {"node": node, "state_dir": state_dir},
    "[mqtt]": {
        "host": host,
        "port": int(port) if port.isdecimal() else port,
        "username": username,
        "tls": port == "8883",
    },
    "[web]": {"host": "0.0.0.0" if network_page else "127.0.0.1"},
    "[[sensor]]": {"room": room, "device": device},
}
text = "\n".join(
    f"{title}\n" + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items() if value)
    for title, keys in tables.items()
    if any(keys.values())
)
with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".toml") as draft:
    print(text, file=draft, flush=True)
    try:
        load_config(Path(draft.name))
    except FloorwatchError as error:
        sys.exit(f"Error: {str(error).removeprefix(f'{draft.name}: ')}")
Path(path).touch(0o640)
Path(path).write_text(text, encoding="utf-8")
