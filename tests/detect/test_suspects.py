from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwatch import synthesis
from floorwatch.detect.channels import judge_channels
from floorwatch.detect.detector import Detector
from floorwatch.detect.suspects import Suspects
from tests.support import sounds


@pytest.fixture(scope="module")
def room(profile):
    return sounds.never_sure(profile)


@pytest.fixture(scope="module")
def suspect(room):
    """At 2 s."""
    (verdict,) = Detector(room, 8000).push(sounds.scene(4, falls=[2]))
    assert verdict.waiting
    return verdict


def outcomes(room, sound):
    verdicts = judge_channels(room, 8000, 1, [sound[:, None]])
    return [(round(v.event.offset_s), "raised" if v.fall else "dropped") for v in verdicts if v.suspect]


def test_stillness_raises_it_within_45_s_and_only_once(room):
    detector, seconds = Detector(room, 8000), np.split(sounds.scene(60, falls=[2]), 60)
    news = [
        (second, v.waiting, v.fall, v.sure) for second, block in enumerate(seconds, 1) for v in detector.push(block)
    ]
    assert news == [(3, True, False, False), (43, False, True, False)]
    assert not detector.flush()


def test_the_end_of_the_stream_or_deafness_raises_it(room):
    assert outcomes(room, sounds.scene(4, falls=[2])) == [(2, "raised")]
    detector = Detector(room, 8000)
    detector.push(sounds.scene(4, falls=[2]))
    assert [verdict.fall for verdict in detector.raise_suspects() + detector.flush()] == [True]


def test_a_walk_drops_it_and_keeps_it_for_review(room):
    sound = sounds.scene(20, falls=[2]) + sounds.walk(20, 8)
    verdict, *steps = judge_channels(room, 8000, 1, [sound[:, None]])
    assert (verdict.suspect, verdict.dropped, verdict.near_miss, verdict.fall) == (True, True, True, False)
    assert [step.walking for step in steps] == [True] * 10


@pytest.mark.parametrize(
    "after",
    [
        pytest.param(sounds.walk(30, 14, steps=4), id="a few steps"),
        pytest.param(sounds.walk(30, 14, level=0.008), id="a pet or a neighbour"),
        pytest.param(sounds.walk(30, 14, pace_s=1.6), id="crawling"),
        pytest.param(
            sum(sounds.walk(30, at, steps=3, pace_s=0.22, level=0.2) for at in range(13, 28, 2)), id="banging"
        ),
        pytest.param(sounds.walk(30, 3), id="the walk that led up to it"),
    ],
)
def test_nothing_else_drops_it(room, after):
    assert (9, "raised") in outcomes(room, sounds.scene(30, falls=[9]) + after)


@pytest.mark.parametrize(("level_db", "dropped"), [(-45, False), (-32, True), (-15, False)])
def test_a_walk_must_be_as_loud_as_the_rooms_steps(suspect, level_db, dropped):
    suspects = Suspects()
    suspects.add(suspect, usual_step_db=-30)
    assert any(suspects.step(at_s, 5, level_db) for at_s in (8, 8.5, 9)) == dropped
    assert len(suspects.due(50)) == (not dropped)


def test_a_sure_fall_never_waits_behind_a_suspect(profile):
    scores = {2: profile.threshold + 0.001, 3: 1.0, 20: profile.threshold + 0.001, 26: 1.0}

    class Scripted(type(profile)):
        def weighed_by_level(self, score, event, *_):
            return scores.get(int(event.offset_s + 0.3), 0)

    room, given_s = Scripted(sounds.never_sure(profile).model), []
    blocks = np.split(sounds.scene(30, falls=[2, 3.6, 20, 26])[:, None], 300)
    fed = (given_s.append(number / 10) or block for number, block in enumerate(blocks, 1))
    alarms = [
        (round(v.event.offset_s), v.sure, round(given_s[-1])) for v in judge_channels(room, 8000, 1, fed) if v.fall
    ]
    assert alarms == [(4, True, 5), (26, True, 27), (20, False, 30)]


def test_a_suspect_on_two_channels_is_one_alarm(room):
    left, right = sounds.scene(6, falls=[2]), sounds.hiss(6, seed=1)
    synthesis.add(right, 0.5 * sounds.fall(), 12_200)
    assert sum(v.fall for v in judge_channels(room, 8000, 2, [np.column_stack((left, right))])) == 1


@settings(max_examples=8)
@given(size=st.integers(500, 200_000))
def test_block_size_changes_no_outcome(room, size):
    sound = sounds.scene(70, falls=[2, 20]) + sounds.walk(70, 8) + sounds.walk(70, 62)

    def verdicts(blocks):
        return [replace(v, event=v.event.offset_s, embedding=None) for v in Detector(room, 8000).run(blocks)]

    whole = verdicts([sound])
    assert verdicts(np.split(sound, range(size, len(sound), size))) == whole
    assert [(round(v.event), v.fall) for v in whole if v.suspect and not v.waiting] == [(2, False), (20, True)]
