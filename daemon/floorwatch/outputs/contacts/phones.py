"""Carries the home's requests to each contact's channel, and their results and answers back."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from floorwatch.contact_config import Contact
from floorwatch.errors import FloorwatchError
from floorwatch.home.contacts.calls import Call, Hush, Probe, Request, Result
from floorwatch.home.events import Event
from floorwatch.home.rules import ContactRule
from floorwatch.notices import Notices
from floorwatch.outputs.contacts.apprise import Apprise
from floorwatch.outputs.contacts.channel import Channel
from floorwatch.outputs.contacts.ntfy import Ntfy
from floorwatch.outputs.contacts.pushover import Pushover
from floorwatch.outputs.contacts.webhook import Webhook
from floorwatch.outputs.hub import Hub, Output, now

CHANNELS: dict[str, type[Channel]] = {"pushover": Pushover, "ntfy": Ntfy, "webhook": Webhook, "apprise": Apprise}
REPEAT_S = 60.0
LISTEN_AGAIN_S = 5.0
CLOSING_S = 4.0


def rule_of(contact: Contact, remind_s: float) -> ContactRule:
    kind = CHANNELS[name := contact.channels[0]]
    repeat_s = kind.repeat_s or min(remind_s, REPEAT_S)
    return ContactRule(contact.name, contact.after_s, name, kind.answers, repeat_s, kind.daily, kind.can_be_quiet)


class Phone:
    """One contact's channel. It is made at its first use, so a secret that cannot be read costs only this contact."""

    def __init__(self, contact: Contact, notices: Notices) -> None:
        self._contact, self._notices = contact, notices
        self._channel: Channel | None = None
        self._making = threading.Lock()
        self.awaited: dict[str, str] = {}  # replaced by the listening loop, and read by the thread that listens
        self._listener: threading.Thread | None = None

    def perform(self, request: Request) -> Result:
        """Blocks, and never raises."""
        try:
            channel = self._open()
            if isinstance(request, Call):
                return channel.send(request)
            if isinstance(request, Hush):
                return channel.hush(request)
            result = channel.probe()
            self._note("contact_unsafe", channel.warning)
        except Exception as error:
            return Result(_words(error))
        return result

    def listen(self, on_code: Callable[[str], None]) -> None:
        """Keeps a thread listening for answers while any is awaited."""
        if self.awaited and not (self._listener and self._listener.is_alive()):
            self._listener = threading.Thread(target=self._listen, args=(on_code,), name="answers", daemon=True)
            self._listener.start()

    def _listen(self, on_code: Callable[[str], None]) -> None:
        while self.awaited:
            try:
                self._open().listen(lambda: self.awaited, on_code)
            except Exception as error:
                self._note("contact_answers", f"answers cannot be read: {_words(error)}", for_s=60)
            if self.awaited:
                time.sleep(LISTEN_AGAIN_S)

    def _open(self) -> Channel:
        with self._making:
            self._channel = self._channel or CHANNELS[self._contact.channels[0]](self._contact)
        return self._channel

    def _note(self, code: str, words: str, for_s: float = 3600) -> None:
        if words:
            self._notices.report(code, f"{self._contact.name}: {words}", for_s, about=self._contact.name)


class Phones(Output):
    """Each request gets a thread, so one that hangs holds up no other. The home limits how many are under way."""

    def __init__(self, contacts: Sequence[Contact], hub: Hub) -> None:
        self._hub = hub
        self._phones = {contact.name: Phone(contact, hub.notices) for contact in contacts}
        self._under_way: set[Request] = set()

    def handle(self, event: Event) -> None:
        if isinstance(event, Call | Hush | Probe):
            self._under_way.add(event)
            threading.Thread(target=self._perform, args=(event,), name="contact", daemon=True).start()

    def flush(self) -> None:
        for name, phone in self._phones.items():
            phone.awaited = dict(self._hub.home.contacts.awaited(name))
            phone.listen(partial(self._on_code, name))

    def close(self) -> None:
        """An alarm that was raised at the last moment still gets out."""
        self._hub.inbox.work_until(lambda: all(isinstance(each, Probe) for each in self._under_way), CLOSING_S)

    def _perform(self, request: Request) -> None:
        result = self._phones[request.contact].perform(request)
        self._hub.inbox.post(lambda: self._report(request, result))

    def _report(self, request: Request, result: Result) -> None:
        hub, name = self._hub, request.contact
        self._under_way.discard(request)
        hub.tell(hub.home.contact_report(request, result, now()))
        if trouble := hub.home.contacts.lines[name].trouble:
            hub.notices.report("contact_failing", f"{name} cannot be reached: {trouble}", about=name)
        else:
            hub.notices.withdraw("contact_failing", about=name)

    def _on_code(self, contact: str, code: str) -> None:
        self._hub.inbox.post(lambda: self._hub.tell(self._hub.home.contact_answer(contact, code, now())))


def _words(error: Exception) -> str:
    """Of another kind of error, only the name is safe, since its message may quote a URL."""
    return str(error) if isinstance(error, FloorwatchError) else f"an internal error ({type(error).__name__})"
