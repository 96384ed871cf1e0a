"""What watches a box from outside: /healthz, /metrics, `status --check`, `doctor --json` and the report."""

import asyncio
import sys
from concurrent.futures import Future
from types import SimpleNamespace

import httpx

from floorwatch.web import monitoring
from tests.support.parts import wait_for
from tests.support.prometheus import check_metrics, rule_metrics, samples


def test_a_box_tells_whether_it_is_protected_and_keeps_the_evidence(box, card, ear, cli):
    box.environment |= card.environment
    box.configure(web='password = "long enough"').start(
        command=[sys.executable, "-X", "importtime", "-m", "floorwatch"]
    )
    place = ["--config", box.config]

    def get(path, password="long enough"):
        return httpx.get(f"http://127.0.0.1:{box.port}{path}", auth=("prometheus", password), trust_env=False)

    wait_for(lambda: box.status()["protected"], 40)
    assert (get("/healthz").status_code, cli("status", "--check", *place).exit_code) == (200, 0)
    assert [get(path, "a guess").status_code for path in ("/healthz", "/metrics")] == [401, 401]
    assert "prometheus_client" not in box.log  # it costs nothing until it is asked for

    box.control.command("bedroom", "help")
    assert samples(get("/metrics").text)['floorwatch_alarms_open{room="bedroom"}'] == 1
    assert "prometheus_client" in box.log
    ear.send(command="ack", id=box.room()["state"]["alarms"][0]["id"])
    ear.send(command="sensitivity", step=1)
    wait_for(lambda: ear.last("/state")["sensitivity"] == 1 and not ear.last("/state")["fall"])
    box.control.command("bedroom", "pause")
    text = get("/metrics").text
    check_metrics(text)
    assert rule_metrics("box") <= {name.partition("{")[0] for name in samples(text)}
    assert {
        'floorwatch_room_hearing{room="bedroom"}': 1,
        'floorwatch_room_sensitivity{room="bedroom"}': 1,
        'floorwatch_unprotected{reason="paused"}': 1,
        'floorwatch_alarms_raised_total{cause="help",room="bedroom"}': 1,
        'floorwatch_alarms_closed_total{outcome="resolved",room="bedroom"}': 1,
        'floorwatch_answer_seconds_bucket{le="60.0"}': 1,
        "floorwatch_protected": 0,
    }.items() <= samples(text).items()
    assert (get("/healthz").status_code, "is paused" in get("/healthz").text) == (503, True)
    assert [cli("status", *more, *place).exit_code for more in ([], ["--check"], ["--check", "--json"])] == [0, 1, 1]
    checks = {row["check"]: row["grade"] for row in cli("doctor", "--json", *place).rows}
    assert (checks["card for bedroom"], checks["outside"]) == ("ok", "warn")

    wait_for(lambda: cli("report", "--json", *place).rows[0]["unprotected_by_reason_s"]["paused"])
    box.kill()
    assert cli("status", "--check", *place).exit_code == 1
    box.start()
    wait_for(lambda: any("killed" in span["message"] for span in cli("report", "--json", *place).rows[0]["spans"]))
    (report,) = cli("report", "--json", *place).rows
    assert (report["node"], report["outcomes"]["resolved"], report["within_60_s"]["share"]) == ("flat12", 1, 1)


def test_a_listening_loop_that_is_stuck_is_not_healthy(monkeypatch):
    monkeypatch.setattr(monitoring, "PATIENCE_S", 0.01)
    stuck = SimpleNamespace(snapshot=Future, metrics=SimpleNamespace(snapshot=Future))
    assert [asyncio.run(route.endpoint(None)).status_code for route in monitoring.routes(stuck)] == [503, 503]
