"""The home under random falls, commands, restarts, outages and clock jumps, held to the design's rules."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from floorwatch.home import events, views
from floorwatch.home.contacts.calls import Call, Result
from floorwatch.home.rules import ContactRule
from tests.support.flat import DEAF, HEARING, Flat

ROOMS = st.sampled_from(["bed", "hall"])
INDEX = st.integers(0, 5)
CONTACTS = ContactRule("Anna", 0, "ntfy", "buttons", 60, 250), ContactRule("Ben", 120, "pushover", "receipt", 1500, 322)
ANSWERS = [("take", {}), ("ack", {}), ("ack_all", {}), ("reopen", {})]
ANSWERS += [("label", {"label": label}) for label in ("false", "real", "undo")]
OTHERS = [("pause", {"minutes": 2}), ("resume", {}), ("away", {"on": True}), ("away", {"on": False}), ("test", {})]
OTHERS += [("help", {}), ("cancel", {}), ("pause", {"on": False}), ("nonsense", {})]


class Life(RuleBasedStateMachine):
    """It keeps its own list of open alarms, from the public events alone, as a subscriber would."""

    def __init__(self):
        super().__init__()
        self.flat = Flat(contacts=CONTACTS, speaker=True, cancel_s=20)
        self.alarms, self.open, self.read, self.seq = [], {}, 0, 0
        self.suspects, self.deaf, self.broker_up, self.phones = [], set(), True, "up"
        self.may_close = False
        self.old_broker = self.flat.broker()

    @rule(room=ROOMS)
    def fall(self, room):
        before, paused = len(self.flat.all(events.Raised)), self.flat.state(room).window is not None
        self.flat.hear(room, fall=True, ago_s=0)
        (raised,) = self.flat.all(events.Raised)[before:]
        assert raised.test == paused
        self.may_close = True  # by the answer that a person gave to another room's alarm for this fall

    @rule(room=ROOMS)
    def suspect(self, room):
        self.flat.hear(room, suspect=True)
        self.suspects += [impact.id for impact in self.flat.home.suspects.waiting()]

    @rule(room=ROOMS, walk=st.booleans())
    def sound(self, room, walk):
        self.flat.walk(room) if walk else self.flat.hear(room)

    @precondition(lambda self: self.alarms)
    @rule(index=INDEX, command=st.sampled_from(ANSWERS), late=st.booleans())
    def answer(self, index, command, late):
        alarm, self.may_close = self.alarms[-1 - index % len(self.alarms)], True
        assert self.flat.send(command[0], alarm.room, id=alarm.id[:8], by="Kim", late=late, **command[1])
        if command[0] in ("ack", "ack_all") and alarm.id in self.open:
            assert alarm.id not in self.flat.open()

    @rule(room=ROOMS, command=st.sampled_from(OTHERS), late=st.booleans())
    def command(self, room, command, late):
        before, self.may_close = len(self.flat.events), command[0] == "cancel" and not late
        answer = self.flat.send(command[0], room, late=late, request="mine", **command[1])
        assert any(event.request == "mine" for event in self.flat.events[before:] if isinstance(event, events.Change))
        assert not (late and answer.obeyed)

    @precondition(lambda self: self.flat.calls)
    @rule(index=INDEX, which=INDEX)
    def press(self, index, which):
        _, call = self.flat.calls[-1 - index % len(self.flat.calls)]
        if buttons := list(call.buttons):
            self.may_close = (button := buttons[which % len(buttons)]) not in ("silence", "take")
            self.flat.press(call, button)

    @rule(seconds=st.sampled_from([1, 25, 130, 700, 4000]))
    def wait(self, seconds):
        self.may_close = bool(self.flat.home.suspects.waiting())
        self.flat.wait(seconds, step_s=max(1, seconds / 10))

    @rule(days=st.sampled_from([-21, 0.01, 35]))
    def clock_jump(self, days):
        self.flat.wall += days * 86400

    @rule(off_s=st.sampled_from([2, 5000]), broker=st.sampled_from(["empty", "stale"]))
    def restart(self, off_s, broker):
        flat, stored = self.flat, self.flat.disk()
        away = flat.home.inactivity.kept.away
        flat.at, flat.wall = 5.0, flat.wall + off_s
        flat.start(stored, self.old_broker if broker == "stale" else ())
        self.deaf, self.broker_up = set(), True
        assert flat.home.inactivity.kept.away == away
        self.old_broker = flat.broker()

    @rule(room=ROOMS)
    def sensor(self, room):
        self.deaf ^= {room}
        self.flat.sensor(room, DEAF if room in self.deaf else HEARING)

    @rule()
    def broker(self):
        self.broker_up = not self.broker_up
        self.flat.told(self.flat.home.broker_report(self.flat.now, reachable=self.broker_up))

    @rule(phones=st.sampled_from(["up", "down", "hung"]))
    def network(self, phones):
        self.flat.service = lambda _: {"up": Result(receipt="r"), "down": Result("down"), "hung": None}[phones]

    @invariant()
    def the_events_tell_the_whole_story(self):
        news, self.read = self.flat.events[self.read :], len(self.flat.events)
        for event in news:
            if isinstance(event, events.Change):
                assert event.seq == self.seq + 1
                self.seq = event.seq
            if isinstance(event, events.Raised | events.Reopened):
                self.alarms.append(event.alarm)
                self.open[event.id] = event.alarm
            elif isinstance(event, events.Closed):  # only a person closes a real alarm
                assert self.open.pop(event.id).test or (self.may_close and event.by in ("Kim", "MQTT", "Anna", "Ben"))
            elif isinstance(event, Call) and event.purpose == "alarm":
                assert event.change.id in self.open and not event.change.test
        self.may_close = False
        assert set(self.flat.open()) == set(self.open)

    @invariant()
    def protected_means_that_a_fall_would_wake_someone(self):
        paused = any(self.flat.state(room).window for room in self.flat.rules.rooms)
        reachable = self.broker_up or any(status.reachable for status in self.flat.home.contacts.statuses())
        assert views.info(self.flat.home).protected == (not self.deaf and not paused and reachable)

    def teardown(self):
        """Left alone with a network that works, no suspect is lost, and an open alarm rings a phone."""
        flat = self.flat
        self.network("up")
        flat.wait(60, step_s=5)
        assert set(self.suspects) <= {event.id for event in flat.all(events.Raised)}
        before = len(flat.calls)
        flat.wait(3600, step_s=60)
        rang = any((call.purpose, call.urgency) == ("alarm", "siren") for _, call in flat.calls[before:])
        assert rang == any(flat.state(room).fall for room in flat.rules.rooms)


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=120, stateful_step_count=40)
