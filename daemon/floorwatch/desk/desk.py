"""Joins the board to the broker and the clock. All of it runs on the server's event loop."""

import asyncio
import contextlib
import json
import logging
from dataclasses import dataclass, field
from typing import Any

from floorwatch.desk import payloads
from floorwatch.desk.answers import Answer, commands_for
from floorwatch.desk.board import Board
from floorwatch.desk.config import DeskConfig
from floorwatch.desk.flat import Flat, is_name, parsed
from floorwatch.desk.link import BrokerLink
from floorwatch.desk.subscriptions import ANSWER_S, STRANGERS, Subscriptions
from floorwatch.home.commands import Refusal
from floorwatch.ids import new_id
from floorwatch.outputs.hub import now
from floorwatch.outputs.mqtt.topics import Topics
from floorwatch.web.changes import Changes

log = logging.getLogger(__name__)

GATHER_S = 0.03  # messages that come together are shown together
CONFIRM_S = 4.0
CONNECTING = "The desk is connecting to the broker."
READING = "The desk is reading the flats from the broker."


@dataclass
class _Sent:
    """A command that a carer is waiting on."""

    node: str
    passed_on: bool = False  # the broker has sent it back to us, and so to the box
    answer: asyncio.Future[payloads.Event] = field(default_factory=asyncio.Future)


