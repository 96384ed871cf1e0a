import numpy as np
import pytest

from floorwatch import synthesis
from tests.support import sounds

TINY = """
[data]
examples = 200
through_floor = 0.1
recolour_db = 2
impacts = ["tap"]
imitations = { tumble = 0.05, walk = 0.02, knocks = 0.02, talk = 0.02, snoring = 0.02, music = 0.02, machine = 0.02 }
[network]
layers = [{ channels = 4, shrink = [2, 2] }, { channels = 8, kernel = [2, 4], shrink = [2, 3] }]
batch_norm = true
dropout = 0.1
time_pooling = "mean-max"
latent = 4
unit_length = true
twin_head = 4
detail = 4
[loss]
strategy = "P-N-PAIRS"
pairs = "whole-batch"
neighbours = 1
twins = 0.3
naming = 1
[schedule]
steps = 60
batch = 16
optimiser = "adamw"
learning_rate = 0.01
[judge]
layers = [{ channels = 8, shrink = [4, 4] }]
schedule = { steps = 60, batch = 8, optimiser = "adamw", learning_rate = 0.01 }
[bank]
kind = "drawn"
recorded_others = 5
[rule]
k = 3
[calibration]
people = 0.9
"""


@pytest.fixture(scope="session")
def corpus_folder(tmp_path_factory):
    """Falls in two rooms, taps and beeps, as class folders with a manifest beside them."""
    root, rows = tmp_path_factory.mktemp("corpus"), ["path,label,room,group,source,actor"]
    for label in ("fall", "tap", "beep"):
        (root / label).mkdir()
        for n in range(12):
            sound, times_s = sounds.hiss(3, seed=n), np.arange(2000) / 8000
            beep = (np.sin(2 * np.pi * (900 + 50 * n) * times_s) * np.hanning(2000)).astype(np.float32)
            part = {"fall": sounds.fall(n), "tap": sounds.thud(n, 3000), "beep": beep}[label]
            synthesis.add(sound, 0.5 * part, 8000)
            sounds.write(root / label / f"{n}.wav", sound)
            rows.append(f"{label}/{n}.wav,{label},room{n % 2},{label}{n},made,{('dummy', 'person')[n % 2]}")
    (root / "list.csv").write_text("\n".join(rows) + "\n")
    (root / "tiny.toml").write_text(TINY)
    return root
