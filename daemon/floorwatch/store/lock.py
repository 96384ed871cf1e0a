"""One daemon to a state folder."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from floorwatch.errors import FloorwatchError
from floorwatch.store.database import make_state_dir


@contextmanager
def exclusive(state_dir: Path) -> Iterator[None]:
    """Locks the folder itself, which needs no free space and ends with the process."""
    try:
        make_state_dir(state_dir)
        folder = os.open(state_dir, os.O_RDONLY)
    except OSError:  # no reason not to listen; the history's writer names the cause
        yield
        return
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise FloorwatchError(f"another floorwatch daemon is running on the state folder {state_dir}") from error
        yield
    finally:
        os.close(folder)
