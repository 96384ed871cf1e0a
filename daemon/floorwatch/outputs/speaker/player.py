"""A child process that plays one prompt. Some cards hang when they play and capture at once, and this can be killed.

It prints one line of JSON: why it cannot play or, as it begins, what it plays. With no prompt, it only checks that the
card opens and that the family's recordings can be read.
"""

import base64
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soxr

from floorwatch.arrays import Floats
from floorwatch.audio.devices import Fit, fit, portaudio, stable_name
from floorwatch.audio.files import Recording
from floorwatch.audio.own_sound import RATE_HZ
from floorwatch.errors import FloorwatchError
from floorwatch.outputs.speaker import prompts

LONGEST_S = 15.0
FADE_S = 0.01  # a sound that starts or stops at once makes a click, which is an impact


def read(path: Path, rate_hz: int) -> Floats:
    with Recording(str(path)) as recording:
        blocks, frames = [np.zeros(0, np.float32)], 0
        for block in recording.blocks():
            blocks.append(block.mean(axis=1))
            if (frames := frames + len(block)) > LONGEST_S * recording.rate_hz:
                raise FloorwatchError(f"{path}: a prompt may last at most {LONGEST_S:g} s")
        sound: Floats = soxr.resample(np.concatenate(blocks), recording.rate_hz, rate_hz)
    if not sound.any():
        raise FloorwatchError(f"{path}: it is silent")
    from_the_ends = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
    return np.asarray(np.clip(sound, -1, 1) * np.minimum(1, from_the_ends / (FADE_S * rate_hz)), np.float32)


def main(device: str, folder: Path | None, prompt: str, name: str) -> None:
    sounddevice = portaudio()
    cards = [card for card in sounddevice.query_devices() if card["max_output_channels"]]
    card = max(cards, key=lambda card: fit(device, stable_name(card["name"])), default=None)
    if not card or fit(device, stable_name(card["name"])) == Fit.NONE:
        listed = ", ".join(f'"{stable_name(card["name"])}"' for card in cards) or "none"
        raise FloorwatchError(f'no output matches "{device}"; there are: {listed}')
    rate_hz, channels = round(card["default_samplerate"]), min(2, card["max_output_channels"])
    if prompt:
        with tempfile.NamedTemporaryFile(suffix=".wav") as scratch:
            sound = read(prompts.recording(prompt, name, folder, Path(scratch.name)), rate_hz)
    else:
        for path in prompts.own_recordings(folder):
            read(path, rate_hz)
        sound = np.zeros(0, np.float32)
    copy = base64.b64encode(soxr.resample(sound, rate_hz, RATE_HZ).tobytes()).decode()
    with sounddevice.OutputStream(rate_hz, device=card["index"], channels=channels, dtype="float32") as stream:
        print(json.dumps({"began_at": time.monotonic(), "sound": copy}), flush=True)
        if len(sound):
            padded = np.concatenate((sound, np.zeros(round(stream.latency * rate_hz), np.float32)))
            stream.write(np.repeat(padded[:, None], channels, axis=1))


if __name__ == "__main__":
    try:
        wanted_device, wanted_folder, *what = json.loads(sys.argv[1])
        main(wanted_device, wanted_folder and Path(wanted_folder), *what)
    except Exception as error:
        print(json.dumps({"trouble": str(error)}), flush=True)
        sys.exit(1)
