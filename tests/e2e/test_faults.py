"""Faults of card, disk and clock: each is named, and alarms still go out."""

import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from tests.support import sounds
from tests.support.parts import free_port, wait_for


def healthy(ear):
    return ear.last("bedroom/health").get("ok")


def a_fall_goes_out(card, ear):
    before = len(ear.on("/alarm"))
    impact_at = card.play(sounds.scene(2, falls=[0.6])) + 0.6
    heard = wait_for(lambda: ear.on("/alarm")[before:])[0]
    assert not heard.body["test"]
    assert heard.at - impact_at <= 1.5
    return heard.body["id"]


@pytest.mark.parametrize("rounds", [1, pytest.param(20, marks=pytest.mark.soak)])
def test_an_absent_unplugged_or_frozen_card_is_reported_and_found_again(box, new_card, ear, rounds):
    def seconds_until(ok):
        began = time.monotonic()
        wait_for(lambda: healthy(ear) is ok, 10)
        return time.monotonic() - began

    card = new_card()
    box.start()
    wait_for(lambda: "no_card" in ear.codes())
    assert 'no free input matches "floor"; there are:' in box.log
    assert box.run("doctor").returncode == 1
    card.start()
    seconds_until(True)
    for name, fault, repair in (("unplugs", card.kill, card.start), ("freezes", card.freeze, card.thaw)):
        times = []
        for _ in range(rounds):
            fault()
            reported = seconds_until(False)
            repair()
            times.append((reported, seconds_until(True)))
        print(f"{rounds} {name}: slowest report and recovery, in s: {np.max(times, axis=0).round(1)}")
    a_fall_goes_out(card, ear)


def test_a_dead_sensor_and_constant_clipping_are_reported(box, card, ear):
    box.listen()
    assert ear.codes() == {"never_enrolled"}
    card.silence()
    wait_for(lambda: "dead_sensor" in ear.codes() and not healthy(ear), 10)
    card.play(np.sign(np.sin(np.arange(10 * 8000, dtype=np.float32) / 25)))
    wait_for(lambda: "clipping" in ear.codes() and "dead_sensor" not in ear.codes(), 10)


def test_damaged_files_are_named_and_the_broker_keeps_the_alarm(box, card, ear):
    box.listen()
    first = a_fall_goes_out(card, ear)
    box.stop()
    for name in ("events.db", "enrolments.db"):
        (box.state / name).write_bytes(b"not a database" * 500)
    box.listen()
    wait_for(lambda: {"history_damaged", "enrolment_damaged"} <= ear.codes())
    assert not healthy(ear) and [reason["code"] for reason in box.status()["reasons"]] == ["uncalibrated"]
    second = a_fall_goes_out(card, ear)
    assert [message.body["status"] for message in ear.on("state")].count("clear") == 1  # before the first fall
    assert {event["id"] for event in box.events() if event["open"]} == {first, second}
    assert (box.state / "enrolments.db").read_bytes().startswith(b"not a database")
    assert len(list(box.state.glob("events.db.damaged-*"))) == 1


@pytest.mark.parametrize(
    "damage", ["UPDATE memory SET value = CAST(x'ff7b' AS TEXT)", "UPDATE events SET time = 'noon'"]
)
def test_damage_inside_a_value_loses_no_alarm(box, ear, damage):
    first = box.start().test_alarm()
    wait_for(lambda: ear.on("/alarm"))
    box.stop()
    with sqlite3.connect(box.state / "events.db") as db:
        db.execute(damage)
    second = box.start().test_alarm()
    wait_for(lambda: {event["id"] for event in box.events()} == {first, second})


