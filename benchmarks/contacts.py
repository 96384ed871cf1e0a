"""What contacts cost the running daemon in memory."""

import time
from contextlib import ExitStack

from benchmarks.common import memory_mb
from tests.support import sounds
from tests.support.parts import Box, Card, free_port, wait_for
from tests.support.services import TOPIC, Pushover, Service

FALLS = 5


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
                for _ in range(FALLS):
                    one_fall(box, card)
                print(f"{name}: daemon resident {memory_mb(box.process.pid):.1f} MB after {FALLS} alarms")
            finally:
                box.kill()


def one_fall(box, card):
    card.play(sounds.scene(2, falls=[0.6]))
    time.sleep(2.6)
    (alarm,) = wait_for(lambda: box.room()["state"]["alarms"])
    box.control.command("bedroom", "ack", id=alarm["id"])
    time.sleep(0.3)
