"""All the flats, and their views. Pure: it takes messages and the time, and says when the page has news."""

import logging
from collections.abc import Mapping

from floorwatch.desk import views
from floorwatch.desk.flat import Flat, is_name
from floorwatch.home.clock import Moment

log = logging.getLogger(__name__)

MAX_FLATS = 5000
LOOK_AGAIN_S = 5.0  # at a flat that has sent nothing, since silence is news too


class Board:
    """`expected` are the flats that the config lists, each with its words for the carer."""

    def __init__(self, expected: Mapping[str, str], now: Moment) -> None:
        self.flats = {node: Flat(node, now, about) for node, about in expected.items()}
        self.views: dict[str, views.FlatView] = {}
        self.full = False  # a flat has been turned away
        self._due_at = dict.fromkeys(self.flats, now.at)
        self._changed = set(self.flats)
        self._encoded: dict[str, bytes] = {}

    def admit(self, node: str, now: Moment) -> Flat | None:
        """The flat of this name, which is added if it is new. None if that is no name, or there are too many."""
        if node not in self.flats and is_name(node):
            self.full = len(self.flats) >= MAX_FLATS
            if not self.full:
                self.flats[node] = Flat(node, now)
        return self.flats.get(node)

    def touch(self, flat: Flat) -> None:
        self._changed.add(flat.node)

    def tick(self, now: Moment) -> None:
        self._changed.update(node for node, at in self._due_at.items() if now.at >= at)

    def refresh(self, now: Moment) -> bool:
        """Brings the views up to date, and says whether any has changed."""
        changed, self._changed = self._changed, set()
        return sum(self._refresh(self.flats[node], now) for node in changed if node in self.flats) > 0

    def encoded(self) -> bytes:
        """The views, as a JSON list."""
        return b"[" + b",".join(self._encoded.values()) + b"]"

    def _refresh(self, flat: Flat, now: Moment) -> bool:
        node = flat.node
        flat.tidy(now)
        if flat.gone:
            del self.flats[node]
            self._due_at.pop(node, None)
            self._encoded.pop(node, None)
            return self.views.pop(node, None) is not None
        self._due_at[node] = now.at + (0 if flat.unconfirmed else LOOK_AGAIN_S)
        try:
            view = views.view(flat, now)
        except Exception:  # whatever a box has managed to send, it must cost only that box
            if node not in self.views or self.views[node].protected:
                log.exception("%s cannot be shown", node)
            trouble = views.TroubleView(kind="unreadable", words="The desk cannot show what the box sends.")
            view = views.FlatView(node=node, protected=False, troubles=[trouble])
        before, self.views[node] = self.views.get(node), view
        if view != before:
            self._encoded[node] = view.model_dump_json(exclude_defaults=True).encode()
        return view != before
