"""The page in Chromium, against the running daemon, and the guard in front of it."""

import os
import re
import socket
import subprocess
import sys
import time
from shutil import which

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import sounds
from tests.support.parts import FLOORWATCH, free_port, wait_for

ROOM = "<img src=x onerror=alert(1)> bed"
expect.set_options(timeout=10_000)


@pytest.fixture
def page():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=which("chromium"), args=quiet)
        page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or errors.append(request.url))
        yield page
        assert not errors
        browser.close()


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.press("Enter")  # everything works by keyboard


def sees(page, words):
    expect(page.get_by_text(words).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def client(box, **options):
    return httpx.Client(base_url=f"http://127.0.0.1:{box.port}", trust_env=False, **options)


def test_commissioning(box, card, ear, page):
    def listen(sound):
        press(page, "Start")
        sees(page, "Listening until")
        card.play(sound)
        time.sleep(len(sound) / 8000 + 0.5)
        press(page, "Done")

    page.goto(f"http://127.0.0.1:{box.listen().port}/#setup")
    sees(page, "The gain is good")
    press(page, "Next")
    listen(sounds.scene(3, thuds=[0.5, 1.2, 1.9]))
    sees(page, "Learned 3 ordinary sounds")
    press(page, "Next")
    listen(sounds.scene(2, falls=[0.7]))
    sees(page, "Enrolled a fall in bedroom")
    press(page, "Next")
    sees(page, "1 fall.")
    press(page, "Next")
    page.get_by_label("Where?").fill("the rug")
    listen(sounds.hiss(1.5, 0.0001))
    sees(page, "the rug: missed")
    assert not box.room()["ready"]
    listen(sounds.scene(2, falls=[0.7]))
    sees(page, "the rug: found")
    press(page, "Next")
    before = len(ear.on("/alarm"))
    press(page, "Send a test alarm")
    ear.send(command="ack", id=wait_for(lambda: ear.on("/alarm")[before:])[0].body["id"], by="Anna")
    sees(page, "Acknowledged by Anna")
    press(page, "Next")
    sees(page, "This room is ready")
    sees(page, "Covered: the rug")
    assert all(message.body["test"] for message in ear.on("/alarm"))


def test_an_alarm_its_acknowledgement_and_a_label(box, card, ear, page):
    page.goto(f"http://127.0.0.1:{box.configure(sensors=[(ROOM, 'floor', 1)]).listen().port}/")
    sees(page, re.compile("^Listening$"))
    card.play(sounds.scene(2, falls=[0.7]))
    sees(page, f"Fall in {ROOM}")
    press(page, "Acknowledge")
    wait_for(lambda: ear.on("/alarm") and ear.last("state")["status"] == "clear")

    press(page, "History", "link")
    sees(page, "Cleared by page")
    expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()
    held = []
    page.route(re.compile("/sound"), lambda route: held.append(route))
    press(page, "Play")
    page.get_by_text("Why, and who did what").focus()
    wait_for(lambda: page.evaluate("true") and held)[0].continue_()
    expect(page.get_by_text("sound played")).to_be_attached()  # the card has been redrawn under the focus
    page.keyboard.press("Enter")
    sees(page, "sound played")
    sees(page, re.compile(r"^fall, 0\.\d\d"))
    page.get_by_label("A note").fill("<b>the door</b>")
    press(page, "False alarm")
    sees(page, "Note: <b>the door</b>")
    sees(page, "it sounds just like a fall")
    assert box.events()[0]["label"] == "false"
    assert not page.locator("img, b").count()
    press(page, "Real fall")
    wait_for(lambda: box.room()["enrolled"])
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete sound")
    expect(page.get_by_role("button", name="Play")).to_have_count(0)
    assert "Enrolled" in box.run("label", box.events()[0]["id"], "real").stdout  # the lesson outlives its clip
    press(page, "Undo")
    wait_for(lambda: not box.room()["enrolled"])

    press(page, "Settings", "link")
    sees(page, "1 alarm, 0 labelled false")
    before = box.room()["threshold"]
    page.get_by_role("radio", name="Highest").press("Space")
    wait_for(lambda: box.room()["threshold"] < before)
    box.kill()
    sees(page, "No contact with the box")


def test_the_demo_serves_its_scene(page):
    port = free_port()
    with subprocess.Popen(
        [*FLOORWATCH, "demo", "--serve", "--port", str(port)], stderr=subprocess.PIPE, text=True
    ) as demo:
        try:
            assert any("the page is at" in line for line in demo.stderr)
            page.goto(f"http://127.0.0.1:{port}/")
            expect(page.get_by_text("Fall in bedroom")).to_be_visible(timeout=20_000)
        finally:
            demo.terminate()


def test_other_sites_names_and_passwords_are_refused(box):
    box.configure(web='password = "open sesame"').start()
    wait_for(lambda: "the page is at" in box.log)
    with client(box, auth=("", "open sesame")) as http:
        assert "default-src 'self'" in http.get("/").headers["content-security-policy"]
        for header in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Sec-Fetch-Site": "cross-site"}):
            assert http.get("/api/status", headers=header).status_code == 403
        assert http.post("/api/command?room=bedroom", content='{"command": "test"}').status_code == 415
        assert http.post("/api/command?room=bedroom", json={"command": "test", "by": "x" * 9999}).status_code == 400
        assert http.get("/api/status", auth=None).status_code == 401
        assert [http.get("/api/status", auth=("", f"no {n}")).status_code for n in range(11)] == [401] * 10 + [429]
    assert box.room()["state"]["status"] == "clear"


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
