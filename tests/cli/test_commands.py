import subprocess
import sys

import pytest

from floorwatch.home.schema import schema_text
from tests.support import sounds


def test_the_demo_says_it_is_synthetic_and_alarms_only_on_the_fall(cli):
    output = cli("demo").stdout
    assert "synthetic" in output
    assert [line.split()[2] for line in output.splitlines() if "ALARM" in line] == ["fall"]
    assert "footstep" in output and "dropped" in output


def test_help_loads_nothing_heavy():
    program = "import sys, floorwatch.cli, floorwatch_training.cli; print({'numpy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_replay_prints_alarms_or_everything_or_a_ranking(cli, tmp_path):
    file = sounds.write(tmp_path / "a.wav", sounds.scene(6, falls=[4], thuds=[1, 2]))
    (alarm,) = cli("replay", "--json", file, "--state-dir", tmp_path / "new/state").rows
    assert (alarm["file"], alarm["fall"]) == (str(file), True)
    assert not list((tmp_path / "new/state").iterdir())
    assert [row["fall"] for row in cli("replay", "--json", "--all", file).rows] == [False, False, True]
    best = cli("replay", "--json", "--rank", file).rows[0]
    assert best["offset_s"] == alarm["offset_s"]
    assert best["clarity"] < 0
    assert set(best["weights"]) == {"margin", "svm"}  # the others do not know the room
    assert cli("replay", file, "--plot", tmp_path / "plot.png").exit_code == 0
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("replay a.wav --model nowhere", "cannot use the model"),
        ("replay a.wav --mqtt a:b", "HOST:PORT"),
        ("replay a.wav --room a/b", "--room"),
        ("run --config nothing.toml", "nothing.toml: No such file"),
        ("status --state-dir .", "no floorwatch daemon is running"),
        ("events --state-dir nowhere", "No such file"),
        ("enroll import nothing.zip --state-dir .", "No such file"),
    ],
)
def test_a_failure_is_one_line(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments.split())
    assert result.exit_code == 1
    assert words in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_published_schema_is_current():
    assert (sounds.REPO / "docs/schema.json").read_text() == schema_text(), "run: make docs/schema.json"
