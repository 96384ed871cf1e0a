import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.detect.bank import Bank, Rule
from floorwatch.detect.detector import Detector
from floorwatch.detect.features import LogMel, band_edges_hz
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.model import Model
from floorwatch.errors import FloorwatchError
from tests.support import sounds


def alarms(profile, sound, rate=8000):
    return [round(v.event.offset_s) for v in Detector(profile, rate).run([sound]) if v.fall]


def test_a_tone_lands_in_its_band():
    front = FrontEnd()
    tone = np.sin(2 * np.pi * band_edges_hz(front)[21] / 8000 * np.arange(front.window_samples), dtype=np.float32)
    log_mel = LogMel(front)(tone + 0.3)
    assert log_mel.shape == (80, 40)
    assert set(log_mel.argmax(axis=1)) == {20}
    assert log_mel.max() == 0


def test_the_two_rules():
    bank = Bank(np.array([[3.0], [4.0], [0.0], [9.0]], np.float32), ["door", "door", "fall", "fall"])
    point = np.array([2.0], np.float32)
    assert bank.score(point, Rule(kind="margin", k=1)) == pytest.approx(1 / 3)
    assert bank.score(point, Rule(kind="vote", k=3)) == pytest.approx(1 / 3)
    assert bank.score(point + 2, Rule(kind="vote", k=2)) == 0


@given(rate=st.sampled_from([8000, 16000, 44100, 48000]), size=st.integers(100, 30_000))
def test_block_size_never_changes_a_verdict(profile, rate, size):
    sound = sounds.scene(5, falls=[3], thuds=[0.3, 1.2], rate=rate)

    def verdicts(blocks):
        return [(v.event.offset_s, v.score, v.fall) for v in Detector(profile, rate).run(blocks)]

    assert verdicts(np.split(sound, range(size, len(sound), size))) == verdicts([sound]) != []


@given(fed_s=st.floats(2.5, 2.9))
def test_it_knows_how_much_sound_the_next_verdict_needs(profile, fed_s):
    sound, fed = sounds.scene(4, falls=[2]), round(fed_s * 8000)
    detector = Detector(profile, 8000)
    detector.push(sound[:15000])
    assert detector.awaited_s == np.inf
    assert not detector.push(sound[15000:fed])
    last = fed + round(detector.awaited_s * 8000) - 1
    assert not detector.push(sound[fed:last])
    assert detector.push(sound[last : last + 1])[0].fall


def test_one_fall_is_one_alarm_and_a_later_fall_is_another(profile):
    assert alarms(profile, sounds.scene(12, falls=[2, 3.6, 8])) == [2, 8]


def test_a_faint_false_alarm_does_not_hide_the_fall_after_it(profile):
    assert alarms(profile, sounds.scene(6, falls=[4]) + 0.1 * sounds.scene(6, falls=[2])) == [2, 4]


@pytest.mark.parametrize(("gain", "offset"), [(0.001, 0), (30, 0), (0.05, 0.4)])
def test_gain_and_offset_through_the_resampler(profile, gain, offset):
    sound = np.concatenate((np.zeros(44100, np.float32), sounds.scene(4, falls=[2], rate=44100) * gain + offset))
    assert [(round(v.event.offset_s), v.fall) for v in Detector(profile, 44100).run([sound])] == [(3, True)]


def test_garbage_spoils_nothing_after_it(profile):
    sound = sounds.scene(5, falls=[3], rate=44100)
    sound[20000:20003] = np.nan, np.inf, 1e30
    assert alarms(profile, sound, 44100) == [3]


@pytest.mark.parametrize("name", ["manifest.json", "encoder.onnx", "bank.npz", "scorers.npz"])
def test_a_damaged_model_names_the_file(model, tmp_path, name):
    folder = shutil.copytree(model.folder, tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(FloorwatchError, match=name):
        Model(folder)


def test_a_newer_format_is_refused(model, tmp_path):
    manifest = shutil.copytree(model.folder, tmp_path / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 3}))
    with pytest.raises(FloorwatchError, match="format"):
        Model(manifest.parent)
