"""The prompts: their English words, and which recording is played for each. Run this module to render them again."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from shutil import which

from floorwatch.home.events import Prompt

SHIPPED = Path(__file__).with_name("sounds")
WORDS: dict[Prompt, str] = {
    "heard": "I heard a fall. I am calling for help.",
    "heard_wait": "I heard a fall, and will call for help. If you are fine, press the button.",
    "calling": "I am calling for help.",
    "called": "Help has been called.",
    "nobody": "I cannot reach anyone yet. I will keep trying.",
    "coming": "Someone is on the way.",
    "cancelled": "All right. I will call nobody.",
    "test": "This is only a test.",
}
VOICE = ("espeak-ng", "-v", "en-gb", "-s", "140")


def recording(prompt: str, name: str, folder: Path | None, scratch: Path) -> Path:
    """The family's recording for this person, or theirs for anyone, or else ours, with the name if that can be made."""
    theirs = {path.stem.casefold(): path for path in _files(folder)}
    if found := theirs.get(f"{prompt}-{name}".casefold()) or theirs.get(prompt):
        return found
    if name and which(VOICE[0]):
        words = f"{name[:40]} is on the way.".encode()
        if subprocess.run([*VOICE, "--stdin", "-w", scratch], input=words, timeout=2).returncode == 0:
            return scratch
    return SHIPPED / f"{prompt}.ogg"


def own_recordings(folder: Path | None) -> Iterable[Path]:
    return [path for path in _files(folder) if path.stem.casefold().partition("-")[0] in WORDS]


def _files(folder: Path | None) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file()) if folder else []


if __name__ == "__main__":
    for prompt, words in WORDS.items():
        speech = subprocess.run([*VOICE, "--stdout", words], capture_output=True, check=True).stdout
        encode = ["ffmpeg", "-v", "error", "-y", "-i", "-", "-c:a", "libopus", "-b:a", "20k", "-bitexact"]
        subprocess.run([*encode, SHIPPED / f"{prompt}.ogg"], input=speech, check=True)
