"""How many processes can work at once."""

import os


def cores() -> int:
    """Those that this process may use. Only Linux says which, and only there is forking safe."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
