import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from floorwatch.alarms.book import Book
from floorwatch.alarms.messages import utc
from floorwatch.errors import FloorwatchError

ROOMS = st.sampled_from(["hall", "bath"])


class Life(RuleBasedStateMachine):
    """Whatever happens, a real alarm is open from its fall until its own acknowledgement, and then never again."""

    def __init__(self):
        super().__init__()
        self.book, self.now, self.all, self.acknowledged, self.sent = Book("flat", 60), 0.0, [], set(), set()

    @rule(room=ROOMS, test=st.booleans())
    def fall(self, room, test):
        self.all.append(self.book.open(room, utc(self.now), 0.9, test=test, impact_at=self.now))

    @rule(seconds=st.sampled_from([0.1, 59, 4000]))
    def wait(self, seconds):
        self.now += seconds
        for alarm in self.book.lapsed_tests(self.now):
            self.book.close(alarm.id, alarm.room)
            assert alarm.test
            self.acknowledged.add(alarm.id)

    @rule(index=st.integers(0, 50), room=ROOMS)
    def acknowledge(self, index, room):
        alarm = self.all[index % len(self.all)] if self.all else None
        if alarm and alarm.room == room and alarm.id not in self.acknowledged:
            self.acknowledged.add(self.book.close(alarm.id, room).id)
        else:
            with pytest.raises(FloorwatchError):
                self.book.close(alarm.id if alarm else "", room)

    @rule(reconnected=st.booleans())
    def send(self, reconnected):
        messages = self.book.due(self.now, everything=reconnected)
        assert all(message.repeat == (message.id in self.sent) for message in messages)
        assert not {message.id for message in messages} & self.acknowledged
        self.sent |= {message.id for message in messages}
        assert self.open <= ({message.id for message in messages} if reconnected else self.sent)

    @rule()
    def meet_a_stale_copy(self):
        assert not self.book.restore(self.all, (), self.now)

    @property
    def open(self):
        return {alarm.id for alarm in self.all} - self.acknowledged

    @invariant()
    def latched(self):
        shown = [self.book.in_room(room) for room in ("hall", "bath")]
        assert {alarm.id for alarms in shown for alarm in alarms} == self.open
        assert all([alarm.test for alarm in alarms] == sorted(alarm.test for alarm in alarms) for alarms in shown)


TestLife = Life.TestCase


def test_an_incident_joins_rooms_but_not_later_falls_or_tests():
    book = Book("flat", 60)
    falls = [("hall", 0, False), ("bed", 0.1, True), ("bath", 0.3, False), ("bed", 9, False)]
    hall, test, bath, later = (book.open(room, utc(at), 0.9, test=t, impact_at=at).incident for room, at, t in falls)
    assert hall == bath
    assert len({hall, test, later}) == 3
