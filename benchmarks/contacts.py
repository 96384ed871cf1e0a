"""What contacts cost the running daemon in memory, and how soon after an impact the first call arrives."""

import time
from contextlib import ExitStack

import numpy as np

from benchmarks.common import memory_mb
from tests.support import sounds
from tests.support.parts import Box, Card, free_port, wait_for
from tests.support.services import TOPIC, Pushover, Service

FALLS = 20


def run(corpus, folder):
    with ExitStack() as stack:
        (folder := folder / "contacts").mkdir()
        card, hook, ntfy, pushover = Card(folder).start(), Service(), Service(), Pushover()
        for end in (card.close, hook.close, ntfy.close, pushover.close):
            stack.callback(end)
        channels = (
            f'[[contact]]\nname = "Anna"\nwebhook = "{hook.url}"\n'
            f'[[contact]]\nname = "Ben"\nntfy = {{ url = "{ntfy.url}/{TOPIC}" }}\n{pushover.contact("Carl")}'
            # Nothing listens there, but the system's certificates are loaded, as they are on a real box.
            f'[[contact]]\nname = "Dora"\nwebhook = "https://127.0.0.1:{free_port()}"\n'
        )
        for name, contacts in (("no contacts", ""), ("Pushover, ntfy and webhooks", channels)):
            box = Box(folder).configure(more=contacts).listen()
            try:
                delays = [one_fall(box, card, hook if contacts else None) for _ in range(FALLS)]
                print(f"{name}: daemon resident {memory_mb(box.process.pid):.1f} MB after {FALLS} alarms")
            finally:
                box.kill()
        print(f"from the impact to a webhook: median {np.median(delays):.2f} s, slowest {max(delays):.2f} s")


def one_fall(box, card, hook):
    impact_at = card.play(sounds.scene(2, falls=[0.6])) + 0.6
    time.sleep(2.6)
    (alarm,) = wait_for(lambda: box.room()["state"]["alarms"])
    calls = hook and wait_for(lambda: [call for call in hook.events("raised") if call["id"] == alarm["id"]])
    box.control.command("bedroom", "ack", id=alarm["id"])
    time.sleep(0.3)
    return calls[0]["at"] - impact_at if calls else None
