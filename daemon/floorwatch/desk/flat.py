"""What the desk knows of one flat, from the messages under its node. Pure, and bounded whatever the box sends."""

import contextlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from floorwatch.desk import payloads
from floorwatch.desk.payloads import MAX_BYTES, MAX_ROOMS, Activity, Alarm, Answer, Closing, Health, Info, State
from floorwatch.home.clock import Moment
from floorwatch.names import checked_name

WRONG_CLOCK_S = 120.0  # less than this could be a delay on the way
MAX_ANNOUNCED = 5
FORGET_S = 150.0  # alarms repeat, and retained messages are read again, every minute
NO_ROOM = "too many rooms, or a room's name"
LATEST = 4e9  # the year 2096

M = TypeVar("M", bound=BaseModel)


class Announced(NamedTuple):
    """An alarm that has come on its own topic, and that no state has listed yet."""

    alarm: Alarm
    at: float
    early: bool  # states from before it may be still to come


@dataclass
class Room:
    state: State | None = None
    health: Health | None = None
    announced: dict[str, Announced] = field(default_factory=dict)

    def alarms(self) -> list[Alarm]:
        listed = {alarm.id: alarm for alarm in self.state.alarms} if self.state else {}
        return list(({key: each.alarm for key, each in self.announced.items()} | listed).values())

    def lists(self, alarm_id: str) -> bool:
        """Whether its state has that alarm, open or closed."""
        listed: list[Alarm | Closing] = [*self.state.alarms, *self.state.closed] if self.state else []
        return any(each.id == alarm_id for each in listed)

    def announce(self, alarm: Alarm, at: float, *, early: bool) -> None:
        if not (early and (alarm.test or self.lists(alarm.id))):
            self.announced.pop(alarm.id, None)
            self.announced[alarm.id] = Announced(alarm, at, early)
        if len(self.announced) > MAX_ANNOUNCED:  # the oldest goes, and a test before a real one
            del self.announced[min(self.announced.values(), key=lambda each: not each.alarm.test).alarm.id]


@dataclass(frozen=True)
class Unconfirmed:
    """An answer that the broker has passed on, and that the box has not yet acted on."""

    answer: Answer
    sent: Moment
    alarm: Alarm  # as it was then


