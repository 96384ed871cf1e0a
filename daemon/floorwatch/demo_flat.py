"""`floorwatch demo --serve`: the real daemon and page, in a flat whose cards, phones and speaker are pretended."""

import logging
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from floorwatch import demo, synthesis
from floorwatch.app import App
from floorwatch.arrays import Floats
from floorwatch.audio.capture import Source
from floorwatch.audio.dealer import ChannelListener
from floorwatch.config import Config
from floorwatch.home.clock import Moment
from floorwatch.home.contacts.calls import Call, Hush, Probe, Result
from floorwatch.home.events import Event, Paused, Say
from floorwatch.outputs.contacts.phones import Phones
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.outputs.speaker.speaker import Speaker
from floorwatch.process import run

log = logging.getLogger(__name__)

RATE_HZ, BLOCK_S, HISS = demo.MADE_AT_HZ, 0.2, 0.0007
ROOMS = (demo.ROOM, "hall")
CONTACTS = {"Anna": 0, "Ben": 120}  # each with its `after_s`
NOWHERE = "http://127.0.0.1:9/never-called-x7Kq2mZ9vB4nT1"
ANSWER_S = 3.0  # that a contact takes to answer a test
QUIET_S, SET_UP_S, UNPLUGGED_S = 60.0, 300.0, 20.0
GUIDE = """\
A fall comes in the bedroom after 9 s. Whenever all has been quiet for a minute, the hall's sensor is unplugged for a
while, or there is another fall. Under Set up, the demo walks about and drops the dummy for you; a place with "rug" in
its name muffles the drop. Anna and Ben answer tests. Nobody is really called."""


def serve(port: int) -> None:
    with tempfile.TemporaryDirectory(prefix="floorwatch-demo-") as folder:
        run(config_of(Path(folder), port, speaker={"device": "demo", "cancel_s": 20}), _begin)


def config_of(state_dir: Path, port: int, **more: object) -> Config:
    contacts = [{"name": name, "ntfy": {"url": NOWHERE}, "after_s": after_s} for name, after_s in CONTACTS.items()]
    sensors = [{"room": room, "device": room} for room in ROOMS]
    whole = {"node": demo.NODE, "state_dir": state_dir, "web": {"port": port}, "sensor": sensors, "contact": contacts}
    return Config.model_validate(whole | more)


def pretend(app: App) -> dict[str, "PretendCard"]:
    """Takes the place of all that would reach outside the process, and returns each room's card."""
    cards = {room: PretendCard(listener, app.hub.inbox.post) for room, listener in app.listeners.items()}
    app.gains.mixer_of = lambda sensor: cards[sensor.room]
    app.hub.outputs = [each for each in app.hub.outputs if not isinstance(each, Phones | Speaker)]
    app.hub.outputs.append(_PhonesAndSpeaker(app.hub))
    return cards


def _begin(app: App) -> list[Source]:
    cards = pretend(app)
    app.hub.outputs.append(_Story(app.hub, cards))
    return list(cards.values())


class PretendCard:
    """A sound card with a gain. It gives a quiet room's hiss, and whatever is played. Safe from any thread."""

    def __init__(self, listener: ChannelListener, post: Callable[[Callable[[], object]], None]) -> None:
        self._listener, self._post, self._percent = listener, post, 50
        self._to_play: Floats = np.zeros(0, np.float32)
        self._lock, self._closed, self._plugged = threading.Lock(), threading.Event(), False
        self.plug()
        threading.Thread(target=self._run, name="pretend card", daemon=True).start()

    def play(self, sound: Floats) -> None:
        """At `RATE_HZ`, after whatever is still playing."""
        with self._lock:
            self._to_play = np.concatenate((self._to_play, sound))

    def plug(self) -> None:
        with self._lock:
            self._plugged = True
            self._post(partial(self._listener.start, RATE_HZ))

    def unplug(self) -> None:
        with self._lock:
            self._plugged = False
            self._post(partial(self._listener.stop, "no_frames", "the card was unplugged"))

    def percent(self) -> int:
        return self._percent

    def set(self, percent: int) -> None:
        self._percent = percent

    def tick(self, now: float) -> None:
        pass

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        rng, due_at, length = np.random.default_rng(0), time.monotonic(), round(BLOCK_S * RATE_HZ)
        while not self._closed.wait((due_at := due_at + BLOCK_S) - time.monotonic()):
            block = HISS * rng.standard_normal(length, np.float32)
            with self._lock:
                synthesis.add(block, self._to_play[:length], 0)
                self._to_play = self._to_play[length:]
                if self._plugged:
                    gain = 10 ** ((self._percent - 50) / 50)
                    self._post(partial(self._listener.hear, np.clip(block * gain, -1, 1), due_at))


class _PhonesAndSpeaker(Output):
    """Every message gets through, and goes to the log."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    def start(self) -> None:
        self._hub.tell(self._hub.home.speaker_report(now(), works=True))

    def handle(self, event: Event) -> None:
        if isinstance(event, Say):
            log.info("the speaker would play: %s", event.prompt)
        if isinstance(event, Call):
            log.info("%s's phone would show: %s", event.contact, event.title)
        if isinstance(event, Call | Hush | Probe):
            self._hub.tell(self._hub.home.contact_report(event, Result(), now()))


class _Story(Output):
    """What `GUIDE` says."""

    def __init__(self, hub: Hub, cards: dict[str, PretendCard]) -> None:
        self._hub, self._cards = hub, cards
        self._scene = soxr.resample(demo.scene(), demo.RATE_HZ, RATE_HZ)
        self._due: list[tuple[float, Callable[[], object]]] = []
        self._quiet_from, self._unplugs_next = now().at, True

    def start(self) -> None:
        self._cards[demo.ROOM].play(self._scene)

    def handle(self, event: Event) -> None:
        if isinstance(event, Call) and (code := event.buttons.get("got_it")):
            self._after(ANSWER_S, lambda: self._hub.tell(self._hub.home.contact_answer(event.contact, code, now())))
        elif isinstance(event, Paused) and event.window.kind != "pause":
            self._quiet_from = now().at + SET_UP_S
            before_the_fall, the_fall = np.split(self._scene, [round((demo.FALL_S - 1.5) * RATE_HZ)])
            if event.window.kind == "enroll_normal":
                self._cards[event.room].play(before_the_fall)
            else:
                muffled = before_the_fall[: round(demo.STEPS_S[1] * RATE_HZ)]
                self._cards[event.room].play(muffled if "rug" in event.place.lower() else the_fall)

    def tick(self, now: Moment) -> None:
        for due in [due for due in self._due if due[0] <= now.at]:
            self._due.remove(due)
            due[1]()
        if any(not entry.alarm.test for entry in self._hub.home.alarms.open.values()):
            self._quiet_from = max(self._quiet_from, now.at)
        elif now.at - self._quiet_from >= QUIET_S:
            if self._unplugs_next:
                self._cards["hall"].unplug()
                self._after(UNPLUGGED_S, self._cards["hall"].plug)
            else:
                self._cards[demo.ROOM].play(self._scene)
            self._quiet_from, self._unplugs_next = now.at, not self._unplugs_next

    def _after(self, seconds: float, work: Callable[[], object]) -> None:
        self._due.append((now().at + seconds, work))
