"""Keeps "covered" true: notes each check with its drop, and scores the drops again whenever the settings change."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial

from floorwatch.audio.listener import RoomListener
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch.home.clock import Moment
from floorwatch.home.commissioning import MAX_CHECKS, Check, place_key
from floorwatch.home.events import Delegated, Event, Loaded, Unsaved
from floorwatch.home.setup_commands import RemoveCheck
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.store.drops import Drops
from floorwatch.teach.profile import score_snippet
from floorwatch.teach.proposal import Proposed
from floorwatch.teach.teacher import Teacher

RETRY_S = 60.0
JUST_UNDER = 0.001  # the threshold: the most that a drop has scored if it raised no alarm


class Checks(Output):
    """Its slow work runs in turn on the teacher's thread, so each job finds the drops as the one before left them."""

    def __init__(self, hub: Hub, listeners: Mapping[str, RoomListener], teacher: Teacher) -> None:
        self._hub, self._listeners, self._teacher = hub, listeners, teacher
        self._drops = Drops(teacher.lessons)
        self._rescore_at: dict[str, float] = {}  # by room, while it is being rescored or has failed to be
        hub.delegate(RemoveCheck, self._remove)

    def note(self, room: str, place: str, drop: Proposed | None, profile: RoomProfile, settings: str) -> Future[str]:
        """`profile` and `settings` are those that judged the drop, which is None if it went unheard."""
        commissioning = self._hub.home.rooms[room].commissioning
        if len(commissioning.checks) >= MAX_CHECKS and not commissioning.check_at(place):
            raise FloorwatchError(f"a room keeps at most {MAX_CHECKS} places; delete one first")
        check = Check(place=place, found=False, margin=None, settings=settings, time=now().time)

        def job() -> str:
            self._drops.put(room, place_key(place), drop.snippet if drop else None)
            if drop:
                score = drop.score if drop.found else min(drop.score, profile.threshold - JUST_UNDER)
                check.found, check.sure, check.margin = drop.found, drop.sure, score - profile.threshold
                check.doubt = max(0.0, score_snippet(profile, drop.snippet) - score)
            outcome = "found the drop" if check.found else "heard it, but raised no alarm" if drop else "heard nothing"
            return f"{place}: the sensor {outcome}."

        return self._run(job, then=lambda: self._hub.home.rooms[room].commissioning.add(check))

    def void(self, room: str) -> None:
        """The sensor no longer hears as it did, so its drops prove nothing."""
        for check in self._hub.home.rooms[room].commissioning.checks:
            check.voided = True
        self._forget_unused_drops()
        self._hub.tell([Unsaved()])

    def handle(self, event: Event) -> None:
        if isinstance(event, Loaded):
            self._forget_unused_drops()

    def flush(self) -> None:
        for name in self._listeners:
            room = self._hub.home.rooms[name]
            settings = room.report.calibration.settings
            stale = any(check.settings != settings and not check.voided for check in room.commissioning.checks)
            if settings and stale and name not in self._rescore_at:
                self._rescore(name)

    def tick(self, now: Moment) -> None:
        self._rescore_at = {room: at for room, at in self._rescore_at.items() if at > now.at}
        self.flush()

    def _remove(self, command: RemoveCheck, work: Delegated) -> Future[str]:
        room = self._hub.home.rooms[work.order.room]
        if not (check := room.commissioning.check_at(command.place)):
            raise FloorwatchError(f"no place in {room.name} is called {command.place}")

        def job() -> str:
            self._drops.put(room.name, place_key(check.place), None)
            return f"The check at {check.place} is deleted."

        return self._run(job, then=lambda: room.commissioning.remove(check.place))

    def _rescore(self, name: str) -> None:
        room, profile = self._hub.home.rooms[name], self._listeners[name].profile
        calibration, scores = room.report.calibration, {}

        def job() -> str:
            scores.update({place: score_snippet(profile, drop) for place, drop in self._drops.of_room(name).items()})
            return ""

        def judge() -> None:
            del self._rescore_at[name]
            if room.report.calibration != calibration:  # it has changed again, and the next flush begins anew
                return
            if lost := room.commissioning.rescore(scores, calibration, threshold=profile.threshold, sure=profile.sure):
                words = f"Since an upgrade or a new setting, a fall in {name} may be missed at: {', '.join(lost)}."
                self._hub.tell(self._hub.home.announce(f"{words} Check there again, under Set up on the page.", now()))

        self._rescore_at[name] = math.inf
        self._run(job, then=judge, otherwise=lambda: self._rescore_at.update({name: now().at + RETRY_S}))

    def _forget_unused_drops(self) -> None:
        rooms = self._hub.home.rooms.values()
        wanted = {(r.name, place_key(c.place)) for r in rooms for c in r.commissioning.checks if not c.voided}

        def job() -> str:
            self._drops.keep_only(wanted)
            return ""

        self._teacher.run(job)

    def _run(
        self, job: Callable[[], str], *, then: Callable[[], None], otherwise: Callable[[], None] = lambda: None
    ) -> Future[str]:
        """`then` or `otherwise` runs on the listening loop, before anyone is answered."""

        def finish(done: Future[str]) -> None:
            if done.exception():
                otherwise()
            else:
                then()
                self._hub.tell([Unsaved()])

        future = self._teacher.run(job)
        future.add_done_callback(lambda done: self._hub.inbox.post(partial(finish, done)))
        return future
