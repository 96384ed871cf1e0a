"""Default places and limits that the command line needs before it loads anything heavy."""

import re
from pathlib import Path

DEFAULT_CONFIG = Path("/etc/floorwatch/config.toml")
DEFAULT_STATE_DIR = Path("/var/lib/floorwatch")
DEFAULT_ROOM = "default"
CONTROL_SOCKET = "control.sock"
MAX_CHANNELS = 32
MIN_RATE_HZ, MAX_RATE_HZ = 8_000, 192_000


def checked_name(name: str) -> str:
    """A node or room name, which becomes one level of an MQTT topic."""
    if not (re.fullmatch(r"[^/+#]{1,64}", name) and name.isprintable() and name == name.strip()):
        raise ValueError("a name has 1 to 64 characters, none of / + #, and no space at either end")
    return name
