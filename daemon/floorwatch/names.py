"""Default places and limits that the command line needs before it loads anything heavy."""

import re
from pathlib import Path

DEFAULT_CONFIG = Path("/etc/floorwatch/config.toml")
DEFAULT_STATE_DIR = Path("/var/lib/floorwatch")
DEFAULT_ROOM = "default"
CONTROL_SOCKET = "control.sock"
MAX_CHANNELS = 32
MIN_RATE_HZ, MAX_RATE_HZ = 500, 192_000  # a geophone gives 500


def checked_name(name: str) -> str:
    """A node or room name, which becomes one level of an MQTT topic."""
    if not (re.fullmatch(r"[^/+#]{1,64}", name) and name.isprintable() and name == name.strip()):
        raise ValueError("a name has 1 to 64 characters, none of / + #, and no space at either end")
    return name


def check_limits(rate_hz: float, channels: int) -> None:
    """Raises ValueError for sound that floorwatch does not take."""
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise ValueError(f"a sample rate of {rate_hz} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
    if channels > MAX_CHANNELS:
        raise ValueError(f"{channels} channels; the limit is {MAX_CHANNELS}")
