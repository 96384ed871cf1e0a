"""The home: each method takes one input and the time, and returns the events that it caused."""

from collections.abc import Iterable
from typing import Any, Literal

from floorwatch.detect.verdict import Verdict
from floorwatch.home import answers, events
from floorwatch.home.alarms import Alarms
from floorwatch.home.clock import Moment
from floorwatch.home.commands import AboutAlarm, Refusal
from floorwatch.home.commissioning import Commissioning
from floorwatch.home.contacts.calls import Request, Result
from floorwatch.home.contacts.contacts import Contacts
from floorwatch.home.events import Event
from floorwatch.home.inactivity import Inactivity, Quiet
from floorwatch.home.journal import Journal
from floorwatch.home.memory import LastRun, Stored, recall
from floorwatch.home.messages import Activity, Info, OpenAlarm, State
from floorwatch.home.obey import obey
from floorwatch.home.orders import Order
from floorwatch.home.protection import Protection
from floorwatch.home.room import Room, SensorReport
from floorwatch.home.rules import Rules
from floorwatch.home.speech import Speech
from floorwatch.home.suspects import Impact, Suspects

RESTORE_PATIENCE_S = 10.0
# The longest that the box may have been off for an alarm to stay `still`. After a crash, the last sign of life is old.
RESTART_S, CRASH_S = 60.0, 660.0
BROKER = "the broker"


