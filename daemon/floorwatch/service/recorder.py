"""Turns what happens into history entries. Every method returns at once."""

import json
import sqlite3
import time
from dataclasses import asdict
from typing import Any

from floorwatch.alarms.messages import OpenAlarm
from floorwatch.detect.detector import Verdict
from floorwatch.detect.room import RoomProfile
from floorwatch.fusion.panel import fuse
from floorwatch.store import history
from floorwatch.store.snippet import Snippet
from floorwatch.store.writer import Writer

NEAR_MISS_EVERY_S = 10.0  # so that their clips are too scattered to follow speech
NEAR_MISS_BURST = 3


class Recorder:
    def __init__(self, writer: Writer, *, keep_clips: bool) -> None:
        self._writer, self._keep_clips = writer, keep_clips
        self._allowance: dict[str, tuple[float, float]] = {}

    def alarm(self, alarm: OpenAlarm) -> None:
        self._writer.write(lambda db: history.add_alarm(db, alarm))

    def near_miss(
        self, event_id: str, room: str, at: float, verdict: Verdict, profile: RoomProfile, *, test: bool
    ) -> None:
        left, then = self._allowance.get(room, (NEAR_MISS_BURST, 0))
        now = time.monotonic()
        left = min(NEAR_MISS_BURST, left + (now - then) / NEAR_MISS_EVERY_S)
        if left >= 1:
            self._allowance[room] = left - 1, now
            self._writer.write(
                lambda db: history.add_near_miss(db, event_id, room, at, verdict.score, test), vital=False
            )
            self.evidence(event_id, verdict, profile)

    def evidence(self, event_id: str, verdict: Verdict, profile: RoomProfile) -> None:
        """Why it scored as it did. Worked out on the writer's thread."""

        def write(db: sqlite3.Connection) -> None:
            if self._keep_clips:
                history.add_clip(db, event_id, Snippet.of(verdict.event, profile.model.front))
            history.amend(db, event_id, nearest=json.dumps([asdict(n) for n in profile.nearest(verdict.embedding)]))
            if fused := fuse(verdict, profile):
                history.amend(db, event_id, clarity=fused.clarity, weights=json.dumps(fused.weights))

        self._writer.write(write, vital=False)

    def amend(self, event_id: str, **columns: Any) -> None:
        self._writer.write(lambda db: history.amend(db, event_id, **columns))

    def cleared(self, alarm: OpenAlarm, action: str, by: str) -> None:
        self.amend(alarm.id, open=False, cleared_time=time.time(), cleared_by=by)
        self.action(alarm.room, alarm.id, action, by)

    def action(self, room: str, event_id: str | None, action: str, by: str) -> None:
        at = time.time()
        self._writer.write(lambda db: history.add_action(db, at, room, event_id, action, by))

    def remember(self, key: str, value: Any) -> None:
        self._writer.write(lambda db: history.remember(db, key, value), vital=False)
