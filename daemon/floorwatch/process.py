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

from floorwatch.app import App
from floorwatch.audio.capture import Source
from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.store.lock import exclusive

log = logging.getLogger(__name__)

DISK_PATIENCE_S = 2.0


class _Dropping(QueueHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A log that nobody drains loses lines, and holds nothing up."""


def run(config: Config, sources: Callable[[App], list[Source]] | None = None) -> None:
    password = config.web.page_password() if config.web.enabled else None
    # soxr works in bursts. Shorter ones give the same sound up to 60 ms sooner, for a tenth more of its time.
    os.environ.update(SOXR_MIN_DFT_SIZE="8", SOXR_LARGE_DFT_SIZE="8")
    with exclusive(config.state_dir):
        app = App(config, Model(config.model))
        _start_log()
        if not (config.mqtt or config.contact):
            log.warning(
                "there is no [[contact]] and no [mqtt], so an alarm wakes nobody: it goes to this log and the page"
            )
        signal.signal(signal.SIGHUP, lambda *_: app.hub.inbox.post(_explain_hangup))
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: app.stop())
        sys.setswitchinterval(0.001)  # a busy page must hand the interpreter back quickly
        gc.freeze()
        app.hub.inbox.post(threading.Thread(target=_serve, args=(app, password), name="web", daemon=True).start)
        app.run(sources)


def _explain_hangup() -> None:
    log.warning("SIGHUP changes nothing, and the daemon keeps listening; restart it to read the config again")


def _serve(app: App, password: str | None) -> None:
    from floorwatch.web.server import serve  # only once the rooms are listening

    app.history.settled.wait(DISK_PATIENCE_S)  # so that the first look at the box shows what it had stored
    serve(app, password)


def _start_log() -> None:
    lines: queue.Queue[logging.LogRecord] = queue.Queue(1000)
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s", handlers=[_Dropping(lines)])
    listener = QueueListener(lines, logging.StreamHandler())
    listener.start()
    atexit.register(listener.stop)
