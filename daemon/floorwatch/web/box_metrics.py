"""What a box tells Prometheus. Every series exists from the start, so that `increase` sees the first alarm too."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import HistogramMetricFamily, Metric

from floorwatch.home.messages import Cause, ReasonCode
from floorwatch.outputs.metrics import ANSWER_BOUNDS_S, Counts
from floorwatch.web.exposition import counter, gauge
from floorwatch.web.status import Status


def families(status: Status, counts: Counts) -> Iterator[Metric]:
    yield from _flat(status)
    yield from _rooms(status)
    yield from _alarms(status, counts)


def _flat(status: Status) -> Iterator[Metric]:
    about = {(status.node, status.version, status.model): 1}
    yield gauge("info", "Which box this is, and what it runs.", about, "node", "version", "model")
    yield gauge("protected", "A fall now would wake someone.", status.protected)
    yield gauge("ready", "Protected, and commissioned with today's model and settings.", status.ready)
    reasons = {code: any(reason.code == code for reason in status.reasons) for code in get_args(ReasonCode)}
    yield gauge("unprotected", "The flat is unprotected for this reason.", reasons, "reason")
    if status.broker is not None:
        yield gauge("broker_reachable", "Alarms get through to the broker.", status.broker)
    contacts = {(contact.name, contact.channel): contact.reachable for contact in status.contacts}
    yield gauge("contact_reachable", "The contact's service takes messages.", contacts, "contact", "channel")
    yield gauge("inactive", "Nobody has moved for inactivity_hours.", status.activity.inactive)
    yield gauge("away", "The resident is marked as away.", status.activity.away)


def _rooms(status: Status) -> Iterator[Metric]:
    rooms = {room.state.room: room for room in status.rooms}
    yield gauge("room_hearing", "The room's sensor works.", {n: r.hearing for n, r in rooms.items()}, "room")
    protected = {name: room.protected for name, room in rooms.items()}
    yield gauge("room_protected", "A fall in this room would wake someone.", protected, "room")
    paused = {name: room.state.window is not None for name, room in rooms.items()}
    yield gauge("room_paused", "The room's falls go out as tests.", paused, "room")
    yield gauge("room_sensitivity", "From -2 to 2.", {n: r.sensitivity for n, r in rooms.items()}, "room")
    noise = {name: room.health.noise_db for name, room in rooms.items() if room.health.noise_db is not None}
    yield gauge("room_noise_dbfs", "The noise floor, in dB of full scale.", noise, "room")
    moved = {name: time.timestamp() for name, room in rooms.items() if (time := room.health.last_movement)}
    yield gauge("room_last_movement_timestamp_seconds", "When movement was last heard.", moved, "room")
    findings = {(name, each.code): 1 for name, r in rooms.items() for each in r.health.problems + r.health.notices}
    yield gauge("room_finding", "A problem or notice in the room's health.", findings, "room", "code")


def _alarms(status: Status, counts: Counts) -> Iterator[Metric]:
    states = {room.state.room: room.state for room in status.rooms}
    real = {name: state.open_count - sum(alarm.test for alarm in state.alarms) for name, state in states.items()}
    yield gauge("alarms_open", "Open alarms that are not tests.", real, "room")
    yield gauge("unanswered_seconds", "The age of the oldest alarm that nobody is on the way to.", counts.unanswered_s)
    yield counter("impacts", "Sounds that were scored.", {room: counts.impacts[room] for room in states}, "room")
    raised = {(room, cause): counts.raised[room, cause] for room in states for cause in get_args(Cause)}
    yield counter("alarms_raised", "Alarms; every test has the cause test.", raised, "room", "cause")
    outcomes = ("resolved", "false_alarm", "cancelled")
    closed = {(room, outcome): counts.closed[room, outcome] for room in states for outcome in outcomes}
    yield counter("alarms_closed", "Closings of alarms that are not tests.", closed, "room", "outcome")
    yield counter("commands_refused", "Commands that were not obeyed.", counts.refused)
    buckets = [(f"{bound:.1f}", counts.answers_within[bound]) for bound in ANSWER_BOUNDS_S]
    meaning = "From an alarm until a person first took or closed it."
    yield HistogramMetricFamily(
        "floorwatch_answer_seconds", meaning, [*buckets, ("+Inf", counts.answers)], counts.answers_s
    )
