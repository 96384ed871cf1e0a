"""Runs separate trainings side by side. Small networks gain more from that than from sharing cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def on_every_core(work: Callable[..., T], arguments: Sequence[tuple[Any, ...]]) -> list[T]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if min(cores, len(arguments)) <= 1:
        return [work(*each) for each in arguments]
    with ProcessPoolExecutor(min(cores, len(arguments)), multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(work, *zip(*arguments, strict=True)))
