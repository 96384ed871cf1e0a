"""Turns events into the history, keeps the daemon's memory on disk, and brings both back at the start."""

import json
import sqlite3
import threading
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict
from floorwatch.fusion.panel import fuse
from floorwatch.home import events
from floorwatch.home.clock import Moment
from floorwatch.home.messages import ClosedAlarm, Outcome
from floorwatch.ids import new_id
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.store import history, memory
from floorwatch.store.snippet import Snippet
from floorwatch.store.writer import Callbacks, Writer

SAVE_S = 600.0  # rarely, to spare the SD card
DISK_PATIENCE_S = 0.5
NEAR_MISS_EVERY_S = 10.0  # so that their clips are too scattered to follow speech
NEAR_MISS_BURST = 3
CLOSINGS: dict[Outcome, str] = {
    "resolved": "acknowledged",
    "false_alarm": "cleared as a false alarm",
    "cancelled": "cancelled by the resident",
    "lapsed": "test lapsed",
}


class History(Output):
    """Every write goes through `writer`, so nothing here waits for the disk."""

    def __init__(self, hub: Hub, writer: Writer, profile_of: Callable[[str], RoomProfile], *, keep_clips: bool) -> None:
        self._hub, self._writer, self._profile_of, self._keep_clips = hub, writer, profile_of, keep_clips
        self.settled = threading.Event()  # the disk has been read, or has failed
        self._loaded = self._unsaved = False
        self._save_at = 0.0
        self._unwritten: list[Callable[[], None]] = []  # what waits for the present batch of events to be saved
        self._unconfirmed: dict[Callable[[], None], float] = {}  # with the time at which each gives up waiting
        hub.when_saved = self._unwritten.append
        self._allowance: dict[str, tuple[float, float]] = {}

    def start(self) -> None:
        post = self._hub.inbox.post
        self._writer.start(Callbacks(self._load, lambda: post(self._failed), lambda: post(self._save_again)))

    def handle(self, event: events.Event) -> None:
        self._unsaved |= isinstance(event, events.Change | events.Unsaved)
        match event:
            case events.Loaded():
                self._loaded = True
            case events.Heard():
                self._heard(event)
            case events.AlarmUpdated():
                self._writer.write(lambda db: history.save_alarm(db, event.alarm, event.closed))
            case events.AlarmChange():
                self._writer.write(partial(_record, event))
        if isinstance(event, events.Change) and (action := _action(event)):
            room = getattr(event, "room", self._hub.home.rules.rooms[0])
            entry = (event.time.timestamp(), room, getattr(event, "id", None), *action)
            self._writer.write(lambda db: history.add_action(db, *entry))
        if isinstance(event, events.Taken | events.Closed | events.Noted) and event.note:
            self._writer.write(partial(_record_note, event))

    def flush(self) -> None:
        if self._unsaved and self._loaded:  # any sooner, it would overwrite what has not been read
            self._unsaved, self._save_at = False, now().at + SAVE_S
            values = self._hub.memory()
            self._writer.write(lambda db: memory.remember(db, values), key="memory")
        while self._unwritten:
            self._unconfirmed[then := self._unwritten.pop(0)] = now().at + DISK_PATIENCE_S
            self._writer.write(lambda _: None, then=partial(self._hub.inbox.post, partial(self._confirm, then)))

    def tick(self, now: Moment) -> None:
        self._writer.check(now.at)
        self._unsaved |= now.at >= self._save_at
        self.flush()
        for then in [then for then, until in self._unconfirmed.items() if now.at >= until]:
            self._confirm(then)

    def _confirm(self, then: Callable[[], None]) -> None:
        if self._unconfirmed.pop(then, None):
            then()

    def _load(self, db: sqlite3.Connection) -> None:
        """On the writer's thread."""
        hub = self._hub
        stored = memory.load(db, hub.home.rules.node)
        hub.inbox.post(lambda: hub.tell(hub.home.restore_from_disk(stored, now())))
        self.settled.set()

    def _failed(self) -> None:
        self._hub.tell(self._hub.home.cannot_restore("disk", now()))
        self.settled.set()

    def _save_again(self) -> None:
        alarms = self._hub.home.alarms.open.values()
        self._hub.tell([events.Unsaved(), *(events.AlarmUpdated(entry.alarm.model_copy()) for entry in alarms)])

    def _heard(self, heard: events.Heard) -> None:
        verdict, event_id, profile = heard.verdict, heard.alarm_id, self._profile_of(heard.room)
        if not event_id:
            if not (verdict.near_miss and (verdict.dropped or self._may_keep_near_miss(heard.room))):
                return
            event_id = new_id()
            where = (event_id, heard.room, now().time_of(heard.impact_at).timestamp(), verdict.score)
            known: dict[str, Any] = {"test": bool(heard.window), "why_test": heard.window, "sure": not verdict.suspect}
            self._writer.write(
                lambda db: history.add_near_miss(db, *where, **known, model=profile.model.name), vital=False
            )
        self._writer.write(partial(self._add_evidence, event_id, verdict, profile), vital=False)

    def _may_keep_near_miss(self, room: str) -> bool:
        at = now().at
        left, then = self._allowance.get(room, (NEAR_MISS_BURST, 0))
        left = min(NEAR_MISS_BURST, left + (at - then) / NEAR_MISS_EVERY_S)
        if left >= 1:
            self._allowance[room] = left - 1, at
        return left >= 1

    def _add_evidence(self, event_id: str, verdict: Verdict, profile: RoomProfile, db: sqlite3.Connection) -> None:
        """Its sound, and why it scored as it did. Worked out on the writer's thread."""
        if self._keep_clips:
            history.add_clip(db, event_id, Snippet.of(verdict.event, profile.model.front))
        history.amend(db, event_id, nearest=json.dumps([asdict(n) for n in profile.nearest(verdict.embedding)]))
        if fused := fuse(verdict, profile):
            history.amend(db, event_id, clarity=fused.clarity, weights=json.dumps(fused.weights))


