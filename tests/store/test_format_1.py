"""Files as format 1 wrote them, with synthetic sound. Every release must open them whole: never make them anew."""

import shutil
from pathlib import Path

import pytest

from floorwatch.home.inactivity import Quiet
from floorwatch.store import history, memory
from floorwatch.store.lessons import Lessons
from tests.support import sounds


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "old")


@pytest.mark.parametrize("write", [False, True])
def test_history_is_migrated_by_a_write_and_left_alone_by_a_read(old, write):
    before = (old / "events.db").read_bytes()
    with history.open_history(old).transaction(write=write) as db:
        stored, (record,) = memory.load(db, "flat12"), history.records(db)
        (alarm,) = (each.alarm for each in stored.alarms)
        assert (alarm.sure, alarm.cause, record.raised_time) == (True, "fall", alarm.time)
        assert (alarm.time.isoformat(), alarm.after) == ("2027-01-02T03:14:15.920000+00:00", "still")
        assert (record.label, record.note, record.actions[0].by) == ("real", "by the bed", "Anna")
        assert history.clip(db, alarm.id).audio.shape == (12960,)
        assert Quiet(**stored.memory["flat"]).away
    assert ((old / "events.db").read_bytes() == before) != write


def test_enrolments_and_their_export(cli, model, old, tmp_path):
    assert cli("enroll", "import", old / "export.zip", "--state-dir", tmp_path / "new").exit_code == 0
    for folder in (old, tmp_path / "new"):
        taught = Lessons(folder).taught("default", model)
        assert (len(taught.falls), len(taught.normals)) == (1, 1)


def test_a_model_folder_and_enrolments_made_with_another(cli, old, tmp_path):
    file = sounds.write(tmp_path / "a.wav", sounds.scene(5, falls=[3], thuds=[1]))
    replay = ("replay", "--json", "--all", file, "--model", old / "model")
    assert [row["score"] for row in cli(*replay).rows] == pytest.approx([0.5529, 0.841], abs=0.002)
    assert len(cli(*replay, "--state-dir", old).rows) == 2
