import selectors

from floorwatch.home import commands, events
from floorwatch.home.orders import Order
from floorwatch.home.rules import Rules
from floorwatch.outputs.hub import Hub, Output
from floorwatch.threads import Inbox


class Broken(Output):
    def handle(self, event):
        raise RuntimeError


class Recorder(Output):
    def __init__(self):
        self.events = []
        self.handle = self.events.append


def test_an_output_or_a_part_that_raises_costs_only_itself_and_failed_work_is_refused():
    hub, recorder = Hub(Rules("flat", ("bed",), speaker=True), Inbox(selectors.DefaultSelector())), Recorder()
    hub.home.speech.update = lambda: 1 / 0
    hub.outputs += [Broken(), recorder]
    hub.delegate(commands.Sensitivity, lambda command, work: 1 / 0)
    hub.obey(Order("bed", commands.Help(), "test"))
    hub.obey(Order("bed", commands.Sensitivity(step=1), "test"))
    changes = [event.event for event in recorder.events if isinstance(event, events.AlarmChange | events.Refused)]
    assert changes == ["raised", "refused"]
    assert [notice.code for notice in hub.notices.current()] == ["output_failed"] * 2
