"""Replays many recordings on every core, and gives what it finds in the order of the files."""

import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from floorwatch.audio.files import STDIN
from floorwatch.audio.judging import verdicts
from floorwatch.cores import cores
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict
from floorwatch.errors import FloorwatchError

WORTH_A_POOL_BYTES = 20 << 20
FILE_COSTS_BYTES = 200_000  # opening a file takes as long as reading this much
TASK_BYTES = 8 << 20


@dataclass(frozen=True)
class Job:
    """What to judge recordings with, and which events to keep."""

    model: Path | None
    state_dir: Path | None
    room: str
    channel: int | None = None
    by_fusion: bool = False
    keep: Literal["alarms", "all", "ranked"] = "alarms"


class Found(NamedTuple):
    """One event of a recording. The fields that are not None are a line of `replay --json`; see docs/replay.md."""

    file: str
    offset_s: float
    fall: bool
    score: float
    bounce: bool
    level_db: float
    floor_db: float
    sure: bool | None = None  # of an alarm
    suspect: bool | None = None
    walking: bool | None = None
    clarity: float | None = None  # near -1 for a clear fall
    weights: dict[str, float] | None = None


@cache
def profile_for(job: Job) -> RoomProfile:
    """The model with the room's lessons, loaded once."""
    model = Model(job.model)
    if job.state_dir is None:
        return RoomProfile(model)
    from floorwatch.store.lessons import Lessons
    from floorwatch.teach.profile import load_profile

    return load_profile(Lessons(job.state_dir), model, job.room, by_fusion=job.by_fusion)


def replay_files(
    paths: Sequence[str], job: Job, on_progress: Callable[[float], None]
) -> Iterator[Found | FloorwatchError]:
    """A file that fails gives its error, and the rest go on. `on_progress` is told how many files are done."""
    profile_for(job)
    workers = cores() if sys.platform == "linux" else 1  # elsewhere, forking is not safe
    sizes = [_cost(path) for path in paths]
    if workers == 1 or len(paths) == 1 or None in sizes or sum(filter(None, sizes)) < WORTH_A_POOL_BYTES:
        for index, path in enumerate(paths):
            on_progress(index)
            yield from _replay(path, job, lambda share, index=index: on_progress(index + share))  # type: ignore[misc]
        return
    import multiprocessing

    # Forked workers share the loaded model, which has no threads to lose.
    with multiprocessing.get_context("fork").Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        running: deque[tuple[int, multiprocessing.pool.AsyncResult[list[Found | FloorwatchError]]]] = deque()
        start = size = 0
        for stop in range(1, len(paths) + 1):
            size += sizes[stop - 1] or 0
            if size >= TASK_BYTES or stop == len(paths):
                running.append((stop, pool.apply_async(_replay_all, (paths[start:stop], job))))
                start, size = stop, 0
            while len(running) > (2 * workers if stop < len(paths) else 0):
                done, task = running.popleft()
                yield from task.get()
                on_progress(done)


def _cost(path: str) -> int | None:
    """The work that a file is, in bytes. None for a pipe, which only this process can read."""
    try:
        return None if path == STDIN or Path(path).is_fifo() else Path(path).stat().st_size + FILE_COSTS_BYTES
    except OSError:
        return 0


def _replay_all(paths: Sequence[str], job: Job) -> list[Found | FloorwatchError]:
    return [found for path in paths for found in _replay(path, job, None)]


def _replay(path: str, job: Job, on_share: Callable[[float], None] | None) -> Iterator[Found | FloorwatchError]:
    profile = profile_for(job)
    try:
        for verdict in verdicts(path, profile, job.channel, on_share):
            if verdict.fall or job.keep == "all" or (job.keep == "ranked" and verdict.near_miss):
                yield _found(path, verdict, job)
    except FloorwatchError as error:
        yield error


def _found(path: str, verdict: Verdict, job: Job) -> Found:
    event = verdict.event
    found = Found(
        file=path,
        offset_s=round(event.offset_s, 3),
        fall=verdict.fall,
        score=round(verdict.score, 4),
        bounce=verdict.bounce,
        level_db=round(event.level_db, 1),
        floor_db=round(event.floor_db, 1),
        sure=not verdict.suspect if verdict.fall else None,
    )
    if job.keep != "alarms":
        found = found._replace(suspect=verdict.suspect, walking=verdict.walking)
    if job.keep == "ranked":
        from floorwatch.fusion.panel import fuse

        if fused := fuse(verdict, profile_for(job)):
            found = found._replace(clarity=fused.clarity, weights=fused.weights)
    return found