class Desk:
    def __init__(self, config: DeskConfig, loop: asyncio.AbstractEventLoop) -> None:
        self.board, self.changes = Board(config.flats, now()), Changes()
        self.blind: str | None = CONNECTING  # why a fall might not show, if it might not
        self.blind_since = now().wall
        self.messages = 0
        self._loop, self._trouble = loop, CONNECTING
        self._heard: set[str] = set()  # the nodes whose availability has come on this connection
        self._sent: dict[str, _Sent] = {}  # by request
        self._refreshing = False
        self._link = BrokerLink(config.mqtt, self, loop)
        self.subscriptions = Subscriptions(self._link, self._retained_topics)
        for node in config.flats:
            self.subscriptions.add(node, now().at)

    async def run(self) -> None:
        """Until it is cancelled."""
        self._link.start()
        try:
            while True:
                self._tick()
                await asyncio.sleep(1)
        finally:
            self._link.close()

    async def answer(self, answer: Answer, by: str) -> None:
        """Returns once the box has obeyed. Raises Refusal, with words for the carer, if it has not."""
        if not (flat := self.board.flats.get(answer.node)):
            raise Refusal("The desk no longer knows that flat.")
        (room, first), *further = commands_for(flat, answer)
        if not self.subscriptions.connected:
            raise Refusal("Not sent: the desk has lost the broker.")
        request, before = new_id(), _standing(flat, answer)
        sent = self._sent[request] = _Sent(flat.node)
        self._publish(flat, room, first | {"by": by, "request": request})
        for other_room, command in further:
            self._publish(flat, other_room, command | {"by": by})
        log.info("%s: %s in %s, %s", by, answer.command, flat.node, room)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(sent.answer, 1 if flat.old_release else CONFIRM_S)
        del self._sent[request]
        if not sent.answer.cancelled():
            if (event := sent.answer.result()).event == "refused":
                raise Refusal(event.message or "The box refused that.")
        elif _standing(flat, answer) == before:  # its state is the only answer from a box that sends no events
            if sent.passed_on or flat.flooding:
                raise Refusal("The box has not confirmed it. The broker keeps your answer until the box is back.")
            raise Refusal("It may not have been sent: the broker is stuck, or does not let the desk send commands.")

    def on_connect(self) -> None:
        self._heard = set()
        self.subscriptions.on_connect(now().at)
        self._refresh_soon()

    def on_trouble(self, words: str) -> None:
        self._trouble = f"{words[0].upper()}{words[1:]}."
        self.subscriptions.on_loss()
        self._refresh_soon()

    def on_subscribed(self) -> None:
        had_caught_up = self.subscriptions.caught_up
        self.subscriptions.on_answer(now().at)
        if self.subscriptions.caught_up and not had_caught_up:
            for flat in self.board.flats.values():
                if flat.online and flat.node not in self._heard:  # the broker has lost its state, and so the box's will
                    flat.online = False
                self.board.touch(flat)
        if self.blind:
            self._refresh_soon()

    def on_message(self, topic: str, payload: bytes, size: int, *, retained: bool, early: bool) -> None:
        moment, subscriptions = now(), self.subscriptions
        self.messages += 1
        node, _, rest = topic.removeprefix("floorwatch/").partition("/")
        if not (flat := self.board.admit(node, moment)):
            subscriptions.allows(STRANGERS, size, moment.at)
            return
        subscriptions.add(node, moment.at)
        if not subscriptions.allows(node, size, moment.at) and not (retained and _is_fetched(flat, rest)):
            return
        flat.receive(rest, payload, moment, retained=retained, early=early)
        if rest == "availability":
            self._heard.add(node)
        elif self._sent and (rest == "events" or rest.endswith("/command")):
            self._on_reply(node, rest, payload)
        self.board.touch(flat)
        self._refresh_soon()

    def _publish(self, flat: Flat, room: str, command: dict[str, Any]) -> None:
        self._link.publish(Topics(flat.node).room(room, "command"), json.dumps(command, ensure_ascii=False))

    def _tick(self) -> None:
        moment = now()
        self.subscriptions.keep_only(self.board.flats)
        self.subscriptions.tick(moment.at)
        if not self.blind:  # or the desk's own silence would be taken for that of the boxes
            self.board.tick(moment)
        for flat in self.board.flats.values():
            if flat.flooding != (flat.node in self.subscriptions.cut_off):
                flat.flooding = not flat.flooding
                log.warning("%s %s", flat.node, "sends too much" if flat.flooding else "is followed again")
                self.board.touch(flat)
        self._refresh()

    def _on_reply(self, node: str, topic: str, payload: bytes) -> None:
        for request, sent in self._sent.items():
            if sent.node == node and request.encode() in payload:
                if topic != "events":
                    sent.passed_on = True
                elif not sent.answer.done() and (event := parsed(payload, payloads.Event)):
                    sent.answer.set_result(event)

    def _refresh_soon(self) -> None:
        if not self._refreshing:
            self._refreshing = True
            self._loop.call_later(GATHER_S, self._refresh)

    def _refresh(self) -> None:
        self._refreshing = False
        before, self.blind = self.blind, self._why_blind()
        if self.blind != before:
            log.log(logging.WARNING if self.blind else logging.INFO, "%s", self.blind or "The desk is watching.")
            self.blind_since = self.blind_since if before else now().wall
        if self.board.refresh(now()) or self.blind != before:
            self.changes.announce()

    def _why_blind(self) -> str | None:
        if not self.subscriptions.connected:
            return self._trouble
        if self.subscriptions.waited_s(now().at) > ANSWER_S:
            return "The broker has stopped answering."
        if not self.subscriptions.caught_up:
            return READING
        if not self._heard:
            return "The broker shows no flat. No box has connected, or its ACL does not let the desk read."
        return None

    def _retained_topics(self, node: str) -> list[str]:
        topics, rooms = Topics(node), self.board.flats[node].room_names() if node in self.board.flats else []
        of_rooms = [topics.room(room, leaf) for room in filter(is_name, rooms) for leaf in ("state", "health")]
        return [topics.availability, topics.info, topics.activity, *of_rooms]


def _is_fetched(flat: Flat, topic: str) -> bool:
    """Whether it is one of the few topics that are still read while a flat is cut off."""
    room, _, leaf = topic.rpartition("/")
    return leaf in ("state", "health") and room in flat.room_names() if room else True


def _standing(flat: Flat, answer: Answer) -> object:
    room = flat.rooms.get(answer.room)
    listed = [*room.alarms(), *(room.state.closed if room.state else ())] if room else []
    return [each.model_dump(exclude={"after"}) for each in listed if each.id == answer.id]
