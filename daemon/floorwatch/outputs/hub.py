"""Joins the pure home to the clock and to its outputs. All of it runs on the listening loop."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

from floorwatch.home import views
from floorwatch.home.clock import Moment
from floorwatch.home.commands import Command, Refusal
from floorwatch.home.events import Answer, Delegated, Event, PartFailed
from floorwatch.home.home import Home
from floorwatch.home.messages import Health
from floorwatch.home.orders import Order
from floorwatch.home.rules import Rules
from floorwatch.notices import Notices
from floorwatch.threads import Inbox

log = logging.getLogger(__name__)

C = TypeVar("C", bound=Command)


def now() -> Moment:
    return Moment(time.monotonic(), time.time())


class Output:
    """Override what you need. Every method runs on the listening loop, so none may wait: use a `Worker` for that."""

    def start(self) -> None:
        """Before the first event."""

    def handle(self, event: Event) -> None:
        """Each event, in order."""

    def flush(self) -> None:
        """After each batch of events."""

    def tick(self, now: Moment) -> None:
        """About once a second."""

    def memory(self) -> dict[str, Any]:
        """JSON values to keep across restarts. They come back in the event `Loaded`."""
        return {}

    def close(self) -> None:
        """After the last event. It may wait for a few seconds."""


class Hub:
    """Hands the home's events to every output. An output that raises costs only itself."""

    def __init__(self, rules: Rules, inbox: Inbox, notices: Notices | None = None) -> None:
        self.home, self.inbox, self.notices = Home(rules, now()), inbox, notices or Notices()
        self.instance = uuid.uuid4().hex[:12]
        self.outputs: list[Output] = []
        # The history replaces this, so that nobody is told "done" of what a power cut could still undo.
        self.when_saved: Callable[[Callable[[], None]], None] = lambda then: then()
        self._handlers: dict[type[Command], Callable[[Any, Delegated], str | Future[str]]] = {}
        self._answers: dict[Order, Future[str]] = {}
        self._untold: deque[Event] = deque()
        self._telling = False

    def delegate(self, kind: type[C], handler: Callable[[C, Delegated], str | Future[str]]) -> None:
        """Names who does the work of a command that the home leaves to others. A FloorwatchError refuses it."""
        self._handlers[kind] = handler

    def start(self) -> None:
        self._each(lambda output: output.start())

    def tell(self, events: Iterable[Event]) -> None:
        """An output may call this too: its events then follow those that are being told."""
        self._untold += events
        if self._telling:
            return
        self._telling = True
        try:
            while self._untold:
                while self._untold:
                    self._tell_one(self._untold.popleft())
                self._each(lambda output: output.flush())
        finally:
            self._telling = False

    def obey(self, order: Order) -> None:
        self.tell(self.home.obey(order, now()))

    def send(self, order: Order) -> Future[str]:
        """From any thread. The future gives the words for the sender, or raises Refusal."""
        answer: Future[str] = Future()
        answer.set_running_or_notify_cancel()

        def obey() -> None:
            self._answers[order] = answer
            self.obey(order)

        def pass_on_failure(asked: Future[None]) -> None:
            if error := asked.exception():
                answer.set_exception(error)

        self.inbox.ask(obey).add_done_callback(pass_on_failure)
        return answer

    def tick(self) -> None:
        moment = now()
        self.tell(self.home.tick(moment))
        self._each(lambda output: output.tick(moment))

    def health(self, room: str) -> Health:
        return views.health(self.home, room, now(), self.instance, self.notices.current())

    def memory(self) -> dict[str, Any]:
        memory = self.home.memory(now())
        self._each(lambda output: memory.update(output.memory()))
        return memory

    def close(self) -> None:
        self.tell(self.home.stop(now()))
        self._each(lambda output: output.close())

    def _tell_one(self, event: Event) -> None:
        self._each(lambda output: output.handle(event))
        if isinstance(event, Delegated):
            self._start_work(event)
        elif isinstance(event, PartFailed):
            self._note_failure(event.part, event.error)
        elif isinstance(event, Answer) and (answer := self._answers.pop(event.order, None)):
            if event.obeyed:
                self.when_saved(lambda: answer.set_result(event.words))
            else:
                answer.set_exception(Refusal(event.words))

    def _start_work(self, work: Delegated) -> None:
        def finish(words: str, error: BaseException | None) -> None:
            self.tell(self.home.finish(work, str(error) if error else words, now(), obeyed=not error))

        def finish_later(done: Future[str]) -> None:
            self.inbox.post(lambda: finish("" if done.exception() else done.result(), done.exception()))

        try:
            if not (handler := self._handlers.get(type(work.order.command))):
                raise Refusal(f"this box cannot do `{work.order.command.command}`")
            result = handler(work.order.command, work)
        except Exception as error:
            finish("", error)
            return
        if isinstance(result, Future):
            result.add_done_callback(finish_later)
        else:
            finish(result, None)

    def _each(self, call: Callable[[Output], object]) -> None:
        for output in self.outputs:
            try:
                call(output)
            except Exception as error:
                self._note_failure(type(output).__name__, error)

    def _note_failure(self, name: str, error: Exception) -> None:
        log.error("%s failed", name, exc_info=error)
        self.notices.report("output_failed", f"an internal error in {name}; see the log", 600, about=name)
