"""Files as format 1 wrote them, with synthetic sound. Every release must open them whole: never make them anew."""

import shutil
import sqlite3
from contextlib import closing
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


def test_each_closed_alarm_gets_the_outcome_that_its_actions_show(old):
    closings = {"resolved": "acknowledged", "false_alarm": "cleared as a false alarm", "lapsed": "test lapsed"}
    with closing(sqlite3.connect(old / "events.db")) as db, db:
        for outcome, action in closings.items():
            columns = "id, kind, room, time, score, test, incident, open, cleared_time, cleared_by"
            db.execute(f"INSERT INTO events ({columns}) VALUES (?, 'alarm', 'a', 1, 1, 0, 'i', 0, 9, 'Kim')", [outcome])
            db.execute("INSERT INTO actions VALUES (NULL, 9, 'a', ?, ?, 'Kim')", (outcome, action))
    with history.open_history(old).transaction(write=True) as db:
        closed = [each.closed for each in memory.load(db, "flat12").alarms if each.closed]
        assert {each.id: each.outcome for each in closed} == {outcome: outcome for outcome in closings}
        assert [bool(history.record(db, outcome).answered_time) for outcome in closings] == [True, True, False]
