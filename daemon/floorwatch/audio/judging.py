"""Plays one recording through the detector."""

import logging
from collections.abc import Callable, Iterator

from floorwatch.arrays import Floats
from floorwatch.audio.files import Recording
from floorwatch.audio.samples import low_rate_warning
from floorwatch.detect.channels import judge_channels
from floorwatch.detect.detector import Verdict
from floorwatch.detect.room import RoomProfile
from floorwatch.errors import FloorwatchError

log = logging.getLogger(__name__)


def verdicts(
    path: str, profile: RoomProfile, channel: int | None = None, on_share: Callable[[float], None] | None = None
) -> Iterator[Verdict]:
    """The final verdict on each event of a recording. A fault in the file is raised at the end, after the verdicts.

    `on_share` is told how much of the file has been read, from 0 to 1.
    """
    with Recording(path, channel=channel) as recording:
        if warning := low_rate_warning(recording.rate_hz, profile.model.front.rate_hz):
            log.warning("Warning: %s: %s.", path, warning)

        def blocks() -> Iterator[Floats]:
            for block in recording.blocks():
                yield block
                if on_share:
                    on_share(recording.share_read)

        yield from judge_channels(profile, recording.rate_hz, recording.channels, blocks())
    if recording.faults:
        raise FloorwatchError(f"{path}: {'; '.join(recording.faults)}")
