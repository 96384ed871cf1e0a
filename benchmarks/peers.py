"""CPU for an hour of busy sound, beside the peers. Start-up is measured on one second of sound and taken off."""

import sys

import soundfile

from benchmarks.common import RATE, busy_sound, cost

SECONDS, SLOW_SECONDS = 3600, 60
FORMS = {"16-bit": "PCM_16", "24-bit": "PCM_24", "float": "FLOAT"}
PEERS = {
    "floorwatch.find_falls, with soundfile's reading": """
import sys, floorwatch, soundfile
floorwatch.find_falls(*soundfile.read(sys.argv[1], dtype="float32"))
""",
    "auditok, streaming": "import auditok, sys; print(sum(1 for _ in auditok.split(sys.argv[1], large_file=True)))",
    "auditok, whole file in memory": "import auditok, sys; print(sum(1 for _ in auditok.split(sys.argv[1])))",
    "openWakeWord": """
import sys, soundfile, soxr, openwakeword
model = openwakeword.Model(openwakeword.get_pretrained_model_paths()[:1])
sound = soxr.resample(soundfile.read(sys.argv[1], dtype="int16")[0], 44100, 16000)
for start in range(0, len(sound) - 1280, 1280):
    model.predict(sound[start : start + 1280])
""",
}


def run(corpus, folder):
    sound = busy_sound(corpus, SECONDS)
    commands = {"floorwatch replay": ("-m", "floorwatch", "replay")}
    commands |= {name: ("-c", code) for name, code in PEERS.items()}
    for form, subtype in FORMS.items():
        for seconds in (1, SLOW_SECONDS, SECONDS):
            soundfile.write(folder / f"{seconds}.wav", sound[: seconds * RATE], RATE, subtype)
        for name, command in commands.items():
            if form != "16-bit" and not name.startswith("floorwatch"):
                continue
            seconds = SLOW_SECONDS if name == "openWakeWord" else SECONDS
            short, long = (cost(sys.executable, *command, folder / f"{each}.wav", best_of=3) for each in (1, seconds))
            hourly = (long.cpu_s - short.cpu_s) * 3600 / (seconds - 1)
            print(f"{name}, {form}: {hourly:.2f} CPU s an hour, {long.peak_mb:.0f} MB", flush=True)