def test_a_stuck_disk_delays_neither_alarm_nor_ack(box, card, ear):
    box.listen()
    with sqlite3.connect(box.state / "events.db", timeout=10) as hog:
        hog.execute("BEGIN EXCLUSIVE")
        ear.send(command="ack", id=a_fall_goes_out(card, ear))
        wait_for(lambda: ear.last("state")["status"] == "clear" and len(ear.on("state")) > 2, 4)
    assert wait_for(box.events)[0]["cleared_by"] == "MQTT"


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_full_or_read_only_disk_is_named_and_caught_up_with(box, card, ear, fault, request):
    def mount(*options):
        return subprocess.run(["mount", *options, box.state], capture_output=True).returncode

    box.state.mkdir()
    if mount("-t", "tmpfs", "-o", "size=1m", "tmpfs"):
        pytest.skip("needs the right to mount a small disk")
    request.addfinalizer(lambda: subprocess.run(["umount", "--lazy", box.state]))
    if fault == "full":
        (box.state / "filler").write_bytes(bytes(1 << 20))
    else:
        mount("-o", "remount,ro")
    box.start(wait=False)
    wait_for(lambda: healthy(ear) and "disk" in ear.codes())
    alarm_id = a_fall_goes_out(card, ear)
    mount("-o", "remount,rw,size=8m")
    wait_for(lambda: "disk" not in ear.codes())
    assert [event["id"] for event in box.events()] == [alarm_id]


def test_a_clock_that_jumps_by_weeks_is_named_and_stops_no_reminder(box, ear, tmp_path):
    shift = tmp_path / "shift"
    shift.write_text("0")
    program = f"import time; real = time.time; time.time = lambda: real() + float(open({str(shift)!r}).read() or 0)"
    box.configure(more="[alarms]\nremind_s = 1").start(
        command=[sys.executable, "-c", f"{program}; import floorwatch.__main__"]
    )
    box.test_alarm()
    for weeks in (-3, 5):
        shift.write_text(str(weeks * 7 * 86400))
        before = len(ear.on("/alarm"))
        wait_for(lambda before=before: "clock_jumped" in ear.codes() and len(ear.on("/alarm")) > before + 1)
    assert len({(message.body["id"], message.body["time"]) for message in ear.on("/alarm")}) == 1


def test_a_second_daemon_is_refused_and_disturbs_nothing(box, ear):
    second = box.start().run("run")
    assert second.returncode == 1
    assert second.stderr.startswith("Error: another floorwatch daemon is running")
    alarm_id = box.test_alarm()
    wait_for(lambda: ear.last("/alarm").get("id") == alarm_id)
    assert [message.body for message in ear.on("availability")] == ["online"]


def test_systemd_hears_of_readiness_and_life_with_no_card_broker_or_page(box, broker):
    broker.kill()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, socket.create_server(("127.0.0.1", box.port)):
        systemd.bind(f"\0floorwatch-test-{os.getpid()}")
        systemd.settimeout(10)
        box.environment["NOTIFY_SOCKET"] = f"@floorwatch-test-{os.getpid()}"
        box.start()
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        assert "page socket cannot be opened" in box.log


def test_the_outside_heartbeat_is_called_only_while_all_is_well(box, broker, card, request):
    calls = []

    class Counter(BaseHTTPRequestHandler):
        def do_GET(self):
            calls.append(self.path)
            self.send_response_only(200)
            self.end_headers()

    server = HTTPServer(("127.0.0.1", free_port()), Counter)
    request.addfinalizer(server.shutdown)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    box.environment["no_proxy"] = "127.0.0.1"
    box.configure(more=f'[heartbeat]\nurl = "http://127.0.0.1:{server.server_port}/ping"\nevery_s = 1').start()
    for fault, repair in ((broker.kill, broker.start), (card.kill, card.start)):
        wait_for(lambda: calls)
        fault()
        time.sleep(1.5)
        calls.clear()
        time.sleep(2)
        assert not calls
        repair()


def test_inactivity_adds_up_across_restarts_and_away_stops_it(box, card, ear):
    box.configure(more=f"[alarms]\ninactivity_hours = {3 / 3600}").start()
    wait_for(lambda: ear.last("activity").get("inactive"))
    box.stop()
    assert box.start().status()["activity"]["inactive"]
    box.run("away", "on")
    box.stop()
    assert box.start().status()["activity"] | {"schema": 1} == ear.last("activity") | {"away": True, "inactive": False}
