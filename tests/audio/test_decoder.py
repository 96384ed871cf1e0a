"""Whatever was streamed, joined or cut is read to its real end, or the loss is named."""

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.audio.files import Recording
from floorwatch.errors import FloorwatchError
from tests.support import sounds
from tests.support.parts import FLOORWATCH

RATE, SECONDS, FALL_S = 16000, 12, 9
SCENE = sounds.scene(SECONDS, falls=[FALL_S], rate=RATE)
FORMS = {
    "wav": "-f wav",
    "24-bit wav": "-f wav -c:a pcm_s24le",
    "rf64": "-f wav -rf64 always",
    "adpcm": "-f wav -c:a adpcm_ima_wav",
    "gsm": "-f wav -c:a libgsm_ms -ar 8000",
    "wave64": "-f w64",
    "aiff": "-f aiff",
    "caf": "-f caf",
    "flac": "-f flac",
    "mp3": "-f mp3 -q:a 2",
    "ogg": "-f ogg -c:a libvorbis",
    "opus": "-f opus",
    "aac": "-f adts",
    "m4a": "-f ipod",
    "video": "-f lavfi -i color=s=16x16:r=1:d=12 -c:v mpeg4 -f mp4",
    "webm": "-f webm",
}
NEED_TO_SEEK = {"m4a", "video"}


@pytest.fixture(scope="module")
def encode(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("forms"), {}
    source = sounds.write(folder / "source.wav", SCENE, RATE)

    def encode(form, more="", *, to_pipe=False):
        if (key := (form, more, to_pipe)) not in made:
            options = [*FORMS[form].split(), *more.split(), "-" if to_pipe else folder / "out"]
            piped = subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", source, *options])
            made[key] = piped or (folder / "out").read_bytes()
        return made[key]

    return encode


def read(folder, content, *, from_pipe=False):
    """The length in seconds, the seconds in which a loud impact begins, and the faults."""
    path = folder / ("pipe" if from_pipe else "file")
    if from_pipe:
        path.unlink(missing_ok=True)
        os.mkfifo(path)
        threading.Thread(target=path.write_bytes, args=(content,), daemon=True).start()
    else:
        path.write_bytes(content)
    with Recording(str(path)) as recording:
        sound = np.concatenate(list(recording.blocks()))
    loud_s = np.flatnonzero(np.abs(sound).max(axis=1) > 0.1) / recording.rate_hz
    impacts = [round(at) for at in loud_s[np.diff(loud_s, prepend=-9) > 1]]
    return round(recording.read_s), impacts, recording.faults


@pytest.mark.parametrize("from_pipe", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_whole_streamed_and_joined(encode, tmp_path, form, from_pipe):
    for to_pipe in [False] if form in NEED_TO_SEEK else [False, True]:
        content = encode(form, to_pipe=to_pipe)
        assert read(tmp_path, content, from_pipe=from_pipe) == (SECONDS, [FALL_S], [])
        if form == "caf" and to_pipe:
            continue  # it has no length, and its second header is a click of 65 samples
        assert read(tmp_path, content * 2, from_pipe=from_pipe) == (2 * SECONDS, [FALL_S, SECONDS + FALL_S], [])


@pytest.mark.parametrize("form", sorted(FORMS.keys() - NEED_TO_SEEK))
def test_a_cut_file_is_read_as_far_as_it_goes(encode, tmp_path, form):
    content = encode(form)
    assert read(tmp_path, content[: len(content) * 96 // 100])[1] == [FALL_S]


@pytest.mark.parametrize("form", ["wav", "mp3", "ogg", "flac", "aac"])
def test_joined_recordings_may_differ_in_rate_and_channels(encode, tmp_path, form):
    content = encode(form) + encode(form, "-ar 44100 -ac 2")
    assert read(tmp_path, content) == (2 * SECONDS, [FALL_S, SECONDS + FALL_S], [])


@pytest.mark.parametrize("container", ["WAV", "W64", "AIFF", "RF64", "CAF"])
def test_a_file_whose_writer_was_killed(tmp_path, container):
    with soundfile.SoundFile(tmp_path / "open", "w", RATE, 1, "PCM_24", format=container) as file:
        file.write(SCENE)
        file.flush()
        assert read(tmp_path, (tmp_path / "open").read_bytes()) == (SECONDS, [FALL_S], [])


@pytest.mark.parametrize("form", ["flac", "ogg", "mp3", "m4a"])
def test_damage_is_named_and_what_follows_is_read(encode, tmp_path, form):
    content = bytearray(encode(form))
    start, count = len(content) * 4 // 10, len(content) // 8
    content[start : start + count] = np.random.default_rng(0).bytes(count)
    seconds, impacts, faults = read(tmp_path, content)
    assert seconds - impacts[-1] == pytest.approx(SECONDS - FALL_S, abs=1)
    assert "damaged after" in faults[0]


@pytest.mark.parametrize("form", ["wav", "aiff", "wave64", "flac", "mp3", "ogg", "m4a"])
@given(changes=st.lists(st.tuples(st.integers(-200, 120), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_spoiled_header_never_ends_in_a_traceback(encode, tmp_path_factory, form, changes):
    content = bytearray(encode(form, "-t 1"))
    for place, value in changes:
        content[place] = value
    (file := tmp_path_factory.getbasetemp() / "spoiled").write_bytes(content)
    with suppress(FloorwatchError), Recording(str(file)) as recording:
        assert all(len(block) and np.isfinite(block).all() for block in recording.blocks())


def test_a_voice_memo_and_a_video_are_found_in_a_folder(encode, cli, tmp_path):
    (tmp_path / "memo.m4a").write_bytes(encode("m4a"))
    (tmp_path / "video.MP4").write_bytes(encode("video"))
    result = cli("replay", "--json", "--all", tmp_path)
    assert result.exit_code == 0
    assert len({row["file"] for row in result.rows if abs(row["offset_s"] - FALL_S) < 0.1}) == 2


def test_the_first_sound_on_a_pipe_is_not_held_back(encode, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(pipe, "r+b", buffering=0) as writer:  # noqa: PTH123
        writer.write(encode("wav", to_pipe=True)[: RATE // 2])
        (watchdog := threading.Timer(20, writer.close)).start()
        with Recording(str(pipe)) as recording:
            assert len(next(recording.blocks())) and not writer.closed
        watchdog.cancel()


def test_a_silent_video_and_a_playlist_are_refused(encode, tmp_path):
    with pytest.raises(FloorwatchError, match="no sound track"):
        read(tmp_path, encode("video", "-an"))
    sounds.write(tmp_path / "other.wav", SCENE, RATE)
    with pytest.raises(FloorwatchError, match="not audio"), pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        read(tmp_path, b"ffconcat version 1.0\nfile other.wav\n")


@pytest.mark.parametrize("form", ["wav", "adpcm"])
def test_a_live_pipe_is_judged_as_it_arrives_and_ends_on_ctrl_c(encode, form):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*FLOORWATCH, "replay", "--json", "--all", "-"], **pipes) as replay:
        watchdog = threading.Timer(60, replay.kill)
        watchdog.start()
        content = encode(form, to_pipe=True)
        replay.stdin.write(content[: round(len(content) * (FALL_S + 1.5) / SECONDS)])
        replay.stdin.flush()
        assert any(abs(json.loads(line)["offset_s"] - FALL_S) < 0.1 for line in replay.stdout)
        replay.send_signal(signal.SIGINT)
        assert (replay.wait(), replay.stderr.read().strip()) == (1, b"Aborted!")
        watchdog.cancel()
