import shutil
import sqlite3
import zipfile

import numpy as np
import pytest

from floorwatch import synthesis
from floorwatch.audio.listener import RoomListener
from floorwatch.detect.detector import Detector
from floorwatch.store import lessons
from floorwatch.teach.profile import load_profile
from tests.support import sounds


@pytest.fixture
def room(cli, tmp_path):
    def run(*arguments, state="state"):
        return cli(*arguments, "--state-dir", tmp_path / state)

    def file(sound):
        return sounds.write(tmp_path / f"{len(list(tmp_path.iterdir()))}.wav", sound, 8000, "FLOAT")

    run.file = file
    run.alarms = lambda sound, **where: len(run("replay", "--json", file(sound), **where).rows)
    return run


def tinny(seed):
    """A fall that the model misses: one short slap, on a sensor with no bass."""
    sound = sounds.hiss(4, seed=seed)
    slap = synthesis.contact(np.random.default_rng(seed), 8000, corner_hz=900, spread_s=0.05, decay_s=0.3)
    synthesis.add(sound, 0.3 * np.diff(slap), 16000)
    return sound


@pytest.fixture(scope="module")
def doubtful(profile):
    return sounds.doubtful(profile)


@pytest.mark.parametrize("gain", [1, 0.02])
def test_one_shot_at_any_gain_teaches_falls_like_it(room, gain):
    assert room.alarms(tinny(1)) == 0
    result = room("enroll", "fall", room.file(np.concatenate((sounds.scene(20, thuds=range(1, 19)), tinny(0))) * gain))
    assert " at 22.0 s" in result.stdout
    assert room.alarms(tinny(1)) == 1
    assert room.alarms(sounds.scene(5, thuds=[1, 2, 3])) == 0
    assert not room("replay", "--json", "--room", "other", room.file(tinny(1))).rows


def test_a_shot_at_another_gain_is_noticed_by_the_command_and_by_the_room(room, model, tmp_path):
    def notices(gain):
        profile = load_profile(lessons.Lessons(tmp_path / "state"), model, "default")
        listener = RoomListener("default", profile, lambda *_: None)
        listener.start(8000)
        for second in range(1, 700):
            listener.hear(gain * sounds.hiss(1), second)
        return [notice.code for notice in listener.notices(700)]

    assert "another gain" not in room("enroll", "fall", room.file(sounds.scene(4, falls=[2]))).stdout
    assert (notices(2), notices(30)) == ([], ["enrolment_mismatch"])
    assert "another gain" in room("enroll", "fall", room.file(sounds.scene(4, falls=[2]) / 30)).stdout


def test_a_clip_without_an_impact_is_refused(room):
    seconds = np.arange(32000) / 8000
    hum = sum(np.sin(2 * np.pi * 140 * n * seconds) / n for n in range(1, 12)) * np.sin(np.pi * seconds) ** 8
    for sound in (sounds.hiss(4), sounds.hiss(4) + 0.2 * hum):
        result = room("enroll", "fall", room.file(sound))
        assert (result.exit_code, "no impact" in result.stderr) == (1, True)
    assert not room("enroll", "list", "--json").rows


def test_a_false_alarm_taught_as_normal_stops_until_it_is_removed(room, doubtful):
    assert "Learned 1" in room("enroll", "normal", room.file(doubtful)).stdout
    assert (room.alarms(doubtful + sounds.hiss(4, 0.002, seed=9)), room.alarms(sounds.scene(4, falls=[2]))) == (0, 1)
    room("enroll", "remove", room("enroll", "list", "--json").rows[0]["id"][:8])
    assert room.alarms(doubtful) == 1


def test_a_fall_hidden_among_normal_sounds_is_held_back(room):
    day = sounds.scene(30, falls=[15], thuds=[2, 9, 22])
    result = room("enroll", "normal", room.file(day))
    assert (result.exit_code, "at 15.0 s: it sounds just like a fall" in result.stdout) == (0, True)
    assert room.alarms(day) == 1


