"""Several channels of one recording. Each has a detector of its own, since a mix can cancel or bury a fall."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from floorwatch.arrays import Floats
from floorwatch.detect.detector import Detector, Verdict
from floorwatch.detect.hold import Hold
from floorwatch.detect.room import RoomProfile

SAME_IMPACT_S = 0.15


def judge_channels(profile: RoomProfile, rate_hz: int, channels: int, blocks: Iterable[Floats]) -> Iterator[Verdict]:
    """Takes (frames, channels) blocks. An impact counts once, by the channel on which it is most like a fall."""
    if channels == 1:
        yield from Detector(profile, rate_hz).run(block[:, 0] for block in blocks)
        return
    hold = Hold()
    for verdict in _best_of_each(profile, rate_hz, channels, blocks):
        like_a_fall = verdict.fall or verdict.bounce
        fall = like_a_fall and hold.admits(verdict.event)
        yield replace(verdict, fall=fall, bounce=like_a_fall and not fall)


def _best_of_each(profile: RoomProfile, rate_hz: int, channels: int, blocks: Iterable[Floats]) -> Iterator[Verdict]:
    detectors = [Detector(profile, rate_hz) for _ in range(channels)]
    waiting: list[Verdict] = []

    def settled(before_s: float) -> Iterator[Verdict]:
        waiting.sort(key=lambda verdict: verdict.event.offset_s)
        while waiting and (last_s := waiting[0].event.offset_s + SAME_IMPACT_S) < before_s:
            same = [verdict for verdict in waiting if verdict.event.offset_s <= last_s]
            del waiting[: len(same)]
            yield max(same, key=lambda verdict: (verdict.fall or verdict.bounce, verdict.score))

    for block in blocks:
        for channel, detector in enumerate(detectors):
            waiting += detector.push(block[:, channel])
        yield from settled(detectors[0].decided_s)
    for detector in detectors:
        waiting += detector.flush()
    yield from settled(math.inf)
