"""The `[[sensor]]` tables of the config: where each room's sound comes from."""

import re
from itertools import permutations
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, ValidationInfo, field_validator, model_validator

from floorwatch.audio.devices import Fit, fit, stable_name
from floorwatch.names import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ, checked_name
from floorwatch.settings import SecretFile, Table, read_text

MAX_ROOMS = 16
CARD_RATE_HZ = 44100
SCHEMES = "rtsp", "http", "https"


class Sensor(Table):
    """One room's input: a channel of a sound card (`device`) or of a network stream (`url`)."""

    room: Annotated[str, AfterValidator(checked_name)] = Field(description="the name under which its alarms go out")
    device: str | None = None
    usb_port: str | None = None
    channel: int = Field(1, ge=1, le=MAX_CHANNELS)
    rate_hz: int = Field(CARD_RATE_HZ, ge=MIN_RATE_HZ, le=MAX_RATE_HZ)  # asked of a card first
    url_file: SecretFile | None = None
    url: SecretStr | None = Field(None, validate_default=True)  # it may hold a password

    @property
    def source(self) -> tuple[str, ...]:
        """Equal for rooms that share a card or a stream. It may hold a password, so it is never shown."""
        if self.url:
            return (self.url.get_secret_value(),)
        return (self.device or "").casefold(), self.usb_port or ""

    @property
    def label(self) -> str:
        """The card's name, or the stream's address without its login, path and query. Safe to show and to store."""
        if not self.url:
            return self.device or ""
        parts = urlsplit(self.url.get_secret_value())
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @field_validator("device")
    @classmethod
    def _names_a_card(cls, device: str | None) -> str | None:
        if device is None:
            return None
        # A name pasted from a page may hold a no-break space.
        if not (name := stable_name(re.sub(r"\s", " ", device))):
            raise ValueError("give part of a name that `floorwatch devices` lists; hw numbers change between boots")
        return name

    @field_validator("url")
    @classmethod
    def _names_a_stream(cls, url: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if file := info.data.get("url_file"):
            if url:
                raise ValueError("give either url or url_file")
            url = SecretStr(read_text(file))
        if url is None:
            return None
        text = url.get_secret_value().strip()
        try:
            parts = urlsplit(text)
            valid = parts.scheme in SCHEMES and parts.hostname and parts.port != 0
            valid = valid and not re.search(r"[\s#]", text) and "@" not in parts.path + parts.query
        except ValueError:  # its message may quote the password
            valid = False
        if not valid:
            raise ValueError(
                "write it as rtsp://host/path or http://user:password@host:port/path, with any space or / ? # @ % "
                "in the password as %20 or %2F %3F %23 %40 %25"
            )
        return SecretStr(parts.scheme + text[len(parts.scheme) :])

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.device is None) == (self.url is None):
            raise ValueError("needs either device (part of a name that `floorwatch devices` lists) or url, not both")
        if self.url and (self.usb_port or self.rate_hz != CARD_RATE_HZ):
            raise ValueError("usb_port and rate_hz are for a sound card; a stream states its own rate")
        return self


def _distinct(sensors: tuple[Sensor, ...]) -> tuple[Sensor, ...]:
    if len(sensors) > MAX_ROOMS:
        raise ValueError(f"a box takes at most {MAX_ROOMS} rooms")
    if len({sensor.room.casefold() for sensor in sensors}) < len(sensors):
        raise ValueError("each room needs a name of its own")
    if len({(sensor.source, sensor.channel) for sensor in sensors}) < len(sensors):
        raise ValueError("two rooms share one input; give each its own channel or usb_port")
    for named, loose in permutations([sensor for sensor in sensors if sensor.device], 2):
        if named.usb_port and not loose.usb_port and fit(loose.label, named.label) >= Fit.PART:
            raise ValueError(f"{loose.room} could take the card of {named.room}; give it a usb_port too")
    return sensors


Sensors = Annotated[tuple[Sensor, ...], AfterValidator(_distinct)]
