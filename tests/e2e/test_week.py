import json
import subprocess
import sys

import pytest

from tests.support.sounds import REPO


@pytest.mark.soak
def test_a_week_leaves_memory_flat_and_the_disk_within_its_cap(box):
    command = [sys.executable, "-m", "tests.support.hurried", box.config, "7"]
    done = subprocess.run(command, cwd=REPO, capture_output=True, text=True, check=True)
    days = [json.loads(line) for line in done.stdout.splitlines()]
    alarms = box.events()
    print(*days, f"{len(alarms)} alarms", sep="\n")
    assert len(alarms) == 6 * 24 * 6  # one for each fall, and none for a walk
    assert "Traceback" not in done.stderr
    assert len(days) == 7
    assert days[-1]["memory_mb"] - days[1]["memory_mb"] < 3
    assert max(day["disk_mb"] for day in days) < 50
    assert days[-1]["written_mb"] < 10
