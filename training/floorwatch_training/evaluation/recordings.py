"""False alarms a day, from a user's own long recordings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from floorwatch.audio.files import Recording
from floorwatch.detect.channels import judge_channels
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import read_table, seconds_in
from floorwatch_training.evaluation.trials import Rate, Share

NOTED_WITHIN_S = 3.0  # times that people note are rougher than the detector's


def read_fall_times(table: Path, paths: Sequence[str]) -> dict[Path, list[float]]:
    """Rows of `path` (from the table's folder) and `offset_s`."""
    known, times = {Path(path).resolve() for path in paths}, defaultdict(list)
    for line, row in read_table(table, ("path", "offset_s")):
        path = (table.parent / row.get("path", "").replace("\\", "/")).resolve()
        if path not in known:
            raise FloorwatchError(f"{table} line {line}: {path} is not among the recordings")
        times[path].append(seconds_in(row.get("offset_s", ""), f"{table} line {line}"))
    return times


def measure(paths: Sequence[str], falls: dict[Path, list[float]], profile: RoomProfile) -> Iterator[str]:
    found, false = Share(count=0, of=0), Rate(count=0, hours=0)
    for path in paths:
        with Recording(path) as recording:
            verdicts = judge_channels(profile, recording.rate_hz, recording.channels, recording.blocks())
            alarms_s = [verdict.event.offset_s for verdict in verdicts if verdict.fall]
        if recording.faults:
            raise FloorwatchError(f"{path}: {recording.faults[0]}")
        false.hours += recording.read_s / 3600
        times_s = falls.get(Path(path).resolve(), [])
        for at_s in times_s:
            hit = any(abs(alarm_s - at_s) <= NOTED_WITHIN_S for alarm_s in alarms_s)
            found.count, found.of = found.count + hit, found.of + 1
            if not hit:
                yield f"missed: {path} at {at_s:.1f} s"
        for alarm_s in alarms_s:
            if all(abs(alarm_s - at_s) > NOTED_WITHIN_S for at_s in times_s):
                false.count += 1
                yield f"false alarm: {path} at {alarm_s:.1f} s"
    if found.of:
        yield f"falls found: {found}"
    yield f"false alarms: {false.per(24, 'a day')}"
