"""What the desk tells Prometheus, of itself and of each flat."""

from collections.abc import Iterator

from prometheus_client.core import Metric

from floorwatch.desk.desk import Desk
from floorwatch.desk.views import Call
from floorwatch.web.exposition import counter, gauge


def families(desk: Desk, carers: int, now: float) -> Iterator[Metric]:
    yield gauge("desk_watching", "The broker answers, and a fall would show.", desk.blind is None)
    yield gauge("desk_carers", "Carers who have the page open.", carers)
    yield gauge("desk_flats", "Flats that the desk knows.", len(desk.board.views))
    yield gauge("desk_broker_delay_seconds", "How long the broker's last answer took.", desk.subscriptions.answer_s)
    yield counter("desk_messages", "Messages from the broker.", desk.messages)
    flats = {} if desk.blind else desk.board.views  # a blind desk vouches for no flat
    calls = {node: flat.call for node, flat in desk.board.views.items()}  # but an alarm that it knows of stays open
    yield gauge("flat_protected", "A fall now would be seen.", {n: flat.protected for n, flat in flats.items()}, "node")
    troubles = {(node, trouble.kind): 1 for node, flat in flats.items() for trouble in flat.troubles}
    yield gauge("flat_trouble", "Something is wrong with the flat.", troubles, "node", "kind")
    real = {node: call.real if call else 0 for node, call in calls.items()}
    yield gauge("flat_alarms_open", "Open alarms that are not tests.", real, "node")
    unanswered = {node: _unanswered_s(call, now) for node, call in calls.items()}
    yield gauge(
        "flat_unanswered_seconds", "The age of the flat's alarm, while nobody is on the way.", unanswered, "node"
    )


def _unanswered_s(call: Call | None, now: float) -> float:
    if not (call and call.real) or 1000 * now < (call.answered_until or 0):
        return 0
    return max(0, now - call.since / 1000)
