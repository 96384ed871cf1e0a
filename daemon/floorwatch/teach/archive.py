"""Enrolments as one zip file: `enrolment.json`, and a WAV for each sound that anyone can listen to."""

import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from floorwatch.errors import FloorwatchError
from floorwatch.store.lessons import MAX_SNIPPETS, Lesson
from floorwatch.store.snippet import Snippet

INDEX = "enrolment.json"
MAX_UNPACKED_BYTES = 256 << 20
MAX_INDEX_BYTES = 4 << 20
MAX_SOUND_S = 12
MAX_SAMPLES = 64 << 20  # in all. A compressed sound, or one that is listed again and again, is larger than its file

Contents = list[tuple[Lesson, list[Snippet]]]


class _Sound(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    file: str
    impact_s: float = Field(gt=0, le=10)
    level_db: float
    floor_db: float


class _Entry(BaseModel):
    lesson: Lesson
    sounds: list[_Sound]


class _Index(BaseModel):
    format: Literal[1]
    lessons: list[_Entry]


def write_archive(path: Path, contents: Contents) -> None:
    """Never overwrites."""
    entries = []
    with (
        os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for number, (lesson, snippets) in enumerate(contents, 1):
            sounds = []
            for index, each in enumerate(snippets, 1):
                name, wav = f"{lesson.kind}/{number}-{index}.wav", io.BytesIO()
                soundfile.write(wav, each.audio, each.rate_hz, "FLOAT", format="WAV")
                archive.writestr(name, wav.getvalue())
                sounds.append(_Sound(file=name, impact_s=each.impact_s, level_db=each.level_db, floor_db=each.floor_db))
            entries.append(_Entry(lesson=lesson, sounds=sounds))
        archive.writestr(INDEX, _Index(format=1, lessons=entries).model_dump_json(indent=1))


def read_archive(path: Path) -> Contents:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB")
            if archive.getinfo(INDEX).file_size > MAX_INDEX_BYTES:
                raise ValueError(f"{INDEX} is larger than {MAX_INDEX_BYTES >> 20} MB")
            index = _Index.model_validate_json(_member(archive, INDEX))
            if sum(len(entry.sounds) for entry in index.lessons) > sum(MAX_SNIPPETS.values()):
                raise ValueError("it holds more sounds than a room keeps")
            contents: Contents = [(entry.lesson, []) for entry in index.lessons]
            samples = 0
            for entry, (_, snippets) in zip(index.lessons, contents, strict=True):
                for sound in entry.sounds:
                    snippets.append(_snippet(archive, sound))
                    if (samples := samples + len(snippets[-1].audio)) > MAX_SAMPLES:
                        raise ValueError("it holds more sound than a room keeps")
            return contents
    except ValidationError as error:
        first = error.errors()[0]
        raise FloorwatchError(f"{path}: {INDEX}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise FloorwatchError(f"{path}: not a sound export of `floorwatch enroll export` ({error})") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more is unpacked than the zip says there is. Only deflate can be held to that."""
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is not packed with deflate")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _snippet(archive: zipfile.ZipFile, sound: _Sound) -> Snippet:
    with soundfile.SoundFile(io.BytesIO(_member(archive, sound.file))) as wav:
        rate_hz = wav.samplerate
        if wav.channels != 1 or not 1000 <= rate_hz <= 48_000 or wav.frames > MAX_SOUND_S * rate_hz:
            raise ValueError(f"{sound.file} is not one channel of at most {MAX_SOUND_S} s, at 1 to 48 kHz")
        audio = wav.read(dtype="float32")
    if not np.isfinite(audio).all() or sound.impact_s * rate_hz >= len(audio):
        raise ValueError(f"{sound.file} is damaged")
    return Snippet(audio, rate_hz, sound.impact_s, sound.level_db, sound.floor_db)
