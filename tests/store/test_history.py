import time

from floorwatch.home.messages import OpenAlarm, replayed_alarm
from floorwatch.store import history
from floorwatch.store.snippet import Snippet
from tests.support import sounds

CLIP = Snippet(sounds.hiss(1.6), 8000, 0.7, -20, -60)


def test_clips_expire_and_rows_are_capped_but_open_alarms_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MAX_ALARMS", 2)
    database = history.open_history(tmp_path)
    alarms = [replayed_alarm("flat", "bed", time.time() - days * 86400, 0.9) for days in (9, 8, -30, 1)]
    with database.transaction(write=True) as db:
        for alarm in alarms:
            history.save_alarm(db, OpenAlarm(**dict(alarm)))
            history.add_clip(db, alarm.id, CLIP)
        history.amend(db, alarms[1].id, open=False)
        history.prune(db, keep_clips_days=7)
        kept = [(record.id, record.clip) for record in history.records(db)]
    assert kept == [(alarms[3].id, True), (alarms[2].id, False), (alarms[0].id, False)]
    assert database.path.stat().st_mode & 0o077 == 0


def test_a_newer_format_is_refused_and_left_alone(cli, tmp_path):
    database = history.open_history(tmp_path)
    with database.transaction(write=True) as db:
        db.execute("PRAGMA user_version = 99")
    before = database.path.read_bytes()
    assert "newer floorwatch" in cli("events", "--state-dir", tmp_path).stderr
    assert database.path.read_bytes() == before
