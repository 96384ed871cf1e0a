"""Whatever a box sends, a fall still rings and the desk stays small."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwatch.desk import board as board_module
from floorwatch.desk import views as desk_views
from floorwatch.desk.payloads import MAX_BYTES, MAX_ROOMS
from tests.support.flat import DEAF
from tests.support.watched import Watched


@pytest.fixture
def desk():
    desk = Watched()
    desk.publish()
    return desk


@pytest.mark.parametrize(
    "odd",
    [
        {"test": "maybe"},
        {"time": "yesterday", "cause": "a later release's", "after": 7, "score": None, "notes": 1},
        {"taken_by": "Nobody", "taken_time": "2090-01-01T00:00:00Z"},
        {"time": "0001-01-01T00:00:00+23:00", "node": "flat13", "room": "attic"},
    ],
)
def test_a_fall_with_odd_details_still_rings_for_its_own_flat(desk, odd):
    desk.box.fall()
    state = desk.payloads()["bed/state"]
    desk.send("bed/state", state | {"alarms": [state["alarms"][0] | odd], "schema": 2})
    (alarm,) = desk.view.call.alarms
    assert (alarm["node"], alarm["room"], alarm["test"], desk.view.call.answered_until) == (
        "flat12",
        "bed",
        False,
        None,
    )


@pytest.mark.parametrize(
    "junk", [b"\xff", b"[]", b'{"alarms": [{}]}', b"[" * 5000, b" " * MAX_BYTES + b'{"alarms": []}'], ids=len
)
def test_a_state_that_cannot_be_read_closes_nothing_and_is_a_trouble(desk, junk):
    desk.box.fall()
    desk.publish()
    desk.send("bed/state", junk)
    assert (desk.view.call.real, desk.troubles) == (1, [("unreadable", None)])
    assert not desk.publish().troubles


def test_made_up_rooms_and_long_words_take_little_room_and_hide_no_real_one():
    desk = Watched()
    health = desk.payloads()["bed/health"] | {
        "ok": False,
        "problems": [{"code": "x", "message": "\u202e\n" + "A" * 9999}],
    }
    desk.send("availability", "online")
    for number in range(500):
        desk.send(f"room {number}/health", health)
    assert len(desk.flat.rooms) == MAX_ROOMS and desk.view.troubles[0].words == "A" * 198 + "…"
    assert len(desk.board.encoded()) < 2000
    desk.box.fall()
    assert (desk.publish().call.real, desk.troubles) == (1, [("unreadable", None)])
    desk.box.wait(200)
    assert not desk.publish().troubles


def test_flats_past_the_limit_are_turned_away_and_that_is_known(desk, monkeypatch):
    monkeypatch.setattr(board_module, "MAX_FLATS", 1)
    assert (desk.board.admit("x" * 65, desk.now), desk.board.full) == (None, False)
    assert (desk.board.admit("flat13", desk.now), desk.board.full) == (None, True)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from(["9999-12-31T23:59:59-23:00", "0001-01-01T00:00Z"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "time", "code"]), inner),
    max_leaves=3,
)


def places(value):
    """Every container in a payload, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 10**6), VALUES), min_size=1, max_size=12))
def test_no_spoiled_payload_breaks_a_view(changes):
    desk = Watched()
    desk.box.send("ack", id=desk.box.fall(), note="fine")
    desk.box.send("take", id=desk.box.fall(), by="Anna", note="coming")
    desk.box.sensor("hall", DEAF), desk.box.send("pause")
    payloads = desk.payloads()
    found = list(places(payloads))
    for index, value in changes:
        container, key = found[index % len(found)]
        container[key] = value
    desk.publish({topic: json.dumps(payload) for topic, payload in payloads.items()} | {"availability": "online"})
    assert desk_views.view(desk.flat, desk.now) == desk.view  # and not the board's last resort
    assert json.loads(desk.board.encoded())[0]["node"] == "flat12"
    assert "rooms" in desk_views.details(desk.flat)
