"""The contacts as the home holds them: their lines, the calls and notices that are due, and their answers."""

import hmac
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from floorwatch.home import commands, events
from floorwatch.home.contacts import conditions
from floorwatch.home.contacts.calling import Calling
from floorwatch.home.contacts.callout import Callout, Progress
from floorwatch.home.contacts.calls import Button, Purpose
from floorwatch.home.contacts.line import Line, LineMemory
from floorwatch.home.contacts.notifying import Condition, Item, Notifying, Standing
from floorwatch.home.contacts.quota import Quota
from floorwatch.home.memory import recall
from floorwatch.home.orders import Order

if TYPE_CHECKING:
    from floorwatch.home.home import Home

ANSWERS_FIRST_S = 4.0


class ContactStatus(BaseModel):
    name: str
    channel: str
    after_s: float
    reachable: bool
    trouble: str  # empty if there is none, or none is known yet
    can_answer: bool
    test_delivered: datetime | None
    test_answered: datetime | None


class _Memory(BaseModel):
    at: float  # both clocks, when it was saved
    wall: float
    callouts: list[Callout]
    lines: dict[str, LineMemory]
    spent: dict[str, list[tuple[float, Purpose]]]
    standing: dict[str, Standing]
    single: list[Item]


class Contacts:
    def __init__(self, home: "Home") -> None:
        self._home, self._journal, rules = home, home.journal, home.rules.contacts
        counts = Counter(rule.channel for rule in rules)
        self._quotas = {rule.channel: Quota(rule.daily, counts[rule.channel]) for rule in rules}
        self.lines = {rule.name: Line(rule, self._quotas[rule.channel], home.journal) for rule in rules}
        self.calling = Calling(home.journal, home.alarms, self.lines)
        self.notifying = Notifying(home.journal, self.lines)
        self._falls_in_pause: dict[str, Condition] = {}  # by room

    def statuses(self) -> list[ContactStatus]:
        return [
            ContactStatus(
                **{name: getattr(line.rule, name) for name in ("name", "channel", "after_s")},
                reachable=line.reachable,
                trouble=line.trouble,
                can_answer=line.rule.answers != "none",
                test_delivered=line.kept.test_delivered,
                test_answered=line.kept.test_answered,
            )
            for line in self.lines.values()
        ]

    def update(self) -> None:
        """After each input: takes note of the changes that it caused, and sends what is due."""
        home, cancelled = self._home, set()
        for change in [event for event in self._journal.events if isinstance(event, events.Change)]:
            if isinstance(change, events.Raised | events.Reopened | events.Taken | events.Closed):
                self.calling.observe(change)
            if isinstance(change, events.Raised) and change.alarm.why_test == "pause":
                self._falls_in_pause[change.room] = conditions.fall_in_pause(change)
            if isinstance(change, events.Closed):  # one message for all rooms
                if change.alarm.incident in cancelled:
                    continue
                cancelled.add(change.alarm.incident)
            conditions.tell_of(change, self.notifying)
        broker_down = home.rules.broker and not home.broker_reachable and not home.restoring
        for line in self.lines.values():
            line.give_up_on_lost()
        self.calling.update(restoring=home.restoring, broker_down=broker_down)
        if not home.restoring:
            hours = home.rules.inactivity_hours if home.inactivity.kept.inactive else None
            lasting = conditions.lasting(
                home.protection.reasons, self.lines.values(), inactive_hours=hours, broker_down=broker_down
            )
            self.notifying.watch([*lasting, *self._falls_in_pause.values()])
            self.notifying.update()
            self._forget_ended_pauses()
        for line in self.lines.values():
            line.probe_if_due()

    def awaited(self, contact: str) -> Iterator[tuple[str, str]]:
        """The codes that this contact could answer with now, each with its receipt if the channel gave one."""
        for callout in self.calling.callouts.values():
            if progress := callout.progress.get(contact):
                for button, code in progress.codes.items():
                    yield code, progress.receipts.get(button, "")

    def answer(self, contact: str, code: str) -> Order | None:
        """Uses up the code. Returns the command that it stands for, if any. An unknown code does nothing."""
        for callout in self.calling.callouts.values():
            progress = callout.progress.get(contact) or Progress()
            for button, known in progress.codes.items():
                if hmac.compare_digest(known.encode(), code.encode(errors="replace")):
                    del progress.codes[button]
                    progress.receipts.pop(button, None)
                    self._journal.add(events.Unsaved())
                    return self._pressed(callout, contact, button)
        return None

    def memory(self) -> dict[str, Any]:
        now = self._journal.now
        kept = _Memory(
            at=now.at,
            wall=now.wall,
            callouts=list(self.calling.callouts.values()),
            lines={name: line.kept for name, line in self.lines.items()},
            spent={channel: quota.spent for channel, quota in self._quotas.items()},
            standing=self.notifying.standing,
            single=self.notifying.single,
        )
        return {"contacts": kept.model_dump(mode="json", by_alias=True)}

    def restore(self, memory: dict[str, Any]) -> None:
        """Timers go on from where they were, and the time that the box was off counts if the clock can tell it."""
        now = self._journal.now
        self.calling.repeats_from = now.at + ANSWERS_FIRST_S
        if not (kept := recall(memory, "contacts", _Memory, None)):
            return
        shift_s = now.at - kept.at - max(0.0, now.wall - kept.wall)
        for callout in kept.callouts:
            callout.shift(shift_s)
            for progress in callout.progress.values():  # a restart may be what has mended the config
                progress.retry_at = min(progress.retry_at, now.at + ANSWERS_FIRST_S)
        self.calling.callouts = {callout.incident: callout for callout in kept.callouts} | self.calling.callouts
        for name in kept.lines.keys() & self.lines.keys():
            line = self.lines[name]
            failed = kept.lines[name].failed if line.rule.can_be_quiet else ""  # which a check will clear
            line.kept = kept.lines[name].model_copy(update={"failed": failed})
            line.kept.delivered_at += shift_s
        for channel in kept.spent.keys() & self._quotas.keys():
            self._quotas[channel].spent[:0] = [(at + shift_s, purpose) for at, purpose in kept.spent[channel]]
        for standing in kept.standing.values():
            standing.seen_at = now.at
        for item in [*kept.single, *(standing.item for standing in kept.standing.values())]:
            item.at += shift_s
        self.notifying.standing = kept.standing | self.notifying.standing
        self.notifying.single[:0] = kept.single

    def _forget_ended_pauses(self) -> None:
        """But not before someone has been told, since a suspect may be raised after its pause has ended."""
        for room in list(self._falls_in_pause):
            standing = self.notifying.standing.get(f"fall_in_pause/{room}")
            told = standing is not None and (standing.item.told or not standing.item.untold)
            if told and not self._home.rooms[room].windows.current:
                del self._falls_in_pause[room]

    def _pressed(self, callout: Callout, contact: str, button: Button) -> Order | None:
        if not (entries := self._home.alarms.of_incident(callout.incident)):
            return None
        alarm, progress = entries[0].alarm, callout.of(contact)
        command: commands.Command
        match button:
            case "take":
                command = commands.Take(id=alarm.id, by=contact)
            case "resolve":
                command = commands.Ack(id=alarm.id, by=contact, all_rooms=True)
            case "false_alarm":
                command = commands.Label(id=alarm.id, by=contact, label="false", all_rooms=True)
            case "silence":  # which is no answer
                progress.ringing, progress.silenced_at = False, self._journal.now.at
                return None
            case "got_it":
                progress.ringing, progress.answered = False, True
                self.lines[contact].kept.test_answered = self._journal.now.time
                self._home.rooms[alarm.room].commissioning.test_answered(contact, "phone")
                self._journal.add(events.TestAnswered(id=alarm.id, room=alarm.room, by=contact))
                able = [line.name for line in self.lines.values() if line.rule.answers != "none"]
                if not all(callout.of(name).answered for name in able):  # it stays open for the others
                    return None
                command = commands.Ack(id=alarm.id, by=contact)
        return Order(alarm.room, command, "phone")
