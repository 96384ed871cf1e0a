from dataclasses import replace

import numpy as np

from floorwatch.detect.bank import Bank
from floorwatch.detect.detector import Detector
from floorwatch.detect.fingerprint import FREQUENCIES
from floorwatch.detect.room import Normals
from floorwatch.fusion import panel
from tests.support import sounds


def test_scorers_speak_once_they_know_the_room(profile):
    *steps, fall = Detector(profile, 8000).run([sounds.scene(30, falls=[28], thuds=range(1, 26))])
    assert set(panel.fuse(fall, profile).weights) == {"margin", "svm", "level"}
    fused = panel.fuse(
        fall,
        replace(
            profile,
            normals=Normals(
                Bank(np.array([step.embedding for step in steps]), ["normal"] * 25),
                np.ones(25),
                np.zeros((25, FREQUENCIES), np.uint8),
            ),
        ),
    )
    assert set(fused.weights) == set(panel.SCORERS)
    assert fused.clarity < -0.5


def test_a_failing_scorer_leaves_the_decision_to_the_knn(profile, monkeypatch):
    (fall,) = Detector(replace(profile, decider=panel.decide), 8000).run([sounds.scene(4, falls=[2])])
    monkeypatch.setattr(panel, "opinions", None)
    assert fall.fall
    assert [panel.decide(replace(fall, score=profile.threshold + step), profile) for step in (0.01, -0.01)] == [
        True,
        False,
    ]
