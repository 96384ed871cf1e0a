"""The sound cards that PortAudio sees. It loads only when a card is needed: replay works without it."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from floorwatch.errors import CodedError

SOUND_CLASS = Path("/sys/class/sound")


class Device(NamedTuple):
    number: int
    name: str
    channels: int
    rate_hz: int
    usb_port: str | None

    def __str__(self) -> str:
        return f'"{self.name}"' + (f' (usb_port = "{self.usb_port}")' if self.usb_port else "")


class CardError(CodedError):
    """The sound card cannot be found or opened."""


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise CardError("no_card", "PortAudio is missing; install it with: sudo apt install libportaudio2") from error
    return sounddevice


def inputs() -> list[Device]:
    """A card that another program is recording from is not listed."""
    return [
        Device(d["index"], d["name"], d["max_input_channels"], round(d["default_samplerate"]), usb_port(d["name"]))
        for d in portaudio().query_devices()
        if d["max_input_channels"]
    ]


def usb_port(name: str) -> str | None:
    """Such as "1-1.3". Unlike the card's number, it stays the same across boots."""
    card = re.search(r"\(hw:(\d+),\d+\)", name)
    if not card:
        return None
    port = re.fullmatch(r"(\d+-[\d.]+):[\d.]+", (SOUND_CLASS / f"card{card[1]}" / "device").resolve().name)
    return port[1] if port else None


def choose(devices: list[Device], name: str, port: str | None) -> Device:
    matches = [d for d in devices if name.casefold() in d.name.casefold() and port in (None, d.usb_port)]
    matches = [d for d in matches if d.name.casefold() == name.casefold()] or matches
    if len(matches) > 1:
        listed = ", ".join(map(str, matches))
        raise CardError("ambiguous_card", f'"{name}" fits several cards: {listed}; add usb_port or more of the name')
    if not matches:
        wanted = f'"{name}"' + (f" on USB port {port}" if port else "")
        raise CardError(
            "no_card", f"no free input matches {wanted}; there are: {', '.join(map(str, devices)) or 'none'}"
        )
    return matches[0]
