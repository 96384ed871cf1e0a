"""Apprise, for SMS, voice calls and whatever else it reaches. It reports no answer."""

import logging

from floorwatch.contact_config import Contact
from floorwatch.errors import FloorwatchError
from floorwatch.home.contacts.calls import Call, Result
from floorwatch.outputs.contacts.channel import Channel


class Apprise(Channel):
    repeat_s = 180
    daily = 100  # no service's limit: each may cost money
    can_be_quiet = False

    def __init__(self, contact: Contact) -> None:
        """The import takes up to a second, so the probe at the start pays for it, and not the first alarm."""
        super().__init__(contact)
        try:
            import apprise
        except ImportError as error:
            raise FloorwatchError("Apprise is not installed; install floorwatch with the extra `apprise`") from error
        for name in ("apprise", "urllib3"):  # they would log the URL
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._apprise = apprise.Apprise()
        if not self._apprise.add(contact.secret("apprise")):
            raise FloorwatchError("Apprise does not understand its URL")

    def send(self, call: Call) -> Result:
        kind = "failure" if call.urgency == "siren" else "info"
        sent = self._apprise.notify(call.text, call.title, notify_type=kind, body_format="text")
        return Result() if sent else Result("Apprise could not deliver; try its URL with `apprise -vv`")

    def probe(self) -> Result:
        """Apprise can test nothing without sending."""
        return Result()
