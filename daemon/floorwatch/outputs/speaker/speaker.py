"""Plays the home's prompts one after another, tells the rooms which sound is the box's own, and reports a failure."""

import base64
import json
import subprocess
import sys
import threading
from collections.abc import Callable

import numpy as np

from floorwatch import config
from floorwatch.arrays import Floats
from floorwatch.audio.own_sound import RATE_HZ, OwnSound
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import Moment
from floorwatch.home.events import Event, Say
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.threads import Worker

PLAYER = "floorwatch.outputs.speaker.player"
START_S, OVERRUN_S = 6.0, 3.0  # for a slow box to start Python and open the card, and for the card to finish
CHECK_S, CHECK_BROKEN_S = 3600.0, 60.0
MAX_WAITING = 3


def play(
    settings: config.Speaker, say: Say | None, on_start: Callable[[Floats, float], None] = lambda *_: None
) -> None:
    """Blocks until it has been played; with no `say`, it only checks. Raises FloorwatchError."""
    wanted = [
        settings.device,
        settings.prompts and str(settings.prompts),
        *((say.prompt, say.name) if say else ("", "")),
    ]
    command = [sys.executable, "-P", "-m", PLAYER, json.dumps(wanted)]
    player = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert player.stdout
    killer = threading.Timer(START_S, player.kill)
    killer.daemon = True
    killer.start()
    try:
        news = json.loads(player.stdout.readline() or '{"trouble": "its card does not answer"}')
        killer.cancel()
        if "trouble" in news:
            raise FloorwatchError(news["trouble"])
        sound = np.frombuffer(base64.b64decode(news["sound"]), np.float32)
        on_start(sound, news["began_at"])
        if player.wait(len(sound) / RATE_HZ + OVERRUN_S):
            raise FloorwatchError("its card failed while it played")
    except subprocess.TimeoutExpired:
        raise FloorwatchError("its card hangs") from None
    finally:
        killer.cancel()
        player.kill()
        player.stdout.close()


class Speaker(Output):
    def __init__(self, settings: config.Speaker, hub: Hub, own_sound: OwnSound) -> None:
        self._settings, self._hub, self._own_sound = settings, hub, own_sound
        self._worker = Worker("speaker")
        self._waiting: list[Say] = []
        self._busy = False
        self._check_at = 0.0

    def handle(self, event: Event) -> None:
        if isinstance(event, Say):
            if event.prompt == "cancelled":  # what was still to be said is no longer true
                self._waiting.clear()
            self._waiting = [*self._waiting[1 - MAX_WAITING :], event]

    def flush(self) -> None:
        if self._waiting and not self._busy:
            self._begin(self._waiting.pop(0))

    def tick(self, now: Moment) -> None:
        if now.at >= self._check_at and not self._busy:
            self._begin(None)

    def _begin(self, say: Say | None) -> None:
        post = self._hub.inbox.post

        def on_start(sound: Floats, began_at: float) -> None:
            post(lambda: self._own_sound.add(sound, began_at))

        self._busy = True
        playing = self._worker.ask(lambda: play(self._settings, say, on_start))
        playing.add_done_callback(lambda done: post(lambda: self._ended(done.exception())))

    def _ended(self, error: BaseException | None) -> None:
        hub = self._hub
        self._busy, self._check_at = False, now().at + (CHECK_BROKEN_S if error else CHECK_S)
        if error:
            hub.notices.report("speaker", f"the speaker does not work, so alarms call at once: {error}")
        else:
            hub.notices.withdraw("speaker")
        hub.tell(hub.home.speaker_report(now(), works=not error))
        self.flush()