class Flat:
    def __init__(self, node: str, now: Moment, about: str | None = None) -> None:
        self.node, self.about = node, about  # `about` is None unless the config lists the flat
        self.first_seen = now.wall
        self.online: bool | None = None  # None if the broker has never said
        self.heard: float | None = None  # the time of its latest health, by the desk's clock
        self.ahead_s = 0.0  # of the box's clock
        self.rooms: dict[str, Room] = {}
        self.info: Info | None = None
        self.activity: Activity | None = None
        self.unconfirmed: dict[str, Unconfirmed] = {}  # by the alarm's id
        self.unreadable: set[str] = set()  # topics
        self.flooding = False
        self._no_room_at = now.at
        self._digests: dict[str, int] = {}  # of each retained topic's last payload

    @property
    def gone(self) -> bool:
        """Its retained topics have been cleared, as by `wipe`, or it never had any."""
        return self.about is None and self.online is None and not self.rooms and not self.flooding

    @property
    def old_release(self) -> bool:
        return any(room.state and room.state.open_count is None for room in self.rooms.values())

    def alarms(self) -> list[tuple[str, Alarm]]:
        """The open ones, each with its room, oldest first."""
        alarms = [(name, alarm) for name, room in self.rooms.items() for alarm in room.alarms()]
        return sorted(alarms, key=lambda pair: (self.when(pair[1].time) or LATEST, pair[0], pair[1].id))

    def when(self, time: datetime | None) -> float | None:
        """A time of the box's, by the desk's clock."""
        return None if time is None else min(max(1.0, time.timestamp() - self.ahead_s), LATEST)

    def room_names(self) -> list[str]:
        """Its `info` has the last word, so that no junk can crowd a real room out."""
        return self.info.rooms if self.info and self.info.rooms and not self.old_release else sorted(self.rooms)

    def receive(self, topic: str, payload: bytes, now: Moment, *, retained: bool, early: bool = False) -> None:
        """`topic` is what follows the node. A payload that cannot be read is noted, and the one before it stands."""
        match topic.split("/"):
            case ["availability"]:
                self.online = payload == b"online" if payload else None
            case ["info"] if self._is_news(topic, payload):
                self.info = self._read(topic, payload, Info, self.info)
            case ["activity"] if self._is_news(topic, payload):
                self.activity = self._read(topic, payload, Activity, self.activity)
            case ["events"] if self.unconfirmed and (event := parsed(payload, payloads.Event)):
                self.unconfirmed = {k: v for k, v in self.unconfirmed.items() if v.answer.request != event.request}
            case [name, "command"] if not retained and (answer := parsed(payload, Answer)):
                self._on_answer(name, answer, now)
            case [name, "state" | "health" | "alarm" as leaf]:
                if not (room := self._room(name)):
                    if payload:
                        self.unreadable.add(NO_ROOM)
                        self._no_room_at = now.at
                elif leaf == "alarm":
                    if not retained and (alarm := parsed(payload, Alarm)):
                        room.announce(alarm, now.at, early=early)
                elif self._is_news(topic, payload):
                    if leaf == "state":
                        self._on_state(room, self._read(topic, payload, State, room.state))
                    else:
                        self._on_health(room, self._read(topic, payload, Health, room.health), now, retained=retained)

    def tidy(self, now: Moment) -> None:
        """Forgets what no longer holds."""
        if now.at - self._no_room_at > FORGET_S:
            self.unreadable.discard(NO_ROOM)
        for name, room in list(self.rooms.items()):
            topics = {f"{name}/state", f"{name}/health"}
            unreadable = topics & self.unreadable
            # Nothing can close an alarm that no state lists, such as a replay's. But a box may die between the two.
            vouched = self.online and room.state and not unreadable and now.wall - (self.heard or 0) < FORGET_S / 2
            for alarm, at, _ in list(room.announced.values()):
                if (alarm.test or vouched) and now.at - at > FORGET_S:
                    del room.announced[alarm.id]
            if not (room.state or room.health or room.announced or unreadable):
                del self.rooms[name]
                self._digests = {topic: digest for topic, digest in self._digests.items() if topic not in topics}
        if self.unconfirmed:
            current = {alarm.id: (alarm.taken_time, alarm.reopened) for _, alarm in self.alarms()}
            self.unconfirmed = {
                key: each
                for key, each in self.unconfirmed.items()
                if current.get(key) == (each.alarm.taken_time, each.alarm.reopened)
            }

    def _room(self, name: str) -> Room | None:
        most = 2 * MAX_ROOMS if self.info and name in self.info.rooms else MAX_ROOMS
        if name not in self.rooms and len(self.rooms) < most and is_name(name):
            self.rooms[name] = Room()
        return self.rooms.get(name)

    def _on_state(self, room: Room, state: State | None) -> None:
        if state is not room.state:
            room.state = state
            room.announced = {key: each for key, each in room.announced.items() if each.early and not room.lists(key)}

    def _on_health(self, room: Room, health: Health | None, now: Moment, *, retained: bool) -> None:
        """Live health shows how wrong the box's clock is. Stored health shows when the box last spoke."""
        before, room.health = room.health, health
        if health is None or health is before:
            return
        if retained:
            self.heard = max(self.heard or 0, min(self.when(health.time) or 0, now.wall))
            return
        self.heard, ahead_s = now.wall, health.time.timestamp() - now.wall
        if abs(ahead_s - self.ahead_s) > WRONG_CLOCK_S:
            self.ahead_s = ahead_s if abs(ahead_s) > WRONG_CLOCK_S else 0

    def _on_answer(self, room: str, answer: Answer, now: Moment) -> None:
        alarms = self.rooms[room].alarms() if room in self.rooms else []
        alarm = next((alarm for alarm in alarms if alarm.id == answer.id), None)
        if alarm and answer.label in (None, "false") and (answer.by or answer.command != "take"):
            self.unconfirmed[alarm.id] = Unconfirmed(answer, now, alarm)

    def _is_news(self, topic: str, payload: bytes) -> bool:
        before, self._digests[topic] = self._digests.get(topic), hash(payload)
        return before != hash(payload)

    def _read(self, topic: str, payload: bytes, shape: type[M], before: M | None) -> M | None:
        """An empty payload clears a topic."""
        message = parsed(payload, shape)
        if payload and not message:
            self.unreadable.add(topic)
            return before
        self.unreadable.discard(topic)
        return message


def parsed(payload: bytes, shape: type[M]) -> M | None:
    with contextlib.suppress(ValidationError):
        return shape.model_validate_json(payload) if len(payload) <= MAX_BYTES else None
    return None


def is_name(name: str) -> bool:
    with contextlib.suppress(ValueError):
        return bool(checked_name(name))
    return False
