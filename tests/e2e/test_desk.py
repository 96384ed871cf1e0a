"""The desk as a process, with boxes on real Mosquitto under the shipped ACL."""

import json
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from floorwatch.desk.carers import Carers
from tests.support.fleet import DeskProcess, Estate, client_of, flood_from
from tests.support.parts import wait_for
from tests.support.prometheus import check_metrics, rule_metrics, samples

NODES = ["flat1", "flat2"]


@pytest.fixture
def estate(tmp_path):
    with Estate(tmp_path, NODES) as estate:
        yield estate


def flats(carer):
    time.sleep(0.03)  # a page may ask only so often
    return {flat["node"]: flat for flat in carer.get("/api/desk").json()["flats"]}


def answer(carer, alarm, command, **more):
    return carer.post(
        "/api/answer", json={key: alarm[key] for key in ("node", "room", "id")} | {"command": command} | more
    )


def messages_a_second(desk):
    before = samples(desk.scrape().text)["floorwatch_desk_messages_total"]
    time.sleep(0.5)
    return 2 * (samples(desk.scrape().text)["floorwatch_desk_messages_total"] - before)


def test_two_desks_agree_and_a_restarted_one_loses_nothing(estate):
    one, two = estate.desk("one"), estate.desk("two")
    anna, ben = one.log_in("anna"), two.log_in("Ben")
    estate.fleet.fall("flat1")
    alarm = wait_for(lambda: flats(anna)["flat1"].get("call") and flats(ben)["flat1"].get("call"))["alarms"][0]
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda carer: answer(carer, alarm, "take", by="Mallory"), (anna, ben)))
    assert sorted(reply.status_code for reply in replies) == [200, 409]
    first = "Anna" if replies[0].is_success else "Ben"
    assert f"{first} is already on the way" in [reply.text for reply in replies]
    assert answer(ben, alarm, "note", note="rang her son").is_success
    notes = wait_for(lambda: flats(anna)["flat1"]["call"]["notes"])
    assert [(note["by"], note["text"]) for note in notes] == [("Ben", "rang her son")]

    one.kill()
    one.start()
    wait_for(lambda: one.scrape("/healthz").is_success and flats(anna) == flats(ben))  # and she is still logged in

    estate.fleet.stop("flat1")
    assert "has not confirmed" in answer(anna, alarm, "ack").text
    assert wait_for(lambda: flats(ben)["flat1"]["call"]["unconfirmed"])["by"] == "Anna"
    text = one.scrape().text
    check_metrics(text)
    assert rule_metrics("desk") <= {name.partition("{")[0] for name in samples(text)}
    assert samples(text)['floorwatch_flat_trouble{kind="offline",node="flat1"}'] == 1
    estate.fleet.start("flat1")  # with nothing on its disk: the broker has both the alarm and the answer
    closed = wait_for(lambda: flats(ben)["flat1"].get("closed"))
    assert [(each["by"], each["notes"][0]["text"]) for each in closed] == [("Anna", "rang her son")]


def test_only_a_carer_sees_or_answers_and_none_can_pause(estate):
    desk = estate.desk()
    anna, alarm = desk.log_in("Anna"), {"node": "flat1", "room": "bedroom", "id": "x"}
    with httpx.Client(base_url=desk.url, trust_env=False) as stranger:
        assert {stranger.get(path).status_code for path in ("/api/desk", "/metrics", "/healthz")} == {401}
        assert stranger.post("/api/login", json={"name": "Anna", "password": "for scraping"}).status_code == 401
    assert desk.scrape("/api/desk").status_code == 401
    assert answer(anna, alarm, "pause").status_code == 400
    assert answer(anna, alarm | {"room": "#"}, "ack").status_code == 409
    assert answer(anna, alarm, "note", note="x" * 5000).status_code == 413
    assert anna.get("/api/desk", headers={"Origin": "http://elsewhere.example"}).status_code == 403
    Carers(desk.config.with_name("carers.json")).remove("Anna")
    assert anna.get("/api/desk").status_code == 401


def test_one_bad_box_disturbs_no_other_and_its_own_fall_still_shows(estate):
    desk = estate.desk()
    anna = desk.log_in("Anna")
    odd = Properties(PacketTypes.PUBLISH)
    odd.UserProperty = ("name", "\ufeff")  # paho fails to decode this under MQTT 5
    with client_of(estate.broker, "flat2") as bad:
        bad.publish("floorwatch/flat2/attic/alarm", "{", 1, True, odd).wait_for_publish(10)
        bad.publish("floorwatch/flat2/cellar/state", "x" * 900_000, 1, True).wait_for_publish(10)
    wait_for(lambda: flats(anna)["flat2"].get("troubles"))
    with flood_from(estate.broker, "flat2"):
        wait_for(lambda: "flooding" in json.dumps(flats(anna)["flat2"]))
        for node in NODES:
            estate.fleet.fall(node)
        wait_for(lambda: all("call" in flat for flat in flats(anna).values()))
        wait_for(lambda: messages_a_second(desk) < 200, what="the flood to be cut off at the broker")
    assert "troubles" not in flats(anna)["flat1"] and desk.scrape("/healthz").is_success


def test_an_account_that_may_not_read_is_no_quiet_night_and_the_page_takes_tls(estate, tmp_path):
    make = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=desk"
    subprocess.run(
        [*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True
    )
    desk = DeskProcess(tmp_path, estate.broker, 'cert_file = "cert.pem"\nkey_file = "key.pem"', account="nobody")
    desk.url, desk.trust = desk.url.replace("http", "https"), ssl.create_default_context(cafile=tmp_path / "cert.pem")
    estate.desks.append(desk)
    desk.start()
    wait_for(lambda: "ACL" in desk.scrape("/healthz").text)
    assert (desk.scrape("/healthz").status_code, samples(desk.scrape().text)["floorwatch_desk_watching"]) == (503, 0)
    desk.process.terminate()
    desk.process.wait(10)


@pytest.mark.soak
def test_a_frozen_broker_is_noticed_long_before_the_connection_ends(estate):
    desk = estate.desk()
    estate.broker.freeze()
    wait_for(lambda: time.sleep(0.1) or "stopped answering" in desk.scrape("/healthz").text, 10)
    estate.broker.thaw()
    wait_for(lambda: desk.protected() == len(NODES))
