"""The page against the daemon as a process, with a virtual card and a broker. tests/page has the rest."""

import os
import socket
import subprocess
import sys

from playwright.sync_api import sync_playwright

from tests.page.browser import Phone, launch
from tests.support import sounds
from tests.support.parts import wait_for

ROOM = "<img src=x onerror=alert(1)> bed"


def test_a_fall_is_shown_and_closed_and_the_page_follows_the_box_through_a_crash(box, card, ear):
    box.configure(sensors=[(ROOM, "floor", 1)], web='password = "open sesame"').listen()
    with sync_playwright() as playwright:
        phone = Phone(launch(playwright), f"http://127.0.0.1:{box.port}").open()
        phone.page.get_by_label("Password").fill("open sesame")
        phone.tap("Log in")
        phone.sees("Protected", phone.bar)
        card.play(sounds.scene(2, falls=[0.7]))
        phone.sees(f"Fall in {ROOM}")
        phone.follow("History")
        phone.sees("Still open")
        box.kill()
        phone.sees("Box not answering", phone.bar)
        box.start()
        phone.sees("1 fall open", phone.bar.get_by_role("alert"))  # with no new login
        phone.follow("Now")
        phone.tap("Resolved")
        wait_for(lambda: ear.last("state")["status"] == "clear")
        assert wait_for(lambda: box.events()[0]["cleared_by"]) == "Maria"
        assert not phone.page.locator("img").count()
        assert not phone.errors


def test_with_clips_off_no_sound_is_kept(box, card):
    box.configure(more="[clips]\nkeep_days = 0").listen()
    card.play(sounds.scene(2, falls=[0.7]))
    (event,) = wait_for(lambda: [event for event in box.events() if event["nearest"]])
    assert not event["clip"]
    assert "no sound to learn from" in box.run("label", event["id"], "false").stdout
    assert box.room()["state"]["status"] == "clear"


FLOOD = """
import socket, sys
for _ in range(5000):
    try:
        with socket.create_connection(("127.0.0.1", int(sys.argv[1])), 1) as link:
            link.sendall(b"GET /api/status HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n" * 20)
            link.recv(99999)
    except OSError:
        pass
"""


def test_slow_and_greedy_clients_do_not_delay_an_alarm(box, card, ear):
    box.listen()
    idle = [socket.create_connection(("127.0.0.1", box.port)) for _ in range(200)]
    with subprocess.Popen([sys.executable, "-c", FLOOD, str(box.port)]) as flood:
        impact_at = card.play(sounds.scene(3, falls=[1.5])) + 1.5
        delay = wait_for(lambda: ear.on("/alarm"))[0].at - impact_at
        flood.kill()
    assert delay <= 1.5
    assert len(os.listdir(f"/proc/{box.process.pid}/fd")) < 100  # noqa: PTH208
    for link in idle:
        link.close()
