"""Labels in the running daemon, and the teacher's queue."""

import threading

import pytest

from floorwatch.detect.detector import Detector
from floorwatch.errors import FloorwatchError
from floorwatch.home.commands import Label
from floorwatch.home.events import Delegated
from floorwatch.home.orders import Order
from floorwatch.notices import Notices
from floorwatch.store import history, lessons
from floorwatch.store.snippet import Snippet
from floorwatch.store.writer import Writer
from floorwatch.teach.profile import load_profile
from floorwatch.teach.teacher import Teacher
from tests.support import sounds
from tests.support.parts import wait_for


@pytest.fixture
def teacher(tmp_path, model):
    return Teacher(lessons.Lessons(tmp_path), model, Writer(history.open_history(tmp_path), Notices(), 7))


def heard(tmp_path, profile, sound, event_id="event-1"):
    verdict = next(iter(Detector(profile, sounds.RATE).run([sound])))
    with history.open_history(tmp_path).transaction(write=True) as db:
        history.add_near_miss(db, event_id, "bed", 1e9, verdict.score)
        history.add_clip(db, event_id, Snippet.of(verdict.event, profile.model.front))


def label(teacher, word, event_id="even"):
    command = Label(id=event_id, label=word)
    teacher.label(command, Delegated(Order("bed", command, "test"), None, "")).result(20)
    return [lesson.kind for lesson in teacher.lessons.all()]


def test_a_relabel_that_is_held_back_keeps_the_sound_though_the_clip_has_gone(teacher, tmp_path, profile):
    heard(tmp_path, profile, sounds.scene(4, falls=[2]))
    assert label(teacher, "real") == ["fall"]
    with history.open_history(tmp_path).transaction(write=True) as db:
        history.delete_clip(db, "event-1")
    assert [label(teacher, word) for word in ("real", "false", "real", "undo")] == [["fall"], [], ["fall"], []]
    assert not teacher.lessons.snippets("event-1")


def test_the_second_false_alarm_of_one_thing_silences_it_until_that_label_is_undone(teacher, tmp_path, profile):
    def alarms():
        room = load_profile(teacher.lessons, profile.model, "bed")
        return sum(verdict.fall for verdict in Detector(room, sounds.RATE).run([sounds.fridge(5)]))

    for name, sound in (("one", sounds.fridge(0)), ("other", sounds.scene(4, falls=[2], seed=7))):
        heard(tmp_path, profile, sound, f"event-{name}")
        label(teacher, "false", f"event-{name}")
    assert alarms() == 1
    heard(tmp_path, profile, sounds.fridge(1), "event-two")
    label(teacher, "false", "event-two")
    assert alarms() == 0
    label(teacher, "undo", "event-two")
    assert alarms() == 1


def test_a_relabel_that_fails_keeps_the_lesson(teacher, tmp_path, profile, monkeypatch):
    heard(tmp_path, profile, sounds.scene(4, thuds=[2]))
    assert label(teacher, "false") == label(teacher, "false") == ["normal"]
    monkeypatch.setitem(lessons.MAX_SNIPPETS, "fall", 0)
    with pytest.raises(FloorwatchError, match="at most"):
        label(teacher, "real")
    assert [lesson.kind for lesson in teacher.lessons.all()] == ["normal"]


def test_lessons_that_are_deleted_under_the_daemon_are_missed(teacher, tmp_path, profile):
    heard(tmp_path, profile, sounds.scene(4, falls=[2]))
    news = []
    teacher.start(["bed"], lambda room, profile: news.append(profile))
    label(teacher, "real")
    teacher.lessons.database.erase()
    teacher.look()
    wait_for(lambda: "deleted" in str(news[-1]))


def test_a_full_queue_refuses_and_raises_nothing(teacher):
    go_on = threading.Event()
    jobs = [teacher.run(go_on.wait) for _ in range(60)]
    assert "try again" in str(jobs[-1].exception(0))
    go_on.set()