@pytest.mark.parametrize("enrolled", [False, True])
def test_a_thing_that_sounds_like_a_fall_is_learned_once_it_recurs_and_costs_no_fall(room, enrolled):
    falls = [sounds.scene(4, falls=[2], seed=seed) for seed in range(200, 212)]
    if enrolled:
        room("enroll", "fall", room.file(falls.pop()))
    found = room.alarms(np.concatenate(falls))
    assert "Nothing was learned" in room("enroll", "normal", room.file(np.tile(sounds.fridge(0), 2))).stdout
    assert room.alarms(sounds.fridge(2)) == 1
    assert "Learned 2" in room("enroll", "normal", room.file(np.append(sounds.fridge(0), sounds.fridge(1)))).stdout
    assert room.alarms(sounds.fridge(2)) == 0
    assert room.alarms(np.concatenate(falls)) == found > 5
    room("enroll", "fall", room.file(sounds.fridge(3)))  # so it was the sandbag after all
    assert room.alarms(sounds.fridge(2)) == 1


def test_no_run_of_lessons_loses_the_enrolled_fall(room):
    room("enroll", "fall", room.file(tinny(0)))
    for seed in range(8):
        room("enroll", "normal", room.file(tinny(seed)))
    assert room.alarms(tinny(0)) == 1


def test_export_and_import(room, tmp_path):
    room("enroll", "fall", room.file(tinny(0)))
    assert room("enroll", "export", tmp_path / "room.zip").exit_code == 0
    assert "exists" in room("enroll", "export", tmp_path / "room.zip").stderr
    for _ in range(2):
        assert room("enroll", "import", tmp_path / "room.zip", state="new").exit_code == 0
    assert len(room("enroll", "list", "--json", state="new").rows) == room.alarms(tinny(1), state="new") == 1
    (tmp_path / "cut.zip").write_bytes((tmp_path / "room.zip").read_bytes()[:999])
    assert "not a sound export" in room("enroll", "import", tmp_path / "cut.zip").stderr


def test_a_full_room_refuses_and_forgets_nothing(room, monkeypatch):
    monkeypatch.setitem(lessons.MAX_SNIPPETS, "fall", 1)
    result = room("enroll", "fall", room.file(tinny(0)), room.file(tinny(1)))
    assert (result.exit_code, "at most 1" in result.stderr) == (1, True)
    assert len(room("enroll", "list", "--json").rows) == 1


def test_lessons_are_embedded_again_for_another_encoder(room, doubtful, tmp_path):
    room("enroll", "normal", room.file(doubtful))
    shutil.copytree(tmp_path / "state", tmp_path / "old")
    with sqlite3.connect(tmp_path / "old/enrolments.db") as db:
        db.execute("UPDATE embeddings SET encoder = 'an older one', embedding = zeroblob(length(embedding))")
    assert room.alarms(doubtful, state="old") == 0


@sounds.needs_shared
def test_a_real_fall_taught_as_normal_loses_no_other(room):
    falls = sorted((sounds.SHARED / "corpus/esp32").glob("Fall*"))

    def found():
        return {row["file"] for row in room("replay", "--json", *falls).rows}

    room("enroll", "fall", falls[2])
    before = found()
    room("enroll", "normal", falls[0], *(set(falls[0].parent.iterdir()) - set(falls)))
    assert len(before) > 1
    assert found() >= before - {str(falls[0])}


def test_a_false_alarm_that_was_sure_is_taught_down_to_a_suspect(room, profile):
    candidates = (sounds.scene(4, falls=[2], seed=seed) for seed in range(300))
    door = next(
        sound
        for sound in candidates
        if any(v.sure and v.score < profile.sure + 0.05 for v in Detector(profile, 8000).run([sound]))
    )
    assert "unless a walk follows" in room("enroll", "normal", room.file(door)).stdout
    assert [row["sure"] for row in room("replay", "--json", room.file(door)).rows] == [False]


@pytest.mark.parametrize(("rate", "seconds", "words"), [(2_000_000_000, 1e-6, "48 kHz"), (8000, 60, "12 s")])
def test_a_crafted_export_is_refused(room, tmp_path, rate, seconds, words):
    room("enroll", "fall", room.file(sounds.scene(4, falls=[2])))
    room("enroll", "export", tmp_path / "room.zip")
    wav = sounds.write(tmp_path / "crafted.wav", sounds.hiss(seconds, rate=rate), rate)
    with zipfile.ZipFile(tmp_path / "room.zip") as real, zipfile.ZipFile(tmp_path / "crafted.zip", "w") as crafted:
        for name in real.namelist():
            crafted.writestr(name, wav.read_bytes() if name.endswith(".wav") else real.read(name))
    result = room("enroll", "import", tmp_path / "crafted.zip", state="new")
    assert (result.exit_code, words in result.stderr) == (1, True)
