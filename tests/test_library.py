"""`find_falls` and `stream_falls` give replay's alarms for any usual array."""

import doctest
import subprocess
import sys

import numpy as np
import pytest

from floorwatch import find_falls, stream_falls
from floorwatch.errors import FloorwatchError
from tests.support import sounds

RATE = 44100
SCENE = sounds.scene(12, falls=[3, 9], thuds=[1], rate=RATE)
FORMS = {
    "float32": SCENE,
    "float64": SCENE.astype(np.float64),
    "float16": SCENE.astype(np.float16),
    "big-endian": (SCENE * 2**15).astype(">i2"),
    "int16": (SCENE * 2**15).astype(np.int16),
    "uint16": (SCENE * 2**15 + 2**15).astype(np.uint16),
    "int32": (SCENE * 2**31).astype(np.int32),
    "uint32": (SCENE.astype(np.float64) * 2**31 + 2**31).astype(np.uint32),
    "24 bits in int32": (SCENE * 2**23).astype(np.int32),
    "a list of 16-bit values": (SCENE * 2**15).astype(int).tolist(),
    "floats at 32-bit scale": SCENE * 2**31,
    "a column": SCENE[:, None],
    "a row": SCENE[None],
    "frames by channels": np.stack((0 * SCENE, SCENE), 1),
    "channels by frames": np.stack((SCENE, -SCENE)),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_type_and_layout_gives_replays_alarms(cli, tmp_path, form):
    rows = cli("replay", "--json", sounds.write(tmp_path / "a.wav", SCENE, RATE, "FLOAT")).rows
    assert [round(row["offset_s"]) for row in rows] == [3, 9]
    sound, before = FORMS[form], np.array(FORMS[form])
    blocks = np.array_split(before, 37, axis=int(np.argmax(before.shape)))
    for falls in (find_falls(sound, RATE), list(stream_falls(blocks, RATE))):
        assert [(fall.offset_s, fall.sure) for fall in falls] == [(row["offset_s"], row["sure"]) for row in rows]
        assert [fall.score for fall in falls] == pytest.approx([row["score"] for row in rows], abs=0.02)
    assert np.array_equal(sound, before)


def test_a_stream_gives_a_sure_fall_without_reading_on():
    blocks = iter(np.array_split(SCENE, 120))
    assert round(next(stream_falls(blocks, RATE)).offset_s) == 3
    assert len(list(blocks)) >= 120 - 45


def test_no_sound_holds_no_fall():
    assert find_falls([], RATE) == find_falls(np.zeros((0, 2), np.int32), RATE) == list(stream_falls([[]], RATE)) == []


def test_a_model_may_be_a_string_a_path_or_loaded(model):
    assert len({tuple(find_falls(SCENE, RATE, model=each)) for each in (str(model.folder), model.folder, model)}) == 1
    with pytest.raises(FloorwatchError, match="cannot use the model"):
        stream_falls([], RATE, model="nowhere")


@pytest.mark.parametrize(
    ("samples", "rate_hz", "error", "words"),
    [
        (SCENE, 0, ValueError, "sample rate of 0 Hz"),
        (SCENE, float("nan"), ValueError, "sample rate"),
        (np.zeros((40, 9000)), RATE, ValueError, "40 channels"),
        (np.zeros((2, 2, 2)), RATE, ValueError, "shaped"),
        ("fall.wav", RATE, TypeError, "floats or integers, not str"),
        (SCENE.tobytes(), RATE, TypeError, "floats or integers, not bytes"),
        (SCENE.astype(complex), RATE, TypeError, "complex"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_sound_is_refused(samples, rate_hz, error, words):
    with pytest.raises(error, match=words):
        find_falls(samples, rate_hz)


def test_a_stream_cannot_change_its_channels():
    with pytest.raises(ValueError, match="same channels"):
        list(stream_falls([np.zeros((99, 2)), np.zeros(99)], RATE))


def test_doubtful_input_is_warned_of():
    spoiled = SCENE.copy()
    spoiled[99] = np.nan
    with pytest.warns(UserWarning, match="NaN"):
        assert len(find_falls(spoiled, RATE)) == 2
    with pytest.warns(UserWarning, match="sampled at 500 Hz"):
        find_falls(sounds.hiss(3, rate=500), 500)


def test_it_needs_no_decoder_card_or_broker():
    program = "import sys, floorwatch; floorwatch.find_falls([], 8000)\n"
    program += "print({'av', 'sounddevice', 'paho'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_the_examples_in_the_docs():
    failed, attempted = doctest.testfile(str(sounds.REPO / "docs/library.md"), module_relative=False)
    assert not failed and attempted > 8
