"""What the speaker says to the resident, and when. Prompts are few and short, because they hide falls."""

from typing import TYPE_CHECKING

from floorwatch.home.events import Called, Closed, Raised, Say, Taken

if TYPE_CHECKING:
    from floorwatch.home.home import Home

AGAIN_AFTER_S = 60.0  # further alarms within this time are not announced, unless they can be cancelled
NOBODY_AFTER_S = 30.0


class Speech:
    def __init__(self, home: "Home") -> None:
        self._home, self._journal = home, home.journal
        self.works = True  # until the speaker reports that it does not
        self._announced: dict[str, float] = {}  # by incident, while nobody has been reached about it
        self._said_nobody = False
        self._last: tuple[str, float] = "", -AGAIN_AFTER_S  # the incident that was last announced, and when

    def update(self) -> None:
        """After each input. Rooms that heard one fall make one prompt."""
        prompts = [self._prompt(event) for event in self._journal.events] + [self._progress()]
        for say in dict.fromkeys(filter(None, prompts)):
            self._journal.add(say)

    def _prompt(self, event: object) -> Say | None:
        match event:
            case Raised(test=True):
                return Say("test") if event.loud else None
            case Raised(alarm=alarm) if alarm.id in self._home.alarms.open:
                now, (last_incident, last_at) = self._journal.now.at, self._last
                recent = now - last_at < AGAIN_AFTER_S and len(self._home.alarms.open) > 1
                if alarm.incident == last_incident or (recent and alarm.cause == "fall" and not alarm.cancel_until):
                    return None
                self._last, self._announced[alarm.incident], self._said_nobody = (alarm.incident, now), now, False
                return Say("calling" if alarm.cause == "help" else "heard_wait" if alarm.cancel_until else "heard")
            case Called(test=False) if self._announced:
                self._announced.clear()
                return Say("called")
            case Taken(test=False):
                self._announced.clear()
                return Say("coming", event.by or "")
            case Closed(outcome="cancelled") if event.alarm.incident in self._announced:
                return Say("cancelled")
        return None

    def _progress(self) -> Say | None:
        """With no contacts, an alarm on the broker is the call. It never says that help was called if it was not."""
        home, now = self._home, self._journal.now.at
        for incident in list(self._announced):
            if not (entries := home.alarms.of_incident(incident)):
                del self._announced[incident]
            elif all(entry.waits_until is None for entry in entries):
                if home.broker_reachable and not any(rule.after_s == 0 for rule in home.rules.contacts):
                    self._announced.clear()
                    return Say("called")
                unreached = now - entries[0].calling_since > NOBODY_AFTER_S and not home.broker_reachable
                if unreached and not self._said_nobody:
                    self._said_nobody = True
                    return Say("nobody")
        return None
