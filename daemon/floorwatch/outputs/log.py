"""Writes what happens to alarms in the daemon's log."""

import logging

from floorwatch.home.events import Closed, Event, Raised, Reopened, Taken
from floorwatch.outputs.hub import Output

log = logging.getLogger(__name__)


class Log(Output):
    def handle(self, event: Event) -> None:
        match event:
            case Raised(alarm=alarm):
                kind = "TEST ALARM" if alarm.test else "CALL FOR HELP" if alarm.cause == "help" else "FALL ALARM"
                log.warning("%s in %s at %s, score %.2f, id %s", kind, alarm.room, alarm.time, alarm.score, alarm.id)
            case Closed():
                log.info("alarm %s closed by %s: %s", event.id, event.by, event.outcome)
            case Taken() | Reopened():
                log.info("alarm %s %s by %s", event.id, event.event, event.by)
