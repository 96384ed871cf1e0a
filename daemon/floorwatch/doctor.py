"""Goes through all that an alarm depends on, and says how to mend what fails. Safe beside the running daemon."""

import selectors
import shutil
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from floorwatch.audio.capture import captures
from floorwatch.audio.listener import RoomListener
from floorwatch.audio.sensor_health import gain_advice
from floorwatch.config import Config, Mqtt, Speaker
from floorwatch.detect.gate import Meter
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.home.contacts.calls import Probe
from floorwatch.notices import Notices
from floorwatch.outputs.contacts.phones import Phone
from floorwatch.outputs.mqtt.one_shot import BrokerError, OneShotClient
from floorwatch.outputs.mqtt.topics import Topics
from floorwatch.outputs.speaker.speaker import play
from floorwatch.store.history import open_history
from floorwatch.store.lessons import Lessons
from floorwatch.web.control import Control

LISTEN_S, CARD_PATIENCE_S = 2.0, 7.0
ENOUGH_MB = 200
EARLIEST_YEAR = 2026
BROKER_STEPS = {
    "broker_name": "name",
    "broker_down": "connection",
    "broker_tls": "TLS",
    "broker_login": "login",
    "broker_acl": "round trip",
}


@dataclass(frozen=True)
class Check:
    grade: Literal["ok", "warn", "FAIL"]
    what: str
    words: str


def examine(config: Config) -> Iterator[Check]:
    model = live = None
    try:
        model = Model(config.model)
        yield Check("ok", "model", str(model.folder))
    except FloorwatchError as error:
        yield Check("FAIL", "model", f"{error}; install floorwatch again, or mend `model` in the config")
    try:
        live = Control(config.state_dir).status()
    except FloorwatchError as error:
        yield Check("warn", "daemon", f"{error}; start it with: sudo systemctl start floorwatch")
        if model:
            yield from _try_cards(config, model)
    else:
        yield Check("ok", "daemon", f"version {live['version']} is running")
        yield from _ask_daemon(live)
    yield from _disk(config.state_dir)
    yield _clock()
    if config.mqtt:
        yield from _broker(config.mqtt, config.node)
    yield from _contacts(config, live)
    if config.speaker:
        yield _speaker(config.speaker)
    yield _outside(config)
    if live:
        yield _protection(live)


def _room(name: str, problems: list[str], meter: Meter | None, gain: tuple[bool, str]) -> Iterator[Check]:
    yield Check("FAIL" if problems else "ok", f"card for {name}", "; ".join(problems) or "sound is arriving")
    if meter:
        grade: Literal["ok", "warn", "FAIL"] = (
            "ok" if gain[0] else "FAIL" if gain[1].startswith("No signal") else "warn"
        )
        yield Check(grade, f"level in {name}", f"noise floor {meter.floor_db:.0f} dB. {gain[1]}")


def _ask_daemon(live: Any) -> Iterator[Check]:
    notices: dict[str, str] = {}
    for room in live["rooms"]:
        name, health = room["state"]["room"], room["health"]
        meter = Meter(**room["meter"]) if room["meter"] else None
        yield from _room(name, [p["message"] for p in health["problems"]], meter, (room["gain_ok"], room["advice"]))
        notices |= {notice["message"]: name for notice in health["notices"]}
    for words, name in notices.items():
        yield Check("warn", f"notice from {name}", words)


def _try_cards(config: Config, model: Model) -> Iterator[Check]:
    rooms = {name: RoomListener(name, RoomProfile(model), lambda *_: None) for name in config.rooms}
    with selectors.DefaultSelector() as selector:
        feeds = captures(config.sensor, dict(rooms), selector)
        end = time.monotonic() + CARD_PATIENCE_S
        while (now := time.monotonic()) < end:
            for feed in feeds:
                feed.tick(now)
            for key, _ in selector.select(0.2):
                key.data(time.monotonic())
            if all(room.health.answered for room in rooms.values()):
                end = min(end, now + LISTEN_S)
        for feed in feeds:
            feed.close()
    for name, room in rooms.items():
        gain = gain_advice(room.meter(), clipped=room.health.clipped_lately(now))
        yield from _room(name, [problem.message for problem in room.problems(now)], room.meter(), gain)


