"""The daemon: the wiring of listeners, home and outputs, and the loop that drives them. It holds no rules."""

import contextlib
import selectors
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from floorwatch.audio.capture import Source, captures
from floorwatch.audio.reader import BLOCK_S
from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.home import commands, setup_commands
from floorwatch.home.orders import Order
from floorwatch.home.rules import ContactRule, Rules
from floorwatch.listeners import Listeners
from floorwatch.outputs.checks import Checks
from floorwatch.outputs.clock_watch import ClockWatch
from floorwatch.outputs.commissioning import Commissioner
from floorwatch.outputs.gain import Gains
from floorwatch.outputs.heartbeat import Heartbeat
from floorwatch.outputs.history import History
from floorwatch.outputs.hub import Hub
from floorwatch.outputs.log import Log
from floorwatch.outputs.metrics import Metrics
from floorwatch.outputs.mqtt.connection import session_name
from floorwatch.outputs.mqtt.publisher import MqttPublisher
from floorwatch.outputs.protection_log import ProtectionLog
from floorwatch.outputs.speaker.speaker import Speaker
from floorwatch.outputs.systemd import Systemd
from floorwatch.store.history import open_history
from floorwatch.store.lessons import Lessons
from floorwatch.store.writer import Writer
from floorwatch.teach.teacher import Teacher
from floorwatch.threads import Inbox
from floorwatch.web.status import Status, StatusChanges, status

TICK_S = 1.0


class App:
    """All live state belongs to the thread that calls `run`. Other threads use `send`, `snapshot` and `stop`."""

    def __init__(self, config: Config, model: Model) -> None:
        self.config, self.model = config, model
        self._selector = selectors.DefaultSelector()
        self._stopping = False
        hub = self.hub = Hub(rules_of(config, model), Inbox(self._selector))
        self.notices, self.lessons = hub.notices, Lessons(config.state_dir)
        self.writer = Writer(open_history(config.state_dir), hub.notices, config.clips.keep_days)
        teacher = Teacher(self.lessons, model, self.writer, by_fusion=config.alarms.decide == "fusion")
        listeners = Listeners(config, model, hub, teacher)
        rooms = self.listeners = listeners.rooms
        self.history = History(
            hub, self.writer, lambda room: rooms[room].profile, keep_clips=config.clips.keep_days > 0
        )
        self.metrics = Metrics(hub)
        checks = Checks(hub, rooms, teacher)
        self.commissioner, self.gains = Commissioner(hub, rooms, teacher, checks), Gains(config.sensor, hub, checks)
        self.changes = StatusChanges()

        hub.outputs += [Systemd(), listeners, ClockWatch(hub.notices)]
        if config.mqtt:
            hub.outputs.append(MqttPublisher(config.mqtt, hub, session_name(config.state_dir), self.writer))
        if config.contact:
            from floorwatch.outputs.contacts.phones import Phones  # a box with no contacts loads none of it

            hub.outputs.append(Phones(config.contact, hub))
        if config.speaker:
            hub.outputs.append(Speaker(config.speaker, hub, listeners.own_sound))
        if config.heartbeat:
            hub.outputs.append(Heartbeat(config.heartbeat, hub))
        hub.outputs += [ProtectionLog(config.rooms, self.writer, hub.home.journal.now), self.metrics]
        hub.outputs += [self.history, self.commissioner, checks, self.gains, self.changes, Log()]

        hub.delegate(commands.Label, teacher.label)
        hub.delegate(commands.Sensitivity, teacher.set_sensitivity)
        hub.delegate(commands.DeleteClip, teacher.delete_clip)
        hub.delegate(setup_commands.RemoveLesson, teacher.remove_lesson)

    def run(self, sources: Callable[["App"], list[Source]] | None = None) -> None:
        """Until `stop`. `sources` stands in for the sound cards."""
        feeds = sources(self) if sources else captures(self.config.sensor, dict(self.listeners), self._selector)
        try:
            for feed in feeds:
                feed.tick(time.monotonic())
            self.hub.start()
            self._loop(feeds)
        finally:
            for feed in feeds:
                feed.close()
            for listener in self.listeners.values():  # this decides on the last second, and raises waiting suspects
                listener.stop("no_frames", "the daemon is stopping")
            self.hub.close()
            self.writer.close()

    def stop(self) -> None:
        """From any thread, or a signal handler."""
        self._stopping = True
        self.hub.inbox.post(lambda: None)

    def send(self, order: Order) -> Future[str]:
        return self.hub.send(order)

    def snapshot(self) -> Future[Status]:
        return self.hub.inbox.ask(
            lambda: status(self.config, self.hub, self.listeners, self.commissioner, self.changes.revision)
        )

    def _loop(self, feeds: list[Source]) -> None:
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
                self.hub.tick()
                ticked_at = now


def rules_of(config: Config, model: Model) -> Rules:
    boot = ""
    with contextlib.suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    contacts: tuple[ContactRule, ...] = ()
    if config.contact:
        from floorwatch.outputs.contacts.phones import rule_of

        contacts = tuple(rule_of(contact, config.alarms.remind_s) for contact in config.contact)
    return Rules(
        node=config.node,
        rooms=tuple(config.rooms),
        model=model.name,
        remind_s=config.alarms.remind_s,
        inactivity_hours=config.alarms.inactivity_hours,
        broker=config.mqtt is not None,
        contacts=contacts,
        speaker=config.speaker is not None,
        cancel_s=config.speaker.cancel_s if config.speaker else 0,
        boot=boot,
    )
