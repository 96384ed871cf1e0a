"""A backup and a restore beside the running daemon lose nothing, and reopen nothing."""

import shutil
import sqlite3
import zipfile
from pathlib import Path

import pytest

from floorwatch.store.lessons import Lessons
from tests.support import sounds
from tests.support.parts import wait_for


@pytest.fixture
def old(tmp_path):
    """A state folder of format 1, with an open alarm, its clip, and two lessons."""
    return shutil.copytree(Path(__file__).parent / "store/format_1", tmp_path / "old")


@pytest.fixture
def saved(cli, old, tmp_path):
    assert cli("backup", tmp_path / "saved.zip", "--state-dir", old).exit_code == 0
    return tmp_path / "saved.zip"


def test_a_backup_keeps_the_format_and_no_clip(cli, old, tmp_path):
    before = (old / "events.db").read_bytes()
    cli("backup", file := tmp_path / "a.zip", "--state-dir", old)
    assert ((old / "events.db").read_bytes(), file.stat().st_mode & 0o77) == (before, 0)
    zipfile.ZipFile(file).extractall(tmp_path / "copy")
    db = sqlite3.connect(tmp_path / "copy/events.db")
    queries = "PRAGMA user_version", "SELECT COUNT(*) FROM events", "SELECT COUNT(*) FROM clips"
    assert [db.execute(query).fetchone()[0] for query in queries] == [1, 1, 0]
    (audio,) = sqlite3.connect(old / "events.db").execute("SELECT audio FROM clips").fetchone()
    assert audio[9000:9064] not in (tmp_path / "copy/events.db").read_bytes()
    assert "--force" in cli("backup", file, "--state-dir", old).stderr
    assert "No such file" in cli("backup", file, "--force", "--state-dir", tmp_path / "typo").stderr


def test_a_new_box_gets_history_and_lessons_once(cli, model, old, saved, tmp_path):
    new = ("--state-dir", tmp_path / "new")
    assert "now closed: 1" in cli("restore", saved, *new).stdout
    assert "Restored 0 alarms and near misses, and 0 entries" in cli("restore", saved, *new).stdout
    ((was,), (now,)) = (cli("events", "--json", *place).rows for place in (("--state-dir", old), new))
    assert {key for key in was if was[key] != now[key]} == {"open", "outcome", "cleared_by", "cleared_time", "clip"}
    assert Lessons(tmp_path / "new").all() == Lessons(old).all()
    assert len(Lessons(tmp_path / "new").taught("default", model).falls) == 1


def test_a_damaged_store_is_set_aside_and_restored(cli, old, saved):
    (old / "enrolments.db").write_bytes(b"rubbish" * 999)
    assert "enrolments.db" in cli("backup", saved, "--force", "--state-dir", old).stderr
    assert "was damaged" in cli("restore", saved, "--state-dir", old).stdout
    assert len(Lessons(old).all()) == 2


def test_what_is_no_whole_backup_changes_nothing(cli, old, saved, tmp_path):
    (tmp_path / "cut.zip").write_bytes(saved.read_bytes()[:-99])
    with sqlite3.connect(old / "events.db") as db:
        db.execute("PRAGMA user_version = 99")
    cli("backup", tmp_path / "newer.zip", "--state-dir", old)
    for file, words in (("cut.zip", "not a whole backup"), ("newer.zip", "newer"), ("old/export.zip", "enroll import")):
        result = cli("restore", tmp_path / file, "--state-dir", tmp_path / "new")
        assert (result.exit_code, words in result.stderr, (tmp_path / "new").exists()) == (1, True, False)


def test_beside_the_running_daemon(box, cli, tmp_path):
    def run(*arguments):
        result = cli(*arguments, "--config", box.config)
        assert result.exit_code == 0, result.stderr
        return result

    def history():
        return [(row["id"], row["open"]) for row in run("events", "--json").rows]

    def enrolled():
        return "never_enrolled" not in str(box.room()["health"]["notices"])

    answered = box.start().test_alarm()
    run("enroll", "fall", sounds.write(tmp_path / "fall.wav", sounds.scene(5, falls=[3])))
    wait_for(lambda: history() and enrolled())
    run("backup", tmp_path / "a.zip")
    run("ack", answered)
    run("enroll", "remove", run("enroll", "list", "--json").rows[0]["id"])
    since = box.test_alarm()
    wait_for(lambda: history() == [(since, True), (answered, False)] and not enrolled())
    run("restore", tmp_path / "a.zip")
    wait_for(enrolled)
    assert history() == [(since, True), (answered, False)]
    assert [alarm["id"] for alarm in box.room()["state"]["alarms"]] == [since]
