"""usage: python -m benchmarks CORPUS [peers] [live] [scale] [contacts]"""

import importlib
import platform
import sys
import tempfile
from pathlib import Path

import floorwatch  # noqa: F401 - before numpy, so that BLAS has one thread here as it has on a box

corpus, *parts = sys.argv[1:]
for part in parts or ("peers", "live", "scale", "contacts"):
    print(f"\n## {part}, on {platform.machine()}", flush=True)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        importlib.import_module(f"benchmarks.{part}").run(Path(corpus), Path(folder))
