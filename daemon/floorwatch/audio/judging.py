"""Plays one recording through the detector."""

from collections.abc import Callable, Iterator

from floorwatch.arrays import Floats
from floorwatch.audio.files import Recording
from floorwatch.detect.channels import judge_channels
from floorwatch.detect.detector import Verdict
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError


def verdicts(
    path: str, profile: RoomProfile, channel: int | None = None, on_share: Callable[[float], None] | None = None
) -> Iterator[Verdict]:
    """All that can be heard in one recording. A fault in it is raised at the end, after the verdicts."""
    with Recording(path, channel=channel) as recording:

        def blocks() -> Iterator[Floats]:
            for block in recording.blocks():
                yield block
                if on_share and recording.seconds:
                    on_share(recording.read_s / recording.seconds)

        yield from judge_channels(profile, recording.rate_hz, recording.channels, blocks())
    if recording.faults:
        raise FloorwatchError(f"{path}: {'; '.join(recording.faults)}")
