"""Logging in, and a box that goes away."""

import json
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from floorwatch.web.login import GUESSES
from tests.support.parts import FLOORWATCH, free_port

PASSWORD = "open sésame"


def log_in(phone, password):
    phone.page.get_by_label("Password").fill(password)
    phone.page.get_by_label("Password").press("Enter")


def test_a_phone_logs_in_once_and_again_after_a_change_of_password(new_flat, new_phone):
    flat = new_flat(password=PASSWORD)
    phone = new_phone(flat.url, name=None, has_touch=True).open()
    phone.sees("Log in", phone.bar)
    phone.page.get_by_label("Your name").fill("Zoë")
    log_in(phone, "wrong")
    phone.sees("That is not the password")
    phone.passes_inspection()
    log_in(phone, PASSWORD)
    phone.sees("You answer as Zoë")
    phone.page.reload()
    phone.sees("Protected", phone.bar)

    flat.password = "another one"
    flat.fall()
    phone.sees("Log in", phone.bar)
    stale = {cookie["name"]: cookie["value"] for cookie in phone.context.cookies()}
    with httpx.Client(cookies=stale, trust_env=False) as other_tabs:
        assert {other_tabs.get(f"{flat.url}/api/status").status_code for _ in range(2 * GUESSES)} == {401}
    log_in(phone, "another one")
    phone.sees("Fall in bedroom")
    phone.follow("Settings")
    phone.tap("Log out")
    phone.page.reload()
    phone.sees("Log in", phone.bar)


@pytest.fixture
def http(new_flat):
    with httpx.Client(base_url=new_flat(password=PASSWORD).url, trust_env=False) as http:
        yield http


def test_only_the_pages_own_files_need_no_login(http):
    assert {http.get(path).status_code for path in ("/", "/app.js", "/common/style.css")} == {200}
    assert "default-src 'self'" in http.get("/").headers["content-security-policy"]
    for path in ("/api/status", "/api/events", "/api/lessons/a.js", "/metrics", "/healthz"):
        assert http.get(path).headers["www-authenticate"].startswith("Basic")
    http.auth = ("anyone", PASSWORD)
    assert http.get("/metrics").status_code == 200
    for header in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Sec-Fetch-Site": "cross-site"}):
        assert http.get("/api/status", headers=header).status_code == 403
    assert http.post("/api/command?room=bedroom", content='{"command": "test"}').status_code == 415
    assert http.post("/api/command?room=bedroom", json={"command": "test", "by": "x" * 9999}).status_code == 400
    assert http.post("/api/login", content="[").status_code == 400
    assert http.post("/api/login", json={"name": "x" * 9999, "password": ""}).status_code == 413


def test_wrong_passwords_are_limited_and_lock_out_nobody_who_is_logged_in(http):
    assert http.post("/api/login", json={"name": "Anna", "password": PASSWORD}).status_code == 200
    assert http.get("/api/status").status_code == 200
    tries = [http.post("/api/login", json={"name": "Anna", "password": f"no {n}"}) for n in range(GUESSES + 1)]
    assert [each.status_code for each in tries] == [401] * GUESSES + [429]
    assert http.get("/api/status").status_code == 200
    http.cookies.clear()
    assert http.get("/api/status", auth=("", PASSWORD)).status_code == 429


def test_the_demo_shows_a_fall_and_once_it_is_dead_nothing_says_listening(new_phone):
    port = free_port()
    command = [*FLOORWATCH, "demo", "--serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as demo:
        try:
            assert any("the page is at" in line for line in demo.stderr)
            phone = new_phone(f"http://127.0.0.1:{port}").open("rooms")
            phone.sees("Listening", phone.card("hall"))
            expect(phone.bar).to_contain_text("1 fall open", timeout=30_000)
        finally:
            demo.terminate()
    phone.sees("Box not answering", phone.bar)
    phone.sees("1 fall open at the last contact", phone.bar)
    phone.sees("Not known", phone.card("hall"))
    expect(phone.page.locator(".good")).to_have_count(0)
    phone.follow("Now")
    phone.sees("It is not known what has happened since")
    phone.passes_inspection()
    phone.tap("On my way")
    phone.sees("There was no answer")


def test_a_page_that_cannot_read_the_box_shows_no_green_and_an_upgrade_reloads_it(flat, phone, monkeypatch):
    phone.open("rooms").sees("Protected", phone.bar)
    unreadable = json.dumps(flat.status().model_dump(mode="json", by_alias=True) | {"rooms": None, "revision": "x"})
    phone.page.route("**/api/status*", lambda route: route.fulfill(body=unreadable), times=1)
    flat.send("away", on=False)
    phone.sees("Reload this page", phone.bar)
    expect(phone.page.locator(".good")).to_have_count(0)
    monkeypatch.setattr("floorwatch.web.status.__version__", "99.0")
    flat.send("away", on=False)
    phone.sees("Listening")
    phone.errors.clear()
