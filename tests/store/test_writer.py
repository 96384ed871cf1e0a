import sqlite3
import threading

import pytest

from floorwatch.home.messages import OpenAlarm, replayed_alarm
from floorwatch.notices import Notices
from floorwatch.store import history, writer
from floorwatch.store.database import Database, StoreError
from tests.support.parts import wait_for


def test_a_missing_column_is_named_and_is_no_damage_and_the_alarm_waits(tmp_path, monkeypatch, request):
    monkeypatch.setattr(writer, "RETRY_S", 0.05)
    database, notices, failed = history.open_history(tmp_path), Notices(), threading.Event()
    with database.transaction(write=True) as db:
        db.execute("ALTER TABLE events DROP COLUMN model")
    saving = writer.Writer(database, notices, 7)
    saving.start(writer.Callbacks(lambda db: None, failed.set, pytest.fail))
    request.addfinalizer(saving.close)
    alarm = OpenAlarm(**dict(replayed_alarm("flat", "bed", 1e9, 0.9)))
    saving.write(lambda db: history.save_alarm(db, alarm))
    assert failed.wait(10) and "no column named model" in notices.current()[0].message
    with sqlite3.connect(database.path, timeout=10) as db:
        db.execute("ALTER TABLE events ADD COLUMN model TEXT")
    wait_for(lambda: not notices.current())
    with database.transaction() as db:
        assert [record.id for record in history.records(db)] == [alarm.id]
    assert not list(tmp_path.glob("*damaged*"))


def test_a_migration_that_fails_leaves_the_file_as_it_was(tmp_path):
    first = "CREATE TABLE notes (text)"
    with Database(tmp_path / "a.db", [first]).transaction(write=True) as db:
        db.execute("INSERT INTO notes VALUES ('kept')")
    before = (tmp_path / "a.db").read_bytes()
    broken = Database(tmp_path / "a.db", [first, "DELETE FROM notes; DROP TABLE nothing"])
    with pytest.raises(StoreError) as failure, broken.transaction(write=True):
        pass
    assert not failure.value.damaged and (tmp_path / "a.db").read_bytes() == before