class Home:
    """Pure, so a test can live through a week in milliseconds. views.py has what outputs read from it."""

    def __init__(self, rules: Rules, now: Moment) -> None:
        self.rules = rules
        self.journal = Journal(rules.node, now)
        self.rooms = {name: Room(name, self.journal) for name in rules.rooms}
        self.alarms = Alarms(self.journal, rules.remind_s)
        self.suspects = Suspects(self.journal)
        self.inactivity = Inactivity(self.journal, rules.inactivity_hours)
        self.protection = Protection(self.journal)
        self.contacts, self.speech = Contacts(self), Speech(self)
        self.broker_reachable = False
        self._awaited = {"disk", "broker"} if rules.broker else {"disk"}
        self._patience_ends_at = now.at + RESTORE_PATIENCE_S
        self._held: list[Order] = []
        self._ticked_at = now.at
        self._stopped = False

    @property
    def restoring(self) -> bool:
        """Whether the disk or the broker may yet bring back an alarm, or its closing. New alarms never wait for it."""
        return bool(self._awaited)

    def hear(self, room: str, verdict: Verdict, impact_at: float, now: Moment) -> list[Event]:
        self.journal.now = now
        impact: Impact | None
        if verdict.suspect and not verdict.waiting:  # its second verdict, which is no new sound
            impact = self.suspects.settle(room, verdict.event.offset_s)
        else:
            impact = self._new_impact(self.rooms[room], verdict, impact_at)
        if impact:
            if verdict.waiting:
                self.suspects.add(impact, verdict.event.offset_s)
            elif verdict.fall:
                self._raise(impact, sure=verdict.sure)
            self.journal.add(events.Heard(room, verdict, impact.at, impact.window, impact.id if verdict.fall else None))
        return self._conclude()

    def obey(self, order: Order, now: Moment) -> list[Event]:
        """The events hold the order's `Answer`, unless that has to wait for an output or for the restore."""
        self.journal.now = now
        self._obey(order)
        return self._conclude()

    def finish(self, work: events.Delegated, words: str, now: Moment, *, obeyed: bool) -> list[Event]:
        """An output has done, or failed at, the work that was delegated to it."""
        self.journal.now, self.journal.request = now, work.order.command.request
        if work.done and not obeyed:  # what mattered most has been done
            words, obeyed = f"But {words}.", True
        self._answer(work.order, f"{work.done} {words}".strip(), obeyed=obeyed, event_id=work.event_id)
        return self._conclude()

    def sensor_report(self, room: str, report: SensorReport, now: Moment) -> list[Event]:
        self.journal.now = now
        before, problems = self.rooms[room].report, self.rooms[room].problems
        self.rooms[room].report = report
        if report.calibration != before.calibration:
            self.journal.add(events.Unsaved())
        return self._conclude() if self.rooms[room].problems != problems else self.journal.drain()

    def broker_report(self, now: Moment, *, reachable: bool) -> list[Event]:
        self.journal.now, self.broker_reachable = now, reachable
        return self._conclude()

    def contact_report(self, request: Request, result: Result, now: Moment) -> list[Event]:
        self.journal.now = now
        self.contacts.lines[request.contact].report(request, result)
        return self._conclude()

    def contact_answer(self, contact: str, code: str, now: Moment) -> list[Event]:
        """A button was pressed, or someone would have us think so."""
        self.journal.now = now
        if order := self.contacts.answer(contact, code):
            self._obey(order)
        return self._conclude()

    def speaker_report(self, now: Moment, *, works: bool) -> list[Event]:
        """A resident who cannot be told how to cancel is not kept waiting."""
        self.journal.now, self.speech.works = now, works
        if not works:
            self.alarms.end_waits()
        return self._conclude()

    def announce(self, words: str, now: Moment) -> list[Event]:
        """Tells the contacts something, once and with no siren."""
        self.journal.now = now
        self.contacts.notifying.tell_once("announcement", words)
        return self._conclude()

    def tick(self, now: Moment) -> list[Event]:
        """About once a second."""
        self.journal.now = now
        elapsed_s, self._ticked_at = now.at - self._ticked_at, now.at
        if self._awaited and now.at >= self._patience_ends_at:
            self._heard_from(*self._awaited)
        for room in self.rooms.values():
            room.tick(now.at, elapsed_s)
        for impact in self.suspects.overdue():
            self._raise(impact, sure=False)
        self.alarms.tick()
        for entry in self.alarms.newest():
            if (after := self.rooms[entry.alarm.room].after(entry, now.at)) != entry.alarm.after:
                entry.alarm.after = after
                self.journal.add(events.AlarmUpdated(entry.alarm.model_copy()))
        if any(room.hearing for room in self.rooms.values()):
            self.inactivity.listened(elapsed_s)
        return self._conclude()

    def stop(self, now: Moment) -> list[Event]:
        self.journal.now, self._stopped = now, True
        self._heard_from(*self._awaited)
        self.journal.add(events.Stopped())
        self.alarms.end_waits()  # nobody can cancel while the box is stopped
        return self._conclude()

    def restore_from_disk(self, stored: Stored, now: Moment) -> list[Event]:
        """It may come at any time, even after commands: what this run has learned is never overwritten."""
        self.journal.now, memory = now, stored.memory
        self.journal.add(events.Loaded(memory))
        self.journal.seq = max(self.journal.seq, recall(memory, "seq", int, 0))
        for each in stored.alarms:
            self.alarms.restore(each.alarm, each.closed, labelled=each.labelled)
        self._after_restoring(each.alarm.id for each in stored.alarms)
        self.contacts.restore(memory)
        self.inactivity.restore(recall(memory, "flat", Quiet, Quiet()))
        for name, room in self.rooms.items():
            fresh, kept = room.commissioning, recall(memory, f"commissioning/{name}", Commissioning, Commissioning())
            room.commissioning = kept.model_copy(update={"listened_s": kept.listened_s + fresh.listened_s})
        last = recall(memory, "last_run", LastRun, LastRun(time=now.time, boot=self.rules.boot, stopped=True))
        off_since = last.time if "last_run" in memory else None
        self.journal.add(events.Started(off_since=off_since, clean=last.stopped, rebooted=last.boot != self.rules.boot))
        if (now.time - last.time).total_seconds() > (RESTART_S if last.stopped else CRASH_S):
            for room in self.rooms.values():
                room.was_off(now.at)
        for impact in recall(memory, "suspects", list[Impact], []):  # nobody heard whether a walk followed
            if not self.alarms.find(impact.id):
                self._raise(impact.model_copy(update={"at": now.at_of(impact.time)}), sure=False)
        self._heard_from("disk")
        return self._conclude()

    def restore_from_broker(self, retained: Iterable[State | Activity | Info], now: Moment) -> list[Event]:
        """The broker's copy keeps an alarm alive when our disk could not, and corrects a disk that is out of date."""
        self.journal.now = now
        for message in retained:
            if isinstance(message, Info):
                self.journal.seq = max(self.journal.seq, message.seq)
            elif isinstance(message, Activity):
                if message.away_changed:
                    self.inactivity.restore_away(message.away, message.away_changed)
            else:
                for closed in message.closed:
                    self.alarms.restore_closing(closed)
                for alarm in sorted(message.alarms, key=lambda alarm: alarm.time):
                    if alarm.room == message.room and (entry := self.alarms.restore(alarm)):
                        self.journal.add(events.AlarmUpdated(entry.alarm.model_copy()))
        self._after_restoring()
        self._heard_from("broker")
        return self._conclude()

    def cannot_restore(self, source: Literal["disk", "broker"], now: Moment) -> list[Event]:
        """Nothing waits for that source any longer. It may still be restored from later."""
        self.journal.now = now
        self._heard_from(source)
        return self._conclude()

    def memory(self, now: Moment) -> dict[str, Any]:
        """What must outlast a restart besides the alarms, as JSON values by key."""
        return {
            "seq": self.journal.seq,
            "last_run": LastRun(time=now.time, boot=self.rules.boot, stopped=self._stopped).model_dump(mode="json"),
            "flat": self.inactivity.kept.model_dump(mode="json"),
            "suspects": [impact.model_dump(mode="json") for impact in self.suspects.waiting()],
            **(self.contacts.memory() if self.rules.contacts else {}),
            **{f"commissioning/{name}": r.commissioning.model_dump(mode="json") for name, r in self.rooms.items()},
        }

    def _new_impact(self, room: Room, verdict: Verdict, impact_at: float) -> Impact:
        time, window = self.journal.now.time_of(impact_at), room.windows.kind_at(impact_at)
        room.hear(verdict, impact_at)
        if verdict.moving:
            self.inactivity.moved(room.name, time.timestamp(), walking=verdict.walking)
        score = round(verdict.score, 4)
        return Impact(room=room.name, time=time, score=score, model=self.rules.model, window=window, at=impact_at)

    def _raise(self, impact: Impact, *, sure: bool) -> None:
        self._ensure_room(impact.room)
        test = impact.window is not None
        incident = self.alarms.incident_for(impact.room, impact.at, test=test)
        known = impact.model_dump(exclude={"window"})
        alarm = OpenAlarm(
            **known, incident=incident, node=self.rules.node, test=test, why_test=impact.window, sure=sure
        )
        wait_s = self.rules.cancel_s if self.speech.works and not test else 0
        entry = self.alarms.raise_(alarm, impact.at, None, wait_s=wait_s)
        answers.inherit(self.alarms, entry)

    def _obey(self, order: Order) -> None:
        command, before = order.command, len(self.journal.events)
        if self.restoring and isinstance(command, AboutAlarm) and not self.alarms.find(command.id):
            self._held.append(order)  # its alarm may be about to come back
            return
        self.journal.request = command.request
        try:
            result = obey(self, order)
        except Refusal as refusal:
            self._answer(order, str(refusal), obeyed=False)
            return
        if isinstance(result, events.Delegated):
            self.journal.add(result)
        elif any(isinstance(event, events.Change) for event in self.journal.events[before:]):
            self.journal.add(events.Answer(order, result, obeyed=True))
        else:
            self._answer(order, result, obeyed=True)

    def _answer(self, order: Order, words: str, *, obeyed: bool, event_id: str | None = None) -> None:
        """Both in public and to the sender."""
        command = order.command
        fields: dict[str, Any] = {"room": order.room, "by": order.by, "command": command.command, "message": words}
        fields["id"] = event_id or getattr(command, "id", None)
        self.journal.add(events.Done(**fields) if obeyed else events.Refused(**fields, late=order.late))
        self.journal.add(events.Answer(order, words, obeyed))

    def _after_restoring(self, on_disk: Iterable[str] = ()) -> None:
        self.alarms.put_in_order(on_disk)
        for entry in self.alarms.open.values():
            self._ensure_room(entry.alarm.room)
        self.journal.add(events.Unsaved())

    def _ensure_room(self, name: str) -> None:
        """Taking a room out of the config closes none of its alarms."""
        if name not in self.rooms:
            self.rooms[name] = Room(name, self.journal, configured=False)

    def _heard_from(self, *sources: str) -> None:
        if self._awaited and self._awaited <= set(sources):
            self._awaited = set()
            self.journal.begin_numbering()
            self.journal.add(events.Unsaved())
            for order in self._held:
                self._obey(order)
            self._held = []
        self._awaited -= set(sources)

    def _conclude(self) -> list[Event]:
        self.journal.request = None
        ways = {BROKER: self.broker_reachable} if self.rules.broker else {}
        ways |= {name: line.reachable for name, line in self.contacts.lines.items()}
        self.protection.judge(self.rooms.values(), ways)
        for part, wanted in ((self.contacts, self.rules.contacts), (self.speech, self.rules.speaker)):
            try:
                if wanted:
                    part.update()
            except Exception as error:  # the alarm that is in the journal must still go out
                self.journal.add(events.PartFailed(type(part).__name__, error))
        return self.journal.drain()
