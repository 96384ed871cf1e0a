"""A whole recording, as one final verdict for each impact.

Each channel has a detector of its own, since a mix can cancel or bury a fall.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from floorwatch.arrays import Floats
from floorwatch.detect.detector import Detector
from floorwatch.detect.hold import Hold
from floorwatch.detect.rhythm import BEATS, PACE_S
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict

SAME_IMPACT_S = 0.15
WALK_KNOWN_S = BEATS * PACE_S[1]  # so long after a step, it may still turn out to have begun a walk


def judge_channels(profile: RoomProfile, rate_hz: int, channels: int, blocks: Iterable[Floats]) -> Iterator[Verdict]:
    """Takes (frames, channels) blocks. An impact counts once, by the channel on which it is most like a fall.

    Verdicts come in order of time, except that a sure fall never waits for an earlier suspect.
    """
    detectors = [Detector(profile, rate_hz) for _ in range(channels)]
    held = _Held()
    for block in blocks:
        for channel, detector in enumerate(detectors):
            held.add(detector.push(block[:, channel]))
        yield from held.release(detectors[0].decided_s, min(detector.suspect_since_s for detector in detectors))
    for detector in detectors:
        held.add(detector.flush())
    yield from held.release(math.inf, math.inf)


class _Held:
    """Verdicts that another channel, a walk or a suspect's outcome may still change."""

    def __init__(self) -> None:
        self._verdicts: list[Verdict] = []
        self._sure: list[Verdict] = []  # given already, and kept to know the same impact on other channels
        self._sure_hold, self._suspect_hold = Hold(), Hold()

    def add(self, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            if verdict.walk_began_s is not None:
                self._mark_walk(verdict.walk_began_s, verdict.event.offset_s)
            if not verdict.waiting:
                self._verdicts.append(verdict)

    def release(self, decided_s: float, suspect_since_s: float) -> Iterator[Verdict]:
        self._verdicts.sort(key=lambda verdict: verdict.event.offset_s)
        sure_s = [v.event.offset_s for v in self._verdicts if v.sure and v.event.offset_s + SAME_IMPACT_S < decided_s]
        # No walk reaches back past a fall, so what came before one need not wait for that.
        final_s = min(suspect_since_s, max([decided_s - WALK_KNOWN_S, *(at_s + 2 * SAME_IMPACT_S for at_s in sure_s)]))
        groups, self._verdicts = _same_impacts(self._verdicts), []
        for group in groups:
            best = max(group, key=lambda verdict: (verdict.sure, verdict.fall, verdict.bounce, verdict.score))
            if group[0].event.offset_s + SAME_IMPACT_S >= (decided_s if best.sure else final_s):
                self._verdicts += group
            elif all(abs(best.event.offset_s - given.event.offset_s) > SAME_IMPACT_S for given in self._sure):
                yield self._one_alarm_a_fall(best)
        self._sure = [verdict for verdict in self._sure if verdict.event.offset_s > final_s - WALK_KNOWN_S]

    def _one_alarm_a_fall(self, verdict: Verdict) -> Verdict:
        """Channels may each alarm on another impact of one fall."""
        if not verdict.fall:
            return verdict
        if verdict.sure:
            self._sure.append(verdict)
            admitted = self._sure_hold.admits(verdict.event)
        else:
            others = (v for v in (*self._sure, *self._verdicts) if v.sure)
            admitted = not any(_one_fall(v, verdict) for v in others) and self._suspect_hold.admits(verdict.event)
        return verdict if admitted else replace(verdict, fall=False, bounce=True, dropped=verdict.suspect)

    def _mark_walk(self, began_s: float, until_s: float) -> None:
        for index, verdict in enumerate(self._verdicts):
            if began_s - SAME_IMPACT_S <= verdict.event.offset_s < until_s and not (verdict.walking or verdict.fall):
                self._verdicts[index] = replace(verdict, walk_began_s=began_s)


def _one_fall(first: Verdict, second: Verdict) -> bool:
    earlier, later = sorted((first.event, second.event), key=lambda event: event.offset_s)
    hold = Hold()
    return hold.admits(earlier) and hold.covers(later)


def _same_impacts(verdicts: list[Verdict]) -> list[list[Verdict]]:
    groups: list[list[Verdict]] = []
    for verdict in verdicts:
        if groups and verdict.event.offset_s <= groups[-1][0].event.offset_s + SAME_IMPACT_S:
            groups[-1].append(verdict)
        else:
            groups.append([verdict])
    return groups
