"""Listen to a floor sensor and raise an alarm when a person falls."""

import os

__version__ = "0.1.0"

# Both are read once, when their library loads. Nothing may leave the box, and our matrices are
# too small for a second BLAS thread to do anything but spin.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
