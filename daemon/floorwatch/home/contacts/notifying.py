"""Tells the contacts of all that is not an alarm: once, and for what lasts, again when it is over."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel

from floorwatch.home.contacts.calls import Call, Hush, Result, Urgency
from floorwatch.home.contacts.line import Line
from floorwatch.home.events import Notice, Unsaved
from floorwatch.home.journal import Journal

CHECK_S = 7 * 86400.0
KEEP_S = 86400.0  # of a notice that some contact has not had
MAX_ITEMS = 60


@dataclass(frozen=True)
class Condition:
    """Something that is wrong now."""

    code: str
    subject: str  # a room or a contact; empty for the whole flat
    words: str
    words_when_over: str
    after_s: float = 0  # for which it must last to be told, and must be gone to be over
    urgency: Urgency = "normal"


class Item(BaseModel):
    """A notice, and who has yet to get it."""

    notice: Notice
    urgency: Urgency
    untold: set[str]
    at: float
    told: set[str] = set()
    ringing: set[str] = set()  # phones to stop first


class Standing(BaseModel):
    """A condition that has been told."""

    item: Item
    words_when_over: str
    after_s: float
    seen_at: float


class Notifying:
    def __init__(self, journal: Journal, lines: dict[str, Line]) -> None:
        self._journal, self._lines = journal, lines
        self.standing: dict[str, Standing] = {}
        self.single: list[Item] = []
        self._first_seen_at: dict[str, float] = {}

    def tell_once(self, code: str, words: str, urgency: Urgency = "normal", *, room: str | None = None) -> None:
        self._add(self._item(Notice(code=code, room=room, message=words), urgency, self._audience(urgency)))

    def watch(self, conditions: Iterable[Condition]) -> None:
        """Takes all that is wrong now."""
        now, current = self._journal.now.at, {f"{each.code}/{each.subject}": each for each in conditions}
        self._first_seen_at = {key: self._first_seen_at.get(key, now) for key in current}
        for key, condition in current.items():
            if key in self.standing:
                self.standing[key].seen_at = now
            elif now - self._first_seen_at[key] >= condition.after_s:
                self.standing[key] = self._begin(condition)
        for key, standing in list(self.standing.items()):
            if key not in current and now - standing.seen_at >= standing.after_s:
                self._end(self.standing.pop(key))

    def update(self) -> None:
        now = self._journal.now.at
        self.single = [item for item in self.single if item.untold & self._lines.keys() and now - item.at < KEEP_S]
        items = [*(standing.item for standing in self.standing.values()), *self.single]
        items.sort(key=lambda item: (item.urgency != "siren", item.at))
        for line in self._lines.values():
            if not line.open_for_lesser():
                continue
            item = next((item for item in items if line.name in item.untold), None) or self._check_if_due(line)
            if item and line.quota.allows("alarm" if item.urgency == "siren" else "notice", now):
                self._send(item, line)

    def _begin(self, condition: Condition) -> Standing:
        about_contact = condition.code == "contact_failing"
        room = None if about_contact else condition.subject or None
        audience = self._audience(condition.urgency, but=condition.subject if about_contact else "")
        item = self._item(Notice(code=condition.code, room=room, message=condition.words), condition.urgency, audience)
        return Standing(
            item=item, words_when_over=condition.words_when_over, after_s=condition.after_s, seen_at=item.at
        )

    def _end(self, standing: Standing) -> None:
        """Only those who heard of it hear that it is over."""
        began = standing.item
        notice = Notice(code=began.notice.code, room=began.notice.room, message=standing.words_when_over, over=True)
        item = self._item(notice, "normal" if began.urgency == "siren" else "quiet", began.told)
        item.ringing = began.ringing
        self._add(item)

    def _check_if_due(self, line: Line) -> Item | None:
        """A message that nobody sees shows that the way is still open, or is open again."""
        due = line.kept.failed or self._journal.now.at - line.kept.delivered_at >= CHECK_S
        if not (due and line.rule.can_be_quiet and line.quota.allows("notice", self._journal.now.at)):
            return None
        words = (
            f"A routine check that messages reach {line.name}, at {self._journal.now.time:%H:%M} UTC. All is as it was."
        )
        return self._add(self._item(Notice(code="check", room=None, message=words), "silent", {line.name}))

    def _audience(self, urgency: Urgency, but: str = "") -> set[str]:
        """A channel that always rings, such as a voice call, gets a lesser notice only if there is no other."""
        lines = [line for line in self._lines.values() if line.name != but]
        quiet = [line for line in lines if line.rule.can_be_quiet]
        return {line.name for line in (lines if urgency == "siren" or (urgency == "normal" and not quiet) else quiet)}

    def _item(self, notice: Notice, urgency: Urgency, audience: set[str]) -> Item:
        self._journal.add(notice)
        return Item(notice=notice, urgency=urgency, untold=set(audience), at=self._journal.now.at)

    def _add(self, item: Item) -> Item:
        self.single = [*self.single[1 - MAX_ITEMS :], item]
        return item

    def _send(self, item: Item, line: Line) -> None:
        notice, name = item.notice, line.name
        thread = f"{notice.code}/{notice.room}"

        def then(result: Result) -> None:
            if not result.trouble or result.refused:
                item.untold.discard(name)
            if not result.trouble:
                item.told.add(name)
                if item.urgency == "siren" and line.rule.answers == "receipt":
                    item.ringing.add(name)
            self._journal.add(Unsaved())

        if notice.over and name in item.ringing:
            item.ringing.discard(name)
            line.send(Hush(name, thread, for_good=True))
        else:
            title = f"{'Check' if item.urgency in ('siren', 'normal') and not notice.over else 'Note'}: {notice.node}"
            line.send(Call(name, "notice", item.urgency, title, notice.message, notice, thread), then)
