"""How replay and the library show suspects and walks."""

import pytest

from floorwatch import find_falls
from floorwatch.replay import files, plot
from tests.support import sounds

# A walk follows the first fall, and nothing the second.
SCENE = sounds.scene(24, falls=[2, 20]) + sounds.walk(24, 6)


@pytest.fixture
def doubting(profile, monkeypatch):
    """A model for which every fall is a suspect."""
    model = sounds.never_sure(profile).model
    monkeypatch.setattr(files, "Model", lambda folder: model)
    yield model
    files.profile_for.cache_clear()


@pytest.fixture
def file(tmp_path):
    return sounds.write(tmp_path / "a.wav", SCENE, sounds.RATE, "FLOAT")


def test_a_sure_fall_says_so(cli, file):
    assert [(round(row["offset_s"]), row["sure"]) for row in cli("replay", "--json", file).rows] == [
        (2, True),
        (20, True),
    ]
    assert "suspect" not in cli("replay", file).stdout


def test_a_suspect_is_given_once_with_its_outcome(cli, doubting, file):
    (alarm,) = cli("replay", "--json", file).rows
    assert (round(alarm["offset_s"]), alarm["sure"]) == (20, False)
    (fall,) = find_falls(SCENE, sounds.RATE, model=doubting)
    assert (fall.offset_s, fall.score, fall.sure) == (alarm["offset_s"], alarm["score"], False)
    rows = cli("replay", "--json", "--all", file).rows
    assert [(round(row["offset_s"]), row["fall"]) for row in rows if row["suspect"]] == [(2, False), (20, True)]
    steps_s = [row["offset_s"] for row in rows if row["walking"]]
    assert len(steps_s) >= 5 and all(5 < at_s < 12 for at_s in steps_s)


def test_the_text_and_the_plot_tell_them_apart(cli, doubting, file, tmp_path):
    text = cli("replay", "--all", file, "--plot", tmp_path / "a.svg").stdout
    assert "dropped because a walk followed" in text and "no walk followed" in text and " step " in text
    picture = (tmp_path / "a.svg").read_text()
    assert {kind for kind in plot.MARKS if kind in picture} >= {"step of a walk", "suspect, dropped", "suspect, raised"}
