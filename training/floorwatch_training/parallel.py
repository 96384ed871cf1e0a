"""Runs separate trainings side by side. Small networks gain more from that than from sharing cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from floorwatch.cores import cores

T = TypeVar("T")


def on_every_core(work: Callable[..., T], arguments: Sequence[tuple[Any, ...]]) -> list[T]:
    workers = min(cores(), len(arguments))
    if workers <= 1:
        return [work(*each) for each in arguments]
    # Otherwise glibc hands back the memory of each step, and a third of the time goes on fetching it again.
    for setting in ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"):
        os.environ.setdefault(setting, str(1 << 28))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(work, *zip(*arguments, strict=True)))
