"""Stands in for systemctl, and runs the real daemon. As with Type=notify, a restart lasts until the daemon is ready."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

root = Path(os.environ["FLOORWATCH_ROOT"])
pid_file = root / "pid"


def stop():
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        process = os.pidfd_open(int(pid_file.read_text()))
        signal.pidfd_send_signal(process, signal.SIGTERM)
        select.select([process], [], [])
    pid_file.unlink(missing_ok=True)


def start():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind("")  # to a free abstract address
        daemon = subprocess.Popen(
            [root / "opt/floorwatch/current/bin/floorwatch", "run", "--config", root / "etc/floorwatch/config.toml"],
            env=os.environ | {"HOME": str(root), "NOTIFY_SOCKET": "@" + notices.getsockname()[1:].decode()},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        pid_file.write_text(str(daemon.pid))
        while notices in select.select([notices, os.pidfd_open(daemon.pid)], [], [], 60)[0]:
            if notices.recv(100) == b"READY=1":
                return
    sys.exit("the service did not start")


if sys.argv[1] in ("disable", "stop", "restart"):
    stop()
if sys.argv[1] == "restart":
    start()
if sys.argv[1] == "show":
    print(pid_file.read_text())
