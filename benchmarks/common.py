"""The sound that every benchmark uses, and how a process is measured."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from floorwatch import demo

RATE = 44100
HOUSEHOLD = ("safe", "kitchen20", "esc10", "librosa", "musan")


def busy_sound(corpus: Path, seconds: int, seed: int = 0) -> np.ndarray:
    """Household clips without a gap. With no corpus, as on a Pi, the demo's scene on a loop."""
    if not corpus.exists():
        print("There is no corpus, so the sound is synthetic.")
        return np.resize(demo.scene(), seconds * RATE)
    from floorwatch_training.corpus import read_corpus, samples

    clips = [clip for clip in read_corpus(corpus).clips if clip.source in HOUSEHOLD and not clip.is_fall]
    order = np.random.default_rng(seed).permutation(len(clips))
    parts = [samples(clips[index].path, 8000)[: 20 * 8000] for index in order[: seconds // 3]]
    sound = np.resize(np.concatenate([0.03 * part / max(part.std(), 1e-6) for part in parts]), seconds * 8000)
    sound += 0.0005 * np.random.default_rng(0).standard_normal(len(sound), np.float32)
    return soxr.resample(sound, 8000, RATE).clip(-1, 1)


@dataclass(frozen=True, order=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:.1f} s, {self.cpu_s:.1f} CPU s, {self.peak_mb:.0f} MB"


def cost(*command, best_of: int = 1, **options) -> Cost:
    costs = []
    for _ in range(best_of):
        began, peak_mb = time.perf_counter(), 0.0
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
        )
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak_mb = memory_mb(process.pid, "VmHWM") or peak_mb  # the kernel's own total would include ours
            time.sleep(0.005)
        process.returncode = ended[1]
        assert not process.returncode, command[:6]
        costs.append(Cost(ended[2].ru_utime + ended[2].ru_stime, time.perf_counter() - began, peak_mb))
    return min(costs)


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) / 1024 for line in lines if line.startswith(field))
