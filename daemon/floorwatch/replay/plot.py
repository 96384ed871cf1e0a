"""A picture of one replay: waveform, gate, events and scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from floorwatch.audio.files import Recording
from floorwatch.detect.detector import Detector
from floorwatch.detect.gate import SILENT_DB
from floorwatch.errors import FloorwatchError
from floorwatch.replay.files import Found, Job, profile_for

COLUMNS = 3000
MARKS = {
    "event": ("#55646d", "o"),
    "step of a walk": ("#2e7d32", "s"),
    "suspect, dropped": ("#c77700", "X"),
    "suspect, raised": ("#b3151b", "D"),
    "sure fall": ("#b3151b", "o"),
}


def draw(path: str, job: Job, events: Sequence[Found], picture: Path) -> None:
    """Saves the picture in the format that its name ends in."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise FloorwatchError("--plot needs matplotlib; in floorwatch's folder, run: pip install '.[plot]'") from error
    times_s, lows, highs, levels_db, thresholds_db = _trace(path, job).T
    figure = Figure(figsize=(12, 7), layout="constrained")
    wave, gate, scores = figure.subplots(3, sharex=True)
    wave.fill_between(times_s, lows, highs, color="#12617a", step="pre")
    wave.set_ylabel("waveform")
    wave.set_title(path, parse_math=False)
    gate.plot(times_s, levels_db, color="#12617a", linewidth=0.8, label="level")
    gate.plot(times_s, thresholds_db, color="#c77700", linewidth=0.8, label="gate's threshold")
    gate.set_ylabel("dB of full scale")
    for kind, (colour, marker) in MARKS.items():
        if not (chosen := [event for event in events if _kind(event) == kind]):
            continue
        offsets_s = [event.offset_s for event in chosen]
        gate.plot(offsets_s, [event.level_db for event in chosen], "v", color=colour, markersize=5)
        scores.plot(offsets_s, [event.score for event in chosen], marker, color=colour, markersize=5, label=kind)
    scores.axhline(profile_for(job).threshold, color="#b3151b", linewidth=0.8, label="alarm threshold")
    scores.set(ylabel="score", xlabel="seconds", ylim=(0, 1))
    for axes in (gate, scores):
        axes.legend(loc="upper left", ncols=6)
    try:
        figure.savefig(picture)
    except ValueError as error:
        raise FloorwatchError(f"{picture}: {error}") from error


def _kind(event: Found) -> str:
    if event.fall:
        return "sure fall" if event.sure else "suspect, raised"
    return "suspect, dropped" if event.suspect else "step of a walk" if event.walking else "event"


def _trace(path: str, job: Job) -> np.ndarray:
    """The first channel, in a bounded number of columns: time, least and greatest sample, level and threshold."""
    columns = []
    with Recording(path) as recording:  # headers cannot be trusted for the length
        seconds = sum(map(len, recording.blocks())) / recording.rate_hz
    with Recording(path, channel=job.channel or 1) as recording:
        detector, rate_hz, done = Detector(profile_for(job), recording.rate_hz), recording.rate_hz, 0
        step_s = min(1.5, max(0.02, seconds / COLUMNS))
        for block in recording.blocks():
            for part in np.array_split(block[:, 0], max(1, round(len(block) / rate_hz / step_s))):
                detector.push(part)
                meter, done = detector.meter(step_s), done + len(part)
                levels = [np.nan if db <= SILENT_DB + 20 else db for db in (meter.level_db, meter.threshold_db)]
                columns.append((done / rate_hz, part.min(), part.max(), *levels))
    return np.array(columns)
