"""A card's capture level, through ALSA's own `amixer` and `arecord`. Every call may take a moment."""

import os
import re
import subprocess
from typing import Protocol

from floorwatch.audio import devices
from floorwatch.audio.sensor_config import Sensor
from floorwatch.errors import FloorwatchError

PATIENCE_S = 5
LISTED_CARD = re.compile(r"^card (\d+): .*?\[(.*)\], device (\d+): .*\[(.*)\]$", re.MULTILINE)
CAPTURE_LEVEL = re.compile(r"Capture -?\d+ \[(\d+)%\]")
USUAL_CONTROLS = ("'Capture',0", "'Mic',0")
AUTOMATIC = "'Auto Gain Control',0"


class Mixer(Protocol):
    """Both methods raise FloorwatchError, which says why, if the card has no level that can be set."""

    def percent(self) -> int: ...
    def set(self, percent: int) -> None: ...


class AlsaMixer:
    """Sets all of a card's inputs together."""

    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor

    def percent(self) -> int:
        return capture_control(_run("amixer", "-D", self._card(), "scontents"))[1]

    def set(self, percent: int) -> None:
        card = self._card()
        contents = _run("amixer", "-D", card, "scontents")
        _run("amixer", "-D", card, "sset", capture_control(contents)[0], "capture", f"{percent}%")
        if AUTOMATIC in contents:  # it would flatten a fall
            _run("amixer", "-D", card, "sset", AUTOMATIC, "off")

    def _card(self) -> str:
        """PortAudio does not list a card that is in use, so it is found anew, by the same rules."""
        if not (name := self._sensor.device):
            raise FloorwatchError("this sensor is on the network, so its gain is set on the sensor itself")
        try:
            return f"hw:{devices.choose(listed_cards(_run('arecord', '-l')), name, self._sensor.usb_port).number}"
        except devices.CardError:
            return name  # a device from ALSA's own config, whose mixer has the same name


def listed_cards(listing: str) -> list[devices.Device]:
    """The output of `arecord -l`, with each input named as PortAudio names it, and numbered by its card."""
    return [
        devices.Device(int(card), f"{card_name}: {input_name or '-'}", 0, 0, devices.usb_port(f"hw:{card},{device}"))
        for card, card_name, device, input_name in LISTED_CARD.findall(listing)
    ]


def capture_control(contents: str) -> tuple[str, int]:
    """The name and the percentage of the capture level, in the output of `amixer scontents`."""
    levels = {
        control.partition("\n")[0]: int(level[1])
        for control in contents.split("Simple mixer control ")
        if (level := CAPTURE_LEVEL.search(control))
    }
    if not levels:
        raise FloorwatchError("this card has no gain that a program can set")
    name = next((name for name in USUAL_CONTROLS if name in levels), next(iter(levels)))
    return name, levels[name]


def _run(*command: str) -> str:
    try:
        english = os.environ | {"LC_ALL": "C"}
        return subprocess.run(
            command, env=english, capture_output=True, text=True, errors="replace", timeout=PATIENCE_S, check=True
        ).stdout
    except FileNotFoundError:
        raise FloorwatchError("the box lacks the package alsa-utils") from None
    except (OSError, subprocess.SubprocessError) as error:
        raise FloorwatchError("this card does not let the box set its gain") from error
