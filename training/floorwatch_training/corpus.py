"""Labelled recordings, from a manifest or from a folder for each class."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.audio.files import Recording, recordings_in
from floorwatch.detect.bank import FALL
from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Gate
from floorwatch.errors import FloorwatchError
from floorwatch.settings import read_text

MANIFEST = "manifest.csv"
LIKE_FALL = r"\W*((a|human|person|dummy|real)[_-]?)?(falls?([\W\d_].*)?|falling|fallen|fell)"
RESPONSES = "impulse_responses"


@dataclass(frozen=True, order=True)
class Clip:
    name: str
    path: Path
    label: str
    group: str  # stays on one side of any split
    room: str = ""
    source: str = ""
    actor: str = ""
    impact_s: float | None = None

    @property
    def is_fall(self) -> bool:
        return self.label == FALL


@dataclass(frozen=True)
class Corpus:
    clips: tuple[Clip, ...]
    responses: tuple[Path, ...] = ()  # of rooms, for augmentation


def read_corpus(path: Path) -> Corpus:
    """`path` is a manifest, a folder that holds one, or a folder of class folders."""
    manifest = path / MANIFEST if path.is_dir() else path
    clips = _from_folders(path) if path.is_dir() and not manifest.exists() else _from_manifest(manifest)
    labels = {clip.label for clip in clips}
    for label in sorted(labels - {FALL}):
        if re.fullmatch(LIKE_FALL, label) or not label.isprintable():
            raise FloorwatchError(
                f"{path}: the label {label!r} would train as a non-fall; write '{FALL}', or rename it"
            )
    if FALL not in labels or len(labels) < 2:
        found = ", ".join(sorted(labels)) or "none"
        raise FloorwatchError(f"{path}: needs clips labelled '{FALL}' and other clips; the labels are: {found}")
    return Corpus(tuple(sorted(clips, key=lambda clip: clip.name)), tuple(recordings_in(manifest.parent / RESPONSES)))


@cache
def samples(path: Path, rate_hz: int) -> Floats:
    """The loudest channel of a whole recording. Shared between callers: do not write to it."""
    with Recording(str(path)) as recording:
        blocks = list(recording.blocks())
    if recording.faults:
        raise FloorwatchError(f"{path}: {recording.faults[0]}")
    channels = np.concatenate(blocks)
    loudest: Floats = np.ascontiguousarray(channels[:, np.argmax(channels.std(axis=0))])
    if recording.rate_hz != rate_hz:
        loudest = soxr.resample(loudest, recording.rate_hz, rate_hz)
    return loudest


@cache
def impact_s(clip: Clip) -> float:
    """When a fall lands: as the manifest says, or else the clip's loudest moment, however little it stands out."""
    if clip.impact_s is not None:
        return clip.impact_s
    front = FrontEnd(rise_db=0)
    peaks = Gate(front).whole(samples(clip.path, front.rate_hz))
    if not peaks:
        raise FloorwatchError(f"{clip.path}: labelled as a fall, but silent")
    return max(peaks, key=lambda event: event.loudness_db).offset_s


def read_table(path: Path, required: tuple[str, ...]) -> list[tuple[int, dict[str, str]]]:
    """The rows of a CSV file as spreadsheets save it, with their line numbers and with lower-case column names."""
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, cells) for row in reader if any(cells := [cell.strip() for cell in row])]
        except csv.Error as error:
            raise FloorwatchError(f"{path} line {reader.line_num}: {error}") from error
        for index, (_, cells) in enumerate(rows):
            header = [_word(cell) for cell in cells]
            if set(required) <= set(header):
                if any(header.count(name) > 1 for name in header if name):
                    raise FloorwatchError(f"{path}: two columns have the same name")
                return [(line, dict(zip(header, row, strict=False))) for line, row in rows[index + 1 :]]
    raise FloorwatchError(f"{path}: needs a header row with the columns {', '.join(required)}")


def seconds_in(cell: str, where: str) -> float:
    if not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", cell):
        raise FloorwatchError(f"{where}: '{cell}' is not a number of seconds")
    return float(cell.replace(",", "."))


def _from_manifest(manifest: Path) -> list[Clip]:
    clips: dict[str, list[Clip]] = {}
    for line, row in read_table(manifest, ("path", "label")):
        where = f"{manifest} line {line}"
        name, label = row.get("path", "").replace("\\", "/"), _word(row.get("label", ""))
        if not name or not label:
            raise FloorwatchError(f"{where}: needs both a path and a label")
        if not (path := manifest.parent / name).is_file():
            raise FloorwatchError(f"{where}: no such file: {path}")
        impact = seconds_in(row["impact_s"], where) if row.get("impact_s") else None
        group, room, source, actor = (_word(row.get(key, "")) for key in ("group", "room", "source", "actor"))
        clip = Clip(name, path, label, group or name, room, source, actor, impact)
        # A recording may hold several falls, each on a row with its own time.
        known = clips.setdefault(name, [clip])
        timed = all(each.is_fall and each.impact_s is not None for each in (clip, known[0]))
        if clip not in known:
            if not (timed and replace(known[0], impact_s=impact) == clip):
                raise FloorwatchError(f"{where}: {name} is listed twice, in different ways")
            known.append(clip)
    return [clip for known in clips.values() for clip in known]


def _from_folders(root: Path) -> list[Clip]:
    names = [path.relative_to(root) for path in recordings_in(root)]
    return [
        Clip(name.as_posix(), root / name, _word(name.parts[0]), name.as_posix())
        for name in names
        if len(name.parts) > 1 and name.parts[0] != RESPONSES
    ]


def _word(text: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", text).casefold().split())
