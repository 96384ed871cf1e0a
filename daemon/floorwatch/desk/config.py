"""The desk's config file. docs/desk.md describes each key."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from floorwatch.config import MIN_PASSWORD, Mqtt, Name, Port, Web
from floorwatch.errors import FloorwatchError
from floorwatch.settings import BesideFile, Table


class DeskWeb(Web):
    """Its password is for Prometheus alone. Carers have their own."""

    port: Port = 8438
    cert_file: BesideFile | None = None
    key_file: BesideFile | None = None

    def monitor_password(self) -> str | None:
        password = self.secret("desk-web-password")
        if password is not None and len(password) < MIN_PASSWORD:
            raise FloorwatchError(f"web.password: it needs {MIN_PASSWORD} characters or more")
        return password

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if not self.enabled:
            raise ValueError("a desk is nothing without its page; take out `enabled`")
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("cert_file and key_file go together")
        return self


class DeskConfig(Table):
    mqtt: Mqtt = Field(description="a table with the broker's host")
    web: DeskWeb = DeskWeb()
    carers_file: BesideFile = Field(Path("carers.json"), validate_default=True)
    flats: dict[Name, Annotated[str, Field(max_length=200)]] = Field({})  # those to expect, with words for the carer
