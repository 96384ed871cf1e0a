"""One recording gives the same alarm in every form; what cannot be read is named."""

import json
import os
import struct
import subprocess
import warnings

import numpy as np
import pytest
from scipy.io import wavfile

from floorwatch.audio.files import Recording
from floorwatch.errors import FloorwatchError
from tests.support import sounds
from tests.support.parts import FLOORWATCH, floorwatch

SCENE = sounds.scene(5, falls=[3], thuds=[1])


def falls(result):
    assert result.exit_code == 0, result.stderr
    return [round(row["offset_s"], 1) for row in result.rows]


@pytest.mark.parametrize(
    ("container", "subtype", "endian", "rate"),
    [
        *(("WAV", subtype, None, 44100) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAV", "PCM_16", None, rate) for rate in (8000, 11025, 96000, 192000)),
        ("WAV", "ULAW", None, 8000),
        *(("WAV", subtype, "BIG", 48000) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW")),
        *((container, "PCM_16", None, 48000) for container in ("WAVEX", "RF64", "W64", "FLAC", "AIFF", "AU", "CAF")),
        ("OGG", "VORBIS", None, 44100),
        ("OGG", "OPUS", None, 48000),
        ("MP3", "MPEG_LAYER_III", None, 44100),
    ],
)
def test_every_form_under_any_name(cli, tmp_path, container, subtype, endian, rate):
    sound = sounds.scene(5, falls=[3], thuds=[1], rate=rate)
    file = sounds.write(tmp_path / "sound", sound, rate, subtype, endian, container).rename(tmp_path / "ü #1.raw")
    assert falls(cli("replay", "--json", file)) == [3]


@pytest.mark.parametrize("length", [0, 16001, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize(("container", "endian"), [("WAV", "LITTLE"), ("WAV", "BIG"), ("RF64", "FILE")])
def test_a_killed_recorder_loses_nothing(cli, tmp_path, length, container, endian):
    file = sounds.write(tmp_path / "killed.wav", SCENE, 8000, "PCM_16", endian, container)
    data, form = bytearray(file.read_bytes()), ">I" if endian == "BIG" else "<I"
    struct.pack_into(form, data, 28 if container == "RF64" else data.index(b"data") + 4, length)
    struct.pack_into(form, data, 20 if container == "RF64" else 4, min(length + 36, 0xFFFFFFFF))
    file.write_bytes(data)
    assert falls(cli("replay", "--json", file)) == [3]


@pytest.mark.parametrize(
    "tags",
    [
        b"LIST" + struct.pack("<I", 400) + b"INFO" * 100,
        b"cue " + struct.pack("<I", 3) + b"abc\0" + b"id3 " + struct.pack("<I", 99) + b"x" * 99,
        b"ID3\x03\0\0\0\0\x01\x02" + b"x" * 130 + b"TAG" + b"x" * 125,
    ],
)
@pytest.mark.parametrize(("subtype", "frames"), [("PCM_16", 8000), ("PCM_24", 8001)])
def test_tags_after_the_sound_are_not_sound(tmp_path, tags, subtype, frames):
    file = sounds.write(tmp_path / "tagged.wav", SCENE[:frames], 8000, subtype)
    file.write_bytes(file.read_bytes() + tags)
    with Recording(str(file)) as recording:
        assert (sum(map(len, recording.blocks())), recording.faults) == (frames, [])


@pytest.mark.parametrize("subtype", ["FLOAT", "DOUBLE"])
@pytest.mark.parametrize("scale", [2**15, 2**23, 2**31])
def test_floats_at_integer_scale_read_as_the_clean_file(cli, tmp_path, subtype, scale):
    sound = np.concatenate((np.zeros(8000 * 20), sounds.scene(25, falls=[22])))
    clean, scaled = (
        cli("replay", "--json", sounds.write(tmp_path / "a.wav", each * sound, 8000, subtype)) for each in (1, scale)
    )
    assert (falls(scaled), scaled.rows) == ([42], clean.rows)


def test_one_wild_sample_is_named_and_rescales_nothing(cli, tmp_path):
    spoiled = SCENE.copy()
    spoiled[4000] = 1e30
    result = cli("replay", "--json", sounds.write(tmp_path / "a.wav", spoiled, 8000, "FLOAT"))
    assert "from 0.5 s on" in result.stderr
    assert result.rows == cli("replay", "--json", sounds.write(tmp_path / "a.wav", SCENE, 8000, "FLOAT")).rows


@pytest.mark.parametrize("rate", [500, 1000, 4000])
def test_a_slow_sensor_is_read_with_a_warning(tmp_path, rate):
    file = sounds.write(tmp_path / "slow.wav", sounds.scene(5, falls=[3], rate=rate), rate)
    done = floorwatch("replay", "--json", "--all", file)
    assert done.returncode == 0
    assert f"sampled at {rate} Hz" in done.stderr and "trained for" in done.stderr
    assert any(abs(json.loads(line)["offset_s"] - 3) < 0.1 for line in done.stdout.splitlines())


@pytest.mark.parametrize("channels", [(SCENE, SCENE), (SCENE, -SCENE), (0 * SCENE, sounds.hiss(5, 0.2), SCENE)])
def test_a_fall_on_any_channel_is_found_once(cli, tmp_path, channels):
    assert falls(cli("replay", "--json", sounds.write(tmp_path / "many.wav", np.stack(channels, 1)))) == [3]


def test_one_channel_can_be_picked(cli, tmp_path):
    file = sounds.write(tmp_path / "two.wav", np.stack((sounds.hiss(5), SCENE), 1))
    assert [falls(cli("replay", "--json", "--channel", n, file)) for n in (1, 2)] == [[], [3]]
    assert "no channel 3" in cli("replay", "--channel", 3, file).stderr


@pytest.mark.parametrize("length", [0, 8000, 0x80000000])
def test_standard_input_is_read_to_its_end(tmp_path, length):
    data = bytearray(sounds.write(tmp_path / "a.wav", SCENE).read_bytes())
    struct.pack_into("<I", data, 40, length)
    done = subprocess.run([*FLOORWATCH, "replay", "--json", "-"], input=data, capture_output=True, check=True)
    assert (json.loads(done.stdout)["file"], json.loads(done.stdout)["fall"]) == ("-", True)


def test_bad_files_are_named_and_stop_nothing(cli, tmp_path):
    spoiled = SCENE.copy()
    spoiled[4000] = np.nan
    sounds.write(tmp_path / "nan.wav", spoiled, 8000, "FLOAT")
    sounds.write(tmp_path / "slow.wav", SCENE, 400)
    sounds.write(tmp_path / "short.wav", SCENE[:0])
    sounds.write(tmp_path / "wide.wav", np.zeros((9, 33)))
    sounds.write(tmp_path / "z.WAV", SCENE, format="WAV")
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("hello, this is no sound")
    (tmp_path / "my phone.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99))
    result = cli("replay", "--json", tmp_path / "missing.wav", tmp_path)
    assert result.exit_code == 1
    assert [os.path.basename(row["file"]) for row in result.rows] == ["nan.wav", "z.WAV"]  # noqa: PTH119
    causes = ["No such file", "is empty", "not audio", "NaN", "holds no sound", "400 Hz", "not audio", "33 channels"]
    assert [cause in line for cause, line in zip(causes, result.stderr.splitlines(), strict=True)] == [True] * 8


def test_many_files_keep_their_order_on_several_cores(tmp_path):
    files = [str(sounds.write(tmp_path / f"{n}.wav", sounds.scene(2, falls=[1]))) for n in range(120)]
    done = subprocess.run([*FLOORWATCH, "replay", "--json", *files[:60], "missing", *files[60:]], capture_output=True)
    assert [json.loads(line)["file"] for line in done.stdout.splitlines()] == files
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


@sounds.needs_shared
def test_public_wav_forms_are_read_as_scipy_reads_them_or_refused():
    read = 0
    for path in (sounds.SHARED / "wav-forms").glob("*.wav"):
        try:
            with Recording(str(path)) as recording:
                ours = np.concatenate(list(recording.blocks()))
        except FloorwatchError as error:
            assert "sample rate" in str(error) or "not audio that can be read (" in str(error)
            continue
        if "ulaw" not in path.name:
            with warnings.catch_warnings(action="ignore"):
                theirs = wavfile.read(path)[1]
            scale = 1 if theirs.dtype.kind == "f" else 2.0 ** (8 * theirs.itemsize - 1)
            assert ours.ravel() == pytest.approx(theirs.ravel() / scale - (theirs.dtype.kind == "u"), abs=1e-6), path
            read += 1
    assert read >= 14
