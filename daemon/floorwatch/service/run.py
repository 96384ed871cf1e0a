"""Runs a daemon as a process: the log, signals, the lock and the page."""

import atexit
import gc
import logging
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from logging.handlers import QueueHandler, QueueListener

from floorwatch.audio.capture import Source
from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.service.daemon import Daemon
from floorwatch.store.lock import exclusive

log = logging.getLogger(__name__)


class _Dropping(QueueHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A log that nobody drains loses lines, and holds nothing up."""


def run(config: Config, sources: Callable[[Daemon], list[Source]] | None = None) -> None:
    password = config.web.page_password() if config.web.enabled else None
    # soxr works in bursts. Shorter ones give the same sound up to 60 ms sooner, for a tenth more of its time.
    os.environ.update(SOXR_MIN_DFT_SIZE="8", SOXR_LARGE_DFT_SIZE="8")
    with exclusive(config.state_dir):
        daemon = Daemon(config, Model(config.model))
        _start_log()
        if not config.mqtt:
            log.warning("there is no [mqtt] table, so alarms go to this log and the page only")
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: daemon.stop())
        sys.setswitchinterval(0.001)  # a busy page must hand the interpreter back quickly
        gc.freeze()
        daemon.post(threading.Thread(target=_serve, args=(daemon, password), name="web", daemon=True).start)
        daemon.run(sources)


def _serve(daemon: Daemon, password: str | None) -> None:
    from floorwatch.web.server import serve  # only once the rooms are listening

    serve(daemon, password)


def _start_log() -> None:
    lines: queue.Queue[logging.LogRecord] = queue.Queue(1000)
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s", handlers=[_Dropping(lines)])
    listener = QueueListener(lines, logging.StreamHandler())
    listener.start()
    atexit.register(listener.stop)
