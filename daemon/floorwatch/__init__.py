"""Listen to a floor sensor and raise an alarm when a person falls."""

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from floorwatch.library import Fall, find_falls, stream_falls

__all__ = ["Fall", "find_falls", "stream_falls"]
__version__ = "0.1.0"

# Both are read once, when their library loads. Nothing may leave the box, and our matrices are
# too small for a second BLAS thread to do anything but spin.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def __getattr__(name: str) -> Any:
    """The library loads on first use, so that `floorwatch --help` and the readers of sound start without numpy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from floorwatch import library

    return getattr(library, name)
