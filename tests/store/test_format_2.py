"""Files as format 2 wrote them, with synthetic sound. Every release must open them whole."""

import json
import shutil
from pathlib import Path

import pytest

from floorwatch.desk.carers import Carers
from floorwatch.home import events
from floorwatch.home.rules import ContactRule
from floorwatch.store import history, memory, protection
from floorwatch.store.drops import Drops
from floorwatch.store.lessons import Lessons
from tests.support import sounds
from tests.support.flat import Flat


@pytest.fixture
def old(tmp_path):
    for name in ("events.db", "enrolments.db"):
        shutil.copy(Path(__file__).with_name("format_2") / name, tmp_path)
    return tmp_path


def test_history(old):
    with history.open_history(old).transaction(write=True) as db:
        call, fall = history.records(db, near_misses=False)
        assert (fall.outcome, fall.label, fall.note, fall.clip) == ("false_alarm", "false", "the door", True)
        assert (call.cause, call.open, call.taken_by, call.reopened) == ("help", True, "Anna", 1)
        assert fall.model and fall.answered_time > fall.raised_time
        assert "deaf" in {standing.reason for standing in protection.by_room(db)["bedroom"]}


def test_a_home_goes_on_from_it(old):
    with history.open_history(old).transaction() as db:
        stored = memory.load(db, "flat12")
    unsent = [json.loads(payload)["seq"] for _, payload in stored.memory["outbox"]]
    flat = Flat(rooms=("bedroom",), contacts=(ContactRule("Anna"),))
    flat.wall = stored.alarms[-1].alarm.taken_time.timestamp() + 20
    flat.start(stored)
    (alarm,) = flat.state("bedroom").alarms
    assert (alarm.notes[-1].text, flat.home.inactivity.message().away) == ("ten minutes", True)
    assert flat.home.contacts.calling.callouts[alarm.incident].of("Anna").calls == 1
    assert [*unsent, flat.last(events.Started).seq] == list(range(1, len(unsent) + 2))


def test_enrolments(old, model):
    lessons = Lessons(old)
    with history.open_history(old).transaction() as db:
        shelved = history.records(db, near_misses=False)[1].id
    assert (len(lessons.taught("bedroom", model).falls), len(lessons.snippets(shelved))) == (1, 1)
    assert list(Drops(lessons).of_room("bedroom")) == ["bedside"]


def test_a_backup(cli, old, tmp_path):
    result = cli("restore", Path(__file__).with_name("format_2") / "backup.zip", "--state-dir", tmp_path / "new")
    assert result.exit_code == 0 and "Restored 2 alarms" in result.stdout
    assert Lessons(tmp_path / "new").all() == Lessons(old).all() != []


def test_the_desks_carers():
    carers = Carers(Path(__file__).with_name("format_2") / "carers.json")
    assert carers.accepts("zoë", "a night on the desk") and not carers.accepts("zoë", "another password")


def test_a_model_folder_with_a_judge(cli, tmp_path):
    file = sounds.write(tmp_path / "a.wav", sounds.scene(5, falls=[3], thuds=[1]), 8000, "FLOAT")
    rows = cli("replay", "--json", "--all", file, "--model", Path(__file__).with_name("format_2") / "model").rows
    assert [row["score"] for row in rows] == pytest.approx([0.5012, 0.6966], abs=0.002)
