"""The config file. docs/config.md describes each key."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, field_validator, model_validator

from floorwatch.audio.devices import stable_name
from floorwatch.audio.sensor_config import Sensors
from floorwatch.contact_config import Contacts
from floorwatch.errors import FloorwatchError
from floorwatch.names import DEFAULT_CONFIG, DEFAULT_STATE_DIR, checked_name
from floorwatch.settings import BesideFile, SecretFile, SecretTable, Table, read_text, read_toml

MIN_PASSWORD = 8


Name = Annotated[str, AfterValidator(checked_name)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Guarded(Table):
    password: SecretStr | None = None
    password_file: BesideFile | None = None

    def secret(self, credential: str) -> str | None:
        """From the config, or the file that it names, or else the systemd credential of this name."""
        if self.password is not None:
            return self.password.get_secret_value()
        file = self.password_file
        if file is None:
            # Outside the service, `doctor` finds the credential's source file.
            file = Path(os.environ.get("CREDENTIALS_DIRECTORY", DEFAULT_CONFIG.parent)) / credential
            if not os.access(file, os.R_OK):
                return None
        return read_text(file).strip("\r\n") or None


class Mqtt(Guarded):
    host: str = Field(pattern=r"^[\w.:-]+$", max_length=253, description="the broker's name or address")
    port: Port | None = None
    username: str | None = None
    tls: bool = False
    ca_file: BesideFile | None = None
    version: Literal["5", "3.1.1"] = "5"
    discovery: bool = True
    discovery_prefix: str = Field("homeassistant", pattern=r"^[\w/-]+$")

    @property
    def broker_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if self.ca_file and not self.tls:
            raise ValueError("ca_file needs tls = true")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        return self


class Web(Guarded):
    enabled: bool = True
    host: str = "127.0.0.1"
    port: Port = 8437
    names: tuple[str, ...] = ()  # further names under which the page may be opened

    @field_validator("host")
    @classmethod
    def _is_address(cls, host: str) -> str:
        return str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host))

    def page_password(self) -> str | None:
        password = self.secret("web-password")
        if not ipaddress.ip_address(self.host).is_loopback and len(password or "") < MIN_PASSWORD:
            raise FloorwatchError(f"web.password: a page on {self.host} needs one of {MIN_PASSWORD} characters or more")
        return password


class Alarms(Table):
    remind_s: float = Field(60, ge=1, le=3600)
    inactivity_hours: float = Field(12, ge=0, le=168)  # 0 turns it off
    decide: Literal["knn", "fusion"] = "knn"


class Clips(Table):
    keep_days: float = Field(7, ge=0, le=90)  # 0 keeps none


class Heartbeat(SecretTable):
    url: SecretStr | None = None  # called while all is well
    url_file: SecretFile | None = None
    every_s: float = Field(60, ge=1, le=3600)

    required = ("url",)

    def check(self, key: str, secret: str) -> None:
        try:
            HttpUrl(secret)
        except ValueError:
            raise ValueError("write it as https://host/path") from None

    def address(self) -> HttpUrl:
        return HttpUrl(self.secret("url"))


def _card_name(text: str) -> str:
    if not (name := stable_name(" ".join(text.split()))):  # a name pasted from a page may hold a no-break space
        raise ValueError("give part of an output's name; hw numbers change between boots")
    return name


class Speaker(Table):
    device: Annotated[str, AfterValidator(_card_name)] = Field(description="part of a card's name")
    cancel_s: float = Field(0, ge=0, le=120)
    prompts: BesideFile | None = None  # a folder of the family's own recordings


class Config(Table):
    node: Name = Field(description='it says where help must go, as in node = "flat12"')
    state_dir: BesideFile = DEFAULT_STATE_DIR
    model: BesideFile | None = None
    mqtt: Mqtt | None = None
    web: Web = Web()
    sensor: Sensors = ()
    alarms: Alarms = Alarms()
    clips: Clips = Clips()
    heartbeat: Heartbeat | None = None
    contact: Contacts = ()
    speaker: Speaker | None = None

    @property
    def rooms(self) -> list[str]:
        return [sensor.room for sensor in self.sensor]


def load_config(path: Path | None, *, to_listen: bool = False) -> Config:
    config = read_toml(path or DEFAULT_CONFIG, Config)
    if to_listen and not config.sensor:
        raise FloorwatchError(f"{path or DEFAULT_CONFIG}: sensor: required (a [[sensor]] table for each room)")
    return config