def _record(change: events.AlarmChange, db: sqlite3.Connection) -> None:
    closed = None
    if isinstance(change, events.Closed):
        closed = ClosedAlarm(id=change.id, time=change.time, by=change.by or "", outcome=change.outcome)
    history.save_alarm(db, change.alarm, closed)
    if isinstance(change, events.Raised):
        history.amend(db, change.id, raised_time=change.time.timestamp(), answered_time=None)


def _record_note(change: events.Taken | events.Closed | events.Noted, db: sqlite3.Connection) -> None:
    """The alarm's row has its latest note, and its story has them all."""
    history.amend(db, change.id, note=change.note)
    history.add_action(db, change.time.timestamp(), change.room, change.id, f"noted: {change.note}", change.by)


def _action(change: events.Change) -> tuple[str, str] | None:
    """What goes in the list of who did what: the deed, and the name."""
    match change:
        case events.Raised(by=str(by)):
            return {"test": "test requested", "help": "called for help", "fall": "made real"}[change.alarm.cause], by
        case events.Taken(by=str(by)):
            return "on the way", by
        case events.Closed(by=str(by)):
            return CLOSINGS[change.outcome], by
        case events.Called():
            return "called", change.contact
        case events.TestAnswered():
            return "test answered", change.by
        case events.Reopened(by=str(by)):
            return "reopened", by
        case events.Paused(window=window) if window.kind == "pause":
            return f"paused for {round((window.until - change.time).total_seconds() / 60, 2):g} minutes", change.by
        case events.Paused():
            return f"began {change.window.kind}", change.by
        case events.Resumed(by=str(by)):
            return "resumed", by
        case events.AwayChanged():
            return change.event, change.by or "a walk"
    return None