def _disk(state_dir: Path) -> Iterator[Check]:
    try:
        folder = next(path for path in (state_dir.absolute(), *state_dir.absolute().parents) if path.exists())
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(4096))
        free_mb = shutil.disk_usage(folder).free >> 20
    except OSError as error:
        yield Check(
            "FAIL", "disk", f"cannot write to {state_dir}: {error.strerror}; free some space, or check the owner"
        )
        return
    tight = free_mb < ENOUGH_MB
    yield Check("warn" if tight else "ok", "disk", f"{free_mb} MB free" + f"; keep {ENOUGH_MB} MB free" * tight)
    for database in (open_history(state_dir), Lessons(state_dir).database):
        try:
            with database.transaction() as db:
                if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                    raise FloorwatchError(f"{database.path} is damaged")
        except FloorwatchError as error:
            yield Check("FAIL", "disk", f"{error}; restore it from a backup, or move it away and start afresh")


def _clock() -> Check:
    now = datetime.now(UTC)
    mend = "turn on network time with: sudo timedatectl set-ntp true"
    if now.year < EARLIEST_YEAR:
        return Check("FAIL", "clock", f"{now:%Y-%m-%d} cannot be right; {mend}")
    try:
        query = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
        synchronised = subprocess.run(query, capture_output=True, timeout=5).stdout.strip() == b"yes"
    except (OSError, subprocess.TimeoutExpired):
        synchronised = False
    doubt = "" if synchronised else f", not known to be synchronised; {mend}"
    return Check("ok" if synchronised else "warn", "clock", f"{now:%Y-%m-%d %H:%M} UTC{doubt}")


def _broker(config: Mqtt, node: str) -> Iterator[Check]:
    failure = None
    try:
        with OneShotClient(config) as broker:
            broker.round_trip(Topics(node).probe, str(uuid.uuid4()))
    except BrokerError as error:
        failure = error
    except FloorwatchError as error:
        yield Check("FAIL", "broker", str(error))
        return
    for code, step in BROKER_STEPS.items():
        if failure and failure.code == code:
            yield Check("FAIL", f"broker {step}", str(failure))
            return
        if step == "TLS" and not config.tls:
            yield Check("ok", "broker TLS", "off, which is safe only on a network that you trust")
        else:
            yield Check("ok", f"broker {step}", f"{config.host}:{config.broker_port}")


def _outside(config: Config) -> Check:
    if not config.heartbeat:
        words = "nothing outside the flat is watching, so a power cut would go unnoticed; add [heartbeat]"
        return Check("warn", "outside", words)
    try:
        return Check("ok", "outside", f"{config.heartbeat.address().host} is called while all is well")
    except FloorwatchError as error:
        return Check("FAIL", "outside", str(error))


def _contacts(config: Config, live: Any) -> Iterator[Check]:
    """The daemon knows whether its last message went through. Without it, each service is probed."""
    if not (config.contact or config.mqtt):
        yield Check("FAIL", "contacts", "an alarm would wake nobody; add a [[contact]], or [mqtt] with a subscriber")
    known = {contact["name"]: contact for contact in live["contacts"]} if live else {}
    for contact in config.contact:
        what, status = f"contact {contact.name}", known.get(contact.name)
        trouble = status["trouble"] if status else ""
        if not (trouble or (status and status["reachable"])):
            trouble = Phone(contact, Notices()).perform(Probe(contact.name)).trouble
        if trouble:
            yield Check("FAIL", what, trouble)
        elif status and status["can_answer"] and not status["test_answered"]:
            yield Check("warn", what, "has never answered a test; send one with: floorwatch test-contacts --loud")
        else:
            yield Check("ok", what, f"{contact.channels[0]} can be reached")


def _speaker(settings: Speaker) -> Check:
    try:
        play(settings, None)
    except FloorwatchError as error:
        return Check("FAIL", "speaker", f"{error}; until it works, alarms call at once")
    return Check("ok", "speaker", "its card opens; hear it with: floorwatch test-alarm --loud")


def _protection(live: Any) -> Check:
    """As the daemon judges it."""
    if reasons := live["reasons"]:
        only_paused = all(reason["code"] == "paused" for reason in reasons)
        return Check("warn" if only_paused else "FAIL", "protected", "; ".join(r["message"] for r in reasons))
    if not live["ready"]:
        return Check("warn", "protected", "yes, but not ready: commission each room under Set up on the page")
    return Check("ok", "protected", "and ready")
