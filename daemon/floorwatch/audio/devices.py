"""The sound cards that PortAudio sees. It loads only when a card is needed: replay works without it."""

import re
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from floorwatch.errors import CodedError

SOUND_CLASS = Path("/sys/class/sound")
CARD_NUMBER = re.compile(r"\(?\bhw:(\d+)(,\d+)?\)?")  # as in "(hw:1,0)"


class Device(NamedTuple):
    number: int
    name: str  # without the card's number
    channels: int
    rate_hz: int
    usb_port: str | None

    def __str__(self) -> str:
        return f'"{self.name}"' + (f' (usb_port = "{self.usb_port}")' if self.usb_port else "")


class Fit(IntEnum):
    """How well a configured name describes a card."""

    NONE = 0
    WORDS = 1  # "USB Audio" for "USB PnP Sound Device: Audio"
    PART = 2
    WHOLE = 3


class CardError(CodedError):
    """The sound card cannot be found or opened."""


def portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise CardError("no_card", "PortAudio is missing; install it with: sudo apt install libportaudio2") from error
    return sounddevice


def inputs() -> list[Device]:
    """The cards as they were when this process first asked. One that another program records from is not listed."""
    return [
        Device(
            card["index"],
            stable_name(card["name"]),
            card["max_input_channels"],
            round(card["default_samplerate"]),
            usb_port(card["name"]),
        )
        for card in portaudio().query_devices()
        if card["max_input_channels"]
    ]


def stable_name(name: str) -> str:
    """The name without its "(hw:1,0)", which changes between boots."""
    return CARD_NUMBER.sub("", name).strip()


def usb_port(name: str) -> str | None:
    """Such as "1-1.3". Unlike the card's number, it stays the same across boots."""
    card = CARD_NUMBER.search(name)
    if not card:
        return None
    port = re.fullmatch(r"(\d+-[\d.]+):[\d.]+", (SOUND_CLASS / f"card{card[1]}" / "device").resolve().name)
    return port[1] if port else None


def fit(wanted: str, card_name: str) -> Fit:
    wanted, card_name = wanted.casefold(), card_name.casefold()
    if wanted in card_name:
        return Fit.WHOLE if wanted == card_name else Fit.PART
    words = set(re.findall(r"\w+", wanted))
    return Fit.WORDS if words and words <= set(re.findall(r"\w+", card_name)) else Fit.NONE


def choose(
    devices: Sequence[Device], name: str, port: str | None, others: Sequence[tuple[str, str | None]] = ()
) -> Device:
    """The one card that `name` fits best. Raises CardError, which lists the cards that there are.

    `others` are the names and ports of the box's other cards. A card that one of them describes better is never taken,
    so that a room whose own card is unplugged is deaf, and does not listen to another room.
    """

    def claim(device: Device, name: str, port: str | None) -> tuple[bool, Fit]:
        found = fit(name, device.name) if port in (None, device.usb_port) else Fit.NONE
        return bool(found and port), found

    fits = {
        device: own
        for device in devices
        if (own := claim(device, name, port))[1] and all(claim(device, *other) <= own for other in others)
    }
    matches = [device for device in fits if fits[device] == max(fits.values())]
    if len(matches) > 1:
        listed = ", ".join(map(str, matches))
        raise CardError("ambiguous_card", f'"{name}" fits several cards: {listed}; add usb_port or more of the name')
    if not matches:
        wanted = f'"{name}"' + (f" on USB port {port}" if port else "")
        raise CardError(
            "no_card", f"no free input matches {wanted}; there are: {', '.join(map(str, devices)) or 'none'}"
        )
    return matches[0]
