"""Calls the contacts about open alarms until someone answers, and then tells them who did."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from floorwatch.home.alarms import TAKEN_S, Alarms, Entry
from floorwatch.home.contacts import wording
from floorwatch.home.contacts.callout import NEVER, Callout, Progress
from floorwatch.home.contacts.calls import Button, Call, Hush, Purpose, Request, Result, Urgency
from floorwatch.home.contacts.line import ALARM_RETRY_S, Line, back_off_s
from floorwatch.home.events import Called, Closed, Raised, Reopened, Taken, Unsaved, about
from floorwatch.home.journal import Journal

AT_ONCE = 5  # incidents that are called about. With more than that open, a new one is paced like a repeat
STORM_GAP_S = 60.0
SLOWER_AFTER = {20: 15, 10: 5}  # after so many calls, the gap between them is so many times longer
LONGEST_GAP_S = 900.0
OFFER_AFTER_S = 15.0  # so that a second sleepy tap cannot close the alarm
KEEP_S, KEEP_UNTOLD_S = 120.0, 6 * 3600.0  # of a callout whose alarms are closed
MAX_CALLOUTS, MAX_OWED = 30, 100  # past the first, only those are kept that still owe a hush or some news


@dataclass(frozen=True)
class _Incident:
    callout: Callout
    entries: list[Entry]  # open ones, oldest first


class Calling:
    def __init__(self, journal: Journal, alarms: Alarms, lines: dict[str, Line]) -> None:
        self._journal, self._alarms, self._lines = journal, alarms, lines
        self.callouts: dict[str, Callout] = {}  # by incident
        self.repeats_from = NEVER  # after a start, answers that were given meanwhile must be read first
        self._busy: set[tuple[str, str]] = set()  # an incident and a contact, while a request is under way
        self._current: set[str] = set()  # the incidents that are being called about
        self._first_call_at: dict[str, float] = {}  # by contact

    def observe(self, change: Raised | Reopened | Taken | Closed) -> None:
        if not (callout := self.callouts.get(change.alarm.incident)):
            return
        if isinstance(change, Reopened):  # everything begins again, with new codes
            callout.cause, callout.began_at, callout.answered_at = change, self._journal.now.at, NEVER
            callout.news = None
            for name, before in callout.progress.items():
                callout.progress[name] = Progress(ringing=before.ringing, offered_at=before.offered_at)
        elif isinstance(change, Taken | Closed):
            callout.news, callout.answered_at = change, self._journal.now.at

    def update(self, *, restoring: bool, broker_down: bool) -> None:
        """Sends all that is due, the most urgent first."""
        unanswered = list(self._unanswered(restoring))
        self._current = {incident.callout.incident for incident in unanswered}
        real = [incident for incident in unanswered if not incident.callout.cause.test]
        for line in self._lines.values():
            due = [incident for incident in real if self._is_due(incident.callout, line, broker_down)]
            for incident in due:
                self._call_if_due(incident, line, newest=incident is due[0], storm=len(real) >= AT_ONCE)
            for incident in unanswered:
                if incident.callout.cause.test:
                    self._test(incident, line)
        if not restoring:
            for callout in list(self.callouts.values()):
                self._follow_up(callout)

    def _unanswered(self, restoring: bool) -> Iterator[_Incident]:
        """The newest incidents that phones should hear of now. A fall in a pause or a check is not among them."""
        now, groups = self._journal.now.at, dict[str, list[Entry]]()
        for entry in self._alarms.newest():
            if (not entry.alarm.test or entry.alarm.cause == "test") and not (restoring and entry.restored):
                groups.setdefault(entry.alarm.incident, []).insert(0, entry)
        left = {False: AT_ONCE, True: 1}  # of real ones, and of tests
        for incident, entries in groups.items():
            callout, first = self.callouts.get(incident), entries[0]
            answered_at = max(callout.answered_at if callout else NEVER, *(e.taken_at or NEVER for e in entries))
            waiting = all(entry.waits_until is not None for entry in entries)
            if waiting or not left[first.alarm.test] or (now - answered_at < TAKEN_S and not first.alarm.test):
                continue
            left[first.alarm.test] -= 1
            if not callout:
                alarm = first.alarm
                found = Raised(**about(alarm), node=alarm.node, time=alarm.time, by=None, loud=not alarm.test)
                cause = first.opened_by or found
                callout = self.callouts[incident] = Callout(cause=cause, began_at=first.calling_since)
            callout.answered_at = answered_at
            yield _Incident(callout, entries)

    def _is_due(self, callout: Callout, line: Line, broker_down: bool) -> bool:
        """After its `after_s`, or at once if all who come before it cannot be reached."""
        if callout.of(line.name).tried or self._journal.now.at - callout.began_at >= line.rule.after_s:
            return True
        earlier = [other for other in self._lines.values() if other.rule.after_s < line.rule.after_s]
        failing = all((other.trouble or other.slow) and not callout.of(other.name).calls for other in earlier)
        return failing if earlier else broker_down

    def _call_if_due(self, incident: _Incident, line: Line, *, newest: bool, storm: bool) -> None:
        """Every incident gets a first call. Only the newest is repeated, and it says how many others are open."""
        callout, now = incident.callout, self._journal.now.at
        progress = callout.of(line.name)
        if not progress.calls:
            due = not storm or (newest and now >= self._first_call_at.get(line.name, NEVER) + STORM_GAP_S)
        elif progress.called_at <= (quieted_at := max(callout.answered_at, progress.silenced_at)):
            due = now >= max(quieted_at + TAKEN_S, self.repeats_from) and line.quota.allows("alarm", now)
        else:
            due = newest and now >= max(progress.called_at + self._gap_s(line, progress), self.repeats_from)
            due = due and line.quota.allows("alarm", now)
        if due and line.open_for_alarm() and self._is_free(callout, line):
            alarms = [entry.alarm for entry in incident.entries]
            others = sum(not entry.alarm.test for entry in self._alarms.open.values()) - len(alarms)
            wanted: dict[str, list[Button]] = {"buttons": ["take", "resolve", "false_alarm"], "receipt": ["silence"]}
            words = wording.alarm(alarms, self._journal.now.time, others)
            self._ring(incident, line, "siren", words, wanted.get(line.rule.answers, []))

    def _gap_s(self, line: Line, progress: Progress) -> float:
        slower = next((times for calls, times in SLOWER_AFTER.items() if progress.calls >= calls), 1)
        gap_s = max(line.rule.repeat_s, min(line.rule.repeat_s * slower, LONGEST_GAP_S))
        return max(gap_s, line.quota.least_gap_s(self._journal.now.at))

    def _test(self, incident: _Incident, line: Line) -> None:
        """Once, and to everyone at once."""
        callout, cause = incident.callout, incident.callout.cause
        ready = line.open_for_alarm() and self._is_free(callout, line) and not callout.of(line.name).calls
        if ready and line.quota.allows("test", self._journal.now.at):
            loud, can_answer = isinstance(cause, Raised) and cause.loud, line.rule.answers != "none"
            words = wording.test(cause.alarm, cause.by, loud=loud, can_answer=can_answer)
            self._ring(incident, line, "siren" if loud else "normal", words, ["got_it"] if can_answer else [])

    def _ring(
        self, incident: _Incident, line: Line, urgency: Urgency, words: tuple[str, str], buttons: list[Button]
    ) -> None:
        callout, alarm = incident.callout, incident.entries[0].alarm
        progress = callout.of(line.name)
        progress.tried, progress.ringing = True, line.rule.answers == "receipt"  # even a call that fails may ring
        if not progress.calls and not alarm.test:
            self._first_call_at[line.name] = self._journal.now.at
        change = callout.cause.model_copy(update=about(alarm))
        purpose: Purpose = "test" if alarm.test else "alarm"
        codes, sent_at = progress.buttons(buttons), self._journal.now.at
        call = Call(line.name, purpose, urgency, *words, change, callout.incident, codes, repeat=progress.calls > 0)

        def delivered() -> None:
            if not progress.calls:
                self._journal.add(Called(id=alarm.id, room=alarm.room, test=alarm.test, contact=line.name))
            progress.calls, progress.called_at = progress.calls + 1, sent_at
            if alarm.test:
                line.kept.test_delivered = self._journal.now.time

        self._send(callout, line, call, delivered)

    def _follow_up(self, callout: Callout) -> None:
        now, entries = self._journal.now.at, self._alarms.of_incident(callout.incident)
        quiet = not entries or (now - callout.answered_at < TAKEN_S and not callout.cause.test)
        owed = False
        for name, progress in callout.progress.items():
            if line := self._lines.get(name):
                if not entries:
                    progress.codes, progress.receipts = {}, {}
                step = self._next_step(callout, line, entries, quiet=quiet)
                owed |= step is not None
                if step and line.idle() and self._is_free(callout, line):
                    step()
        age_s = now - max(callout.answered_at, callout.began_at)
        too_many = len(self.callouts) > (MAX_OWED if owed else MAX_CALLOUTS) and callout.incident not in self._current
        if too_many or (not entries and age_s > (KEEP_UNTOLD_S if owed else KEEP_S)):
            del self.callouts[callout.incident]

    def _next_step(
        self, callout: Callout, line: Line, entries: list[Entry], *, quiet: bool
    ) -> Callable[[], None] | None:
        progress, now = callout.of(line.name), self._journal.now.at
        if (quiet and progress.ringing) or (not entries and progress.offered_at > NEVER):
            return partial(self._hush, callout, line, for_good=not entries)
        if callout.cause.test or not progress.tried:
            return None
        if quiet and callout.news and progress.told != callout.news_key and line.quota.allows("update", now):
            return partial(self._tell_news, callout, line, callout.news, still_open=bool(entries))
        wants_offer = progress.offered_at < progress.silenced_at <= now - OFFER_AFTER_S
        return partial(self._offer_closing, callout, line) if entries and wants_offer else None

    def _hush(self, callout: Callout, line: Line, *, for_good: bool) -> None:
        progress = callout.of(line.name)

        def hushed() -> None:
            progress.ringing = False
            progress.receipts.pop("silence", None)
            if for_good:
                progress.offered_at = NEVER

        self._send(callout, line, Hush(line.name, callout.incident, for_good), hushed, or_refused=True)

    def _tell_news(self, callout: Callout, line: Line, news: Taken | Closed, *, still_open: bool) -> None:
        if not line.open_for_lesser():  # the news of several alarms may read the same, and be refused alike
            return
        progress, key = callout.of(line.name), callout.news_key
        codes = progress.buttons(["resolve", "false_alarm"] if still_open and line.rule.answers == "buttons" else [])
        urgency: Urgency = "quiet" if news.by == line.name else "normal"
        call = Call(line.name, "update", urgency, *wording.news(news), news, callout.incident, codes)
        self._send(callout, line, call, partial(setattr, progress, "told", key), or_refused=True)

    def _offer_closing(self, callout: Callout, line: Line) -> None:
        """The second step for a phone whose only button merely silences it."""
        progress, now = callout.of(line.name), self._journal.now
        words = wording.closing_offer(callout.cause.alarm, now.time)
        call = Call(line.name, "alarm", "quiet", *words, callout.cause, callout.incident, progress.buttons(["resolve"]))
        self._send(callout, line, call, partial(setattr, progress, "offered_at", now.at), or_refused=True)

    def _is_free(self, callout: Callout, line: Line) -> bool:
        busy = (callout.incident, line.name) in self._busy
        return not busy and self._journal.now.at >= callout.of(line.name).retry_at

    def _send(
        self, callout: Callout, line: Line, request: Request, done: Callable[[], None], *, or_refused: bool = False
    ) -> None:
        """One request at a time for an incident and a contact, so that a hush cannot overtake its call."""
        progress, key = callout.of(line.name), (callout.incident, line.name)

        def then(result: Result) -> None:
            self._busy.discard(key)
            if result.trouble and not (result.refused and or_refused):
                progress.failures += 1
                progress.retry_at = self._journal.now.at + back_off_s(progress.failures, result, ALARM_RETRY_S)
            else:
                progress.failures = 0
                if result.receipt and isinstance(request, Call):
                    progress.receipts |= dict.fromkeys(request.buttons, result.receipt)
                done()
            self._journal.add(Unsaved())

        self._busy.add(key)
        self._journal.add(Unsaved())
        line.send(request, then)
