"""The listening loop, and the wiring of all that hangs on it."""

import contextlib
import selectors
import sqlite3
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from pydantic import ValidationError

from floorwatch.alarms import commands
from floorwatch.alarms.book import REMEMBERED
from floorwatch.alarms.messages import Finding, Health, OpenAlarm, State, utc
from floorwatch.alarms.notices import Notices
from floorwatch.audio.capture import Ear, Source, cards
from floorwatch.audio.reader import BLOCK_S
from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.listen.activity import Flat
from floorwatch.listen.room import RoomListener
from floorwatch.listen.sensor import Habits
from floorwatch.mqtt.teller import Teller
from floorwatch.service.commissioning import Commissioning
from floorwatch.service.desk import Desk, Room
from floorwatch.service.inbox import Inbox
from floorwatch.service.outside import Pulse, notify_systemd
from floorwatch.service.recorder import Recorder
from floorwatch.service.teacher import Teacher
from floorwatch.service.windows import Windows
from floorwatch.store import history
from floorwatch.store.writer import Writer

TICK_S = 1.0
SAVE_S = 600.0  # rarely, to spare the SD card
DISK_PATIENCE_S = 2.0
CLOCK_JUMP_S = 60.0


class Daemon:
    """All live state belongs to the thread that calls `run`. Other threads reach it through `inbox`."""

    def __init__(self, config: Config, model: Model) -> None:
        self.config, self.model = config, model
        self.notices = Notices()
        self._selector = selectors.DefaultSelector()
        self.inbox = Inbox(self._selector)
        self.post = self.inbox.post
        self.events = history.open_history(config.state_dir)
        self.writer = Writer(self.events, self.notices, config.clips.keep_days)
        self.recorder = Recorder(self.writer, keep_clips=config.clips.keep_days > 0)
        self.teacher = Teacher(config, model, self.events, self.writer, self.inbox)
        self.desk = Desk(config, self.recorder, self.teacher, self.tell)
        self.teller = Teller(config.mqtt, config.node, self, self.notices) if config.mqtt else None
        self._pulse = Pulse(config.heartbeat, self.notices) if config.heartbeat else None
        self._loaded, self._restored = threading.Event(), False
        self._stopping = False
        self._clock_offset = time.time() - time.monotonic()
        self._save_at = time.monotonic() + SAVE_S
        for name in config.rooms:
            self._add_room(name)

    def run(self, sources: Callable[["Daemon"], list[Source]] | None = None) -> None:
        """Until `stop`. `sources` stands in for the sound cards."""
        listeners = [room.listener for room in self.desk.rooms.values()]
        ears: dict[str, Ear] = {listener.name: listener for listener in listeners}
        feeds = sources(self) if sources else cards(self.config.sensor, ears, self._selector)
        try:
            for feed in feeds:
                feed.tick(time.monotonic())
            self.writer.start(self._load, on_reset=lambda: self.post(self._record_again))
            self.teacher.start(listeners)
            self._loaded.wait(DISK_PATIENCE_S)
            if self.teller:
                self.teller.start()
            notify_systemd("READY=1")
            self._listen(feeds)
        finally:
            notify_systemd("STOPPING=1")
            for feed in feeds:
                feed.close()
            for listener in listeners:
                listener.stop("no_frames", "the daemon is stopping")  # which decides on a fall in the last second
            self.save()
            self.teacher.close()
            self.writer.close()
            if self.teller:
                self.teller.close()

    def stop(self) -> None:
        """From any thread, or a signal handler."""
        self._stopping = True
        self.post(lambda: None)

    def health(self, name: str, now: float) -> Health:
        problems, notices = self._findings(name, now)
        moved = self.desk.flat.last_movement.get(name)
        return Health(
            node=self.config.node,
            room=name,
            time=utc(time.time()),
            instance=self.teller.instance if self.teller else "",
            ok=not problems,
            problems=problems,
            notices=notices,
            noise_db=self.desk.rooms[name].listener.noise_db,
            last_movement=utc(moved) if moved else None,
        )

    def obey(self, room: str, command: commands.Command, via: str) -> str | Future[str]:
        answer = self.desk.obey(room, command, via)
        self._save_at = 0
        return answer

    def save(self) -> None:
        """What must outlast a restart, besides alarms."""
        self._save_at = time.monotonic() + SAVE_S
        if not self._restored:
            return  # it would overwrite what has not been read yet
        self.recorder.remember("flat", self.desk.flat.model_dump())
        self.recorder.remember("rooms", [*self.desk.rooms, *(self.teller.removed_rooms if self.teller else ())])
        for name, room in self.desk.rooms.items():
            self.recorder.remember(f"habits/{name}", room.listener.watch.habits.model_dump())
            self.recorder.remember(f"commissioning/{name}", room.windows.commissioning.model_dump())

    def broker_returned(self) -> None:
        self.tell(everything=True)
        self._tell_health(time.monotonic())

    def command_arrived(self, room: str, payload: bytes) -> None:
        """On the network's thread, so a refusal is reported and nothing is raised."""

        def report(done: Future[Any]) -> None:
            if error := done.exception():
                self.notices.report("bad_command", f"a command was refused: {error}", 600)
            elif isinstance(later := done.result(), Future):
                later.add_done_callback(report)

        try:
            command = commands.parse(payload, commands.OVER_MQTT)
            self.inbox.ask(lambda: self.obey(room, command, "MQTT")).add_done_callback(report)
        except FloorwatchError as error:
            self.notices.report("bad_command", f"a command was refused: {error}", 600)

    def state_found(self, state: State) -> None:
        """The broker's copy keeps an alarm alive when our own disk could not."""
        if state.room in self.desk.rooms:
            ours = [alarm for alarm in state.alarms if (alarm.node, alarm.room) == (self.config.node, state.room)]
            for alarm in self.desk.book.restore(ours, (), time.monotonic()):
                self.recorder.alarm(alarm)
            self.tell()

    def _listen(self, feeds: list[Source]) -> None:
        ticked_at = time.monotonic()
        while not self._stopping:
            # A little late, so that a tick usually shares a wake-up with a block of sound.
            ready = self._selector.select(max(0.0, ticked_at + TICK_S + BLOCK_S - time.monotonic()))
            now = time.monotonic()
            for key, _ in ready:
                key.data(now)
            if now - ticked_at >= TICK_S:
                for feed in feeds:
                    feed.tick(now)
                self.tick(now, now - ticked_at)
                ticked_at = now

    def tick(self, now: float, elapsed_s: float) -> None:
        for room in self.desk.rooms.values():
            room.listener.tick(now)
        self.desk.tick(now, elapsed_s)
        self.writer.check(now)
        self._watch_clock()
        self.tell()
        self._tell_health(now)
        if now >= self._save_at:
            self.save()
        if self._pulse:
            hearing = all(room.listener.hearing for room in self.desk.rooms.values())
            self._pulse.tick(now, well=hearing and (not self.teller or self.teller.delivering))
        notify_systemd("WATCHDOG=1")

    def tell(self, *, everything: bool = False) -> None:
        if not (self.teller and self.teller.connected):
            return
        for alarm in self.desk.book.due(time.monotonic(), everything=everything):
            self.teller.alarm(alarm)
        for name in self.desk.rooms:
            self.teller.state(self.desk.state(name))
        self.teller.activity(self.desk.flat.message(self.config.node, self.config.alarms.inactivity_hours))

    def _tell_health(self, now: float) -> None:
        if self.teller and self.teller.connected:
            for name in self.desk.rooms:
                self.teller.health(name, self._findings(name, now), partial(self.health, name, now), now)

    def _findings(self, name: str, now: float) -> tuple[list[Finding], list[Finding]]:
        listener = self.desk.rooms[name].listener
        return listener.problems(now), listener.remarks(now) + self.notices.current()

    def _watch_clock(self) -> None:
        before, self._clock_offset = self._clock_offset, time.time() - time.monotonic()
        if abs(jump_s := self._clock_offset - before) > CLOCK_JUMP_S:
            words = f"the clock jumped by {jump_s / 3600:+.2f} hours; times from before then may be wrong"
            self.notices.report("clock_jumped", words, 3600)

    def _add_room(self, name: str) -> Room:
        listener = RoomListener(name, RoomProfile(self.model), self.desk.on_verdict)
        room = self.desk.rooms[name] = Room(listener, Windows(listener, self.teacher, self.post))
        if self.teller:
            self.teller.rooms.append(name)
        return room

    def _load(self, db: sqlite3.Connection) -> None:
        """On the writer's thread."""
        stored = history.open_alarms(db, self.config.node), history.latest_closed(db, REMEMBERED), history.memory(db)
        self.post(lambda: self._restore(*stored))
        self._loaded.set()

    def _restore(self, alarms: list[OpenAlarm], closed: list[str], memory: dict[str, Any]) -> None:
        for alarm in self.desk.book.restore(alarms, closed, time.monotonic()):
            if alarm.room not in self.desk.rooms:  # taking a room out of the config is no acknowledgement
                self._add_room(alarm.room).listener.stop("not_configured", "this room has left the config")
        if self.teller:
            self.teller.removed_rooms = set(memory.get("rooms", ())) - set(self.desk.rooms)
        with contextlib.suppress(ValidationError):
            self.desk.flat = Flat(**memory.get("flat", {}))
            for name, room in self.desk.rooms.items():
                room.listener.watch.habits = Habits(**memory.get(f"habits/{name}", {}))
                room.windows.commissioning = Commissioning(**memory.get(f"commissioning/{name}", {}))
        self._restored = True
        self.save()

    def _record_again(self) -> None:
        for alarm, _ in self.desk.book.impacts():
            self.recorder.alarm(alarm)
        self.save()
