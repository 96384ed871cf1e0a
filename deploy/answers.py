"""What a first install needs to know, and the files under /etc/floorwatch that follow from it."""

import json
import secrets
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from floorwatch.config import load_config
from floorwatch.errors import FloorwatchError

Table = dict[str, object]
CONFIG, AUTHORITY = "config.toml", "secrets/broker-ca.crt"


@dataclass
class Answers:
    state_dir: str
    node: str = ""
    sensors: list[dict[str, str]] = field(default_factory=list)  # by the config's keys
    contacts: list[dict[str, str]] = field(default_factory=list)  # likewise, and ntfy_token
    heartbeat: str = ""
    broker: str = ""
    username: str = ""
    password: str = ""
    tls: bool = False
    authority: str = ""  # its certificate
    no_discovery: bool = False
    page_password: str = ""

    def write(self, folder: Path, *, inline: bool = False) -> None:
        """Unless `inline`, secrets get files of their own, so that the config can be shown to whoever helps with it."""
        (folder / "secrets").mkdir(0o750, exist_ok=True)
        files = {"mqtt-password": self.password, "web-password": self.page_password}

        def with_secrets(owner: str, keys: Table, secret_keys: dict[str, str | None]) -> Table:
            for key, text in secret_keys.items():
                if text and not inline:
                    files[name := f"secrets/{owner}-{key.replace('.', '-')}"] = text
                    keys[f"{key}_file"] = name
                elif text:
                    keys[key] = text
            return keys

        tables: list[tuple[str, Table]] = [
            ("# docs/config.md describes every key.", {"node": self.node, "state_dir": self.state_dir})
        ]
        for number, sensor in enumerate(self.sensors, 1):
            keys: Table = {key: sensor.get(key, "") for key in ("room", "device", "usb_port")}
            keys["channel"] = _number(sensor.get("channel", ""))
            tables.append(("[[sensor]]", with_secrets(f"sensor{number}", keys, {"url": sensor.get("url")})))
        for number, contact in enumerate(self.contacts, 1):
            keys = {"name": contact["name"], "after_s": _number(contact.get("after_s", ""))}
            user, _, token = contact.get("pushover", "").partition(":")
            ways = {"pushover.user": user, "pushover.token": token, "ntfy.url": contact.get("ntfy")}
            ways |= {key: contact.get(key.replace(".", "_")) for key in ("ntfy.token", "webhook", "apprise")}
            tables.append(("[[contact]]", with_secrets(f"contact{number}", keys, ways)))
        if self.heartbeat:
            tables.append(("[heartbeat]", with_secrets("heartbeat", {}, {"url": self.heartbeat})))
        if self.broker:
            host, _, port = self.broker.partition(":") if self.broker.count(":") == 1 else (self.broker, "", "")
            keys = {"host": host, "port": _number(port), "username": self.username}
            if self.tls or self.authority or port == "8883":
                keys["tls"] = True
            if self.authority:
                files[AUTHORITY], keys["ca_file"] = self.authority, AUTHORITY
            tables.append(("[mqtt]", keys | ({"discovery": False} if self.no_discovery else {})))
        tables.append(("[web]", {"host": "0.0.0.0" if self.page_password else "127.0.0.1"}))
        files[CONFIG] = "\n".join(_toml(title, keys) for title, keys in tables)
        for name, text in files.items():
            (folder / name).touch(0o600)
            (folder / name).write_text(text, encoding="utf-8", errors="replace")

    def mistake(self) -> str | None:
        """What floorwatch would refuse."""
        with tempfile.TemporaryDirectory() as draft:
            self.write(Path(draft), inline=True)  # a secret in a file is checked only when it is used
            try:
                load_config(Path(draft, CONFIG))
            except FloorwatchError as error:
                return str(error).removeprefix(f"{Path(draft, CONFIG)}: ")
        return None


def with_topic(ntfy: str) -> str:
    """On a server without access rules, a topic's name is its only secret."""
    server = ntfy if "://" in ntfy else f"https://{ntfy}"
    return server if urlsplit(server).path.strip("/") else f"{server.rstrip('/')}/floorwatch-{secrets.token_hex(16)}"


def new_password() -> str:
    return secrets.token_hex(8)


def _number(text: str) -> int | str:
    """Anything else is left for the config's own check to name."""
    return int(text) if text.isdecimal() else text


def _toml(title: str, keys: Table) -> str:
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items() if value != "")
    return f"{title}\n{''.join(lines)}"
