"""The `[[contact]]` tables of the config: whom to wake, and how. docs/contacts.md describes them."""

import re
from itertools import pairwise
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from floorwatch.home.commands import one_line
from floorwatch.settings import SecretFile, SecretTable, checked_url

MAX_CONTACTS = 16
REPLY = "-reply"  # ends the name of the ntfy topic that buttons post to


def is_guessable(topic: str) -> bool:
    """Words and numbers come in runs, where random text keeps changing between small letters, capitals and digits."""
    own = re.sub(r"[-_]|floorwatch", "", topic)
    kinds = [(character.isdigit(), character.isupper()) for character in own]
    mixed = sum(a != b for a, b in pairwise(kinds)) >= 5 or re.fullmatch(r"[0-9a-f]{24,}", own)
    return len(own) < 16 or len(set(own)) < 8 or not mixed


def _person(text: str) -> str:
    if not 1 <= len(name := " ".join(one_line(text).split())) <= 64:
        raise ValueError("a name has 1 to 64 characters")
    return name


class Pushover(SecretTable):
    user: SecretStr | None = None
    user_file: SecretFile | None = None
    token: SecretStr | None = None
    token_file: SecretFile | None = None
    api: Annotated[str, AfterValidator(checked_url)] = "https://api.pushover.net"

    required = ("user", "token")

    def check(self, key: str, secret: str) -> None:
        if not re.fullmatch(r"[!-~]{1,100}", secret):
            raise ValueError("copy it from Pushover's dashboard, with no spaces")


class Ntfy(SecretTable):
    url: SecretStr | None = None
    url_file: SecretFile | None = None
    token: SecretStr | None = None
    token_file: SecretFile | None = None

    required = ("url",)

    def check(self, key: str, secret: str) -> None:
        if key == "token":
            if not re.fullmatch(r"[!-~]{1,200}", secret):
                raise ValueError("copy it from the server, with no spaces")
            return
        parts = urlsplit(checked_url(secret))
        topic = parts.path.rpartition("/")[2]
        if not re.fullmatch(rf"[-_A-Za-z0-9]{{1,{64 - len(REPLY)}}}", topic) or parts.query or "@" in parts.netloc:
            raise ValueError(f"write it as https://server/topic, with a topic of at most {64 - len(REPLY)} characters")
        if is_guessable(topic) and not (self.token or self.token_file):
            raise ValueError(
                "with no token, the topic's name is the only secret, and this one could be guessed;"
                " make one with: echo floorwatch-$(openssl rand -hex 16)"
            )


class Contact(SecretTable):
    name: Annotated[str, AfterValidator(_person)] = Field(description="who it is, as the others will read it")
    pushover: Pushover | None = None
    ntfy: Ntfy | None = None
    webhook: SecretStr | None = None
    webhook_file: SecretFile | None = None
    apprise: SecretStr | None = None
    apprise_file: SecretFile | None = None
    after_s: float = Field(0, ge=0, le=86400)

    @property
    def channels(self) -> list[str]:
        ways = ("pushover", "ntfy", "webhook", "apprise")
        return [way for way in ways if getattr(self, way) or getattr(self, f"{way}_file", None)]

    def check(self, key: str, secret: str) -> None:
        if key == "webhook":
            checked_url(secret)

    @model_validator(mode="after")
    def _has_one_channel(self) -> Self:
        if len(self.channels) != 1:
            raise ValueError("needs exactly one of pushover, ntfy, webhook and apprise; for two, write two contacts")
        return self


def _distinct(contacts: tuple[Contact, ...]) -> tuple[Contact, ...]:
    if len(contacts) > MAX_CONTACTS:
        raise ValueError(f"a box takes at most {MAX_CONTACTS} contacts")
    if len({contact.name.casefold() for contact in contacts}) < len(contacts):
        raise ValueError('each needs a name of its own, such as "Anna" and "Anna (SMS)"')
    return contacts


Contacts = Annotated[tuple[Contact, ...], AfterValidator(_distinct)]
