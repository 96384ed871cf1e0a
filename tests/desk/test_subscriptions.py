"""What the desk asks of the broker, with a wire that only takes notes."""

import pytest

from floorwatch.desk.subscriptions import AT_A_TIME, BURST, NEW_FLATS, Subscriptions

NODES = [f"flat{number}" for number in range(500)]
ALL = {f"floorwatch/{node}/#" for node in NODES}


class Wire:
    def __init__(self):
        self.at, self.unanswered, self.asked, self.following = 0.0, 0, [], set()
        self.subscriptions = Subscriptions(self, lambda node: [f"floorwatch/{node}/bed/state"])

    def watch(self, topics):
        assert 0 < len(topics) <= AT_A_TIME
        self.unanswered, self.asked = self.unanswered + 1, self.asked + topics
        self.following.update(topics)

    def unwatch(self, topics):
        self.following.difference_update(topics)

    def answer(self, most=1000):
        while self.unanswered and (most := most - 1) >= 0:
            self.unanswered -= 1
            self.subscriptions.on_answer(self.at)

    def wait(self, seconds):
        self.asked = []
        for _ in range(seconds):
            self.at += 1
            self.subscriptions.tick(self.at)
            self.answer()

    def flood(self):
        return sum(self.subscriptions.allows("flat7", 100, self.at) for _ in range(2 * BURST))


@pytest.fixture
def wire():
    wire = Wire()
    wire.subscriptions.on_connect(0)
    wire.answer(1)
    for node in NODES:  # their retained availability follows the broker's answer
        wire.subscriptions.add(node, 0)
    wire.answer(25)
    assert (wire.unanswered, wire.subscriptions.caught_up) == (1, False)
    wire.answer()
    assert wire.subscriptions.caught_up and wire.following >= ALL
    return wire


def test_every_flat_is_read_again_each_minute_and_after_a_reconnection(wire):
    wire.wait(120)
    assert set(wire.asked) >= ALL and len(wire.asked) < 800
    wire.subscriptions.on_loss()
    wire.following.clear()
    wire.subscriptions.keep_only(NODES[1:])
    wire.subscriptions.on_connect(wire.at)
    wire.answer()
    assert ALL - wire.following == {"floorwatch/flat0/#"}


def test_a_broker_that_has_stopped_answering_is_noticed_and_not_pestered(wire):
    for at in range(1, 60):
        wire.subscriptions.tick(at)
    assert (wire.subscriptions.waited_s(7), wire.unanswered) == (6, 1)


def test_a_flood_is_cut_off_for_longer_each_time_and_its_alarms_are_still_fetched(wire):
    for seconds in (30, 60):
        assert wire.flood() < BURST
        wire.wait(seconds - 1)
        assert ALL - wire.following == {"floorwatch/flat7/#"} and not wire.following & set(NEW_FLATS)
        assert wire.asked.count("floorwatch/flat7/bed/state") == seconds - 1
        assert len(ALL & set(wire.asked)) == 499  # what the flood pushed out is read again
        assert wire.subscriptions.allows("flat8", 100, wire.at)
        wire.wait(1)
        assert wire.following >= ALL | set(NEW_FLATS)


def test_a_storm_of_alarms_is_no_flood(wire):
    for second in range(600):
        assert all(wire.subscriptions.allows("flat7", size, second) for size in [500] * 10 + [45_000] * 2)
