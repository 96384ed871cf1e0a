"""Writes the installer's first config, and only if floorwatch accepts it.

usage: first_config.py CONFIG_FOLDER STATE_FOLDER [--OPTION[=VALUE]...]    (install.sh lists the options)
"""

import shutil
import sys
from pathlib import Path

from answers import CONFIG, Answers, new_password, with_topic
from questions import ask

from floorwatch.errors import FloorwatchError
from floorwatch.settings import read_text

OF_A_ROOM = {"room", "device", "usb_port", "channel", "url"}
OF_A_CONTACT = {"pushover", "ntfy", "ntfy_token", "webhook", "apprise", "after_s"}
SECRET = {"url", "heartbeat"} | OF_A_CONTACT - {"after_s"}


def read_options(answers: Answers, options: list[str]) -> None:
    for option in options:
        flag, has_value, value = option.partition("=")
        key = flag.removeprefix("--").replace("-", "_")
        if key in SECRET and value.startswith("@"):
            value = read_text(Path(value[1:])).strip()
        if key in OF_A_ROOM:  # with one room, the options may come in any order
            if not answers.sensors or (key == "room" and "room" in answers.sensors[-1]):
                answers.sensors.append({})
            _set_once(answers.sensors[-1], key, value, f"{flag} was given twice for one room; put --room before each")
        elif key == "contact":
            answers.contacts.append({"name": value})
        elif key in OF_A_CONTACT:
            if not answers.contacts:
                raise FloorwatchError(f"{flag} goes after the --contact that it is for")
            value = with_topic(value) if key == "ntfy" else value
            _set_once(answers.contacts[-1], key, value, f"{flag} was given twice for one contact")
        elif key == "ca_file":
            answers.authority = read_text(Path(value))
        elif key == "network_page":
            answers.page_password = new_password()
        else:
            setattr(answers, key, value if has_value else True)


def _set_once(table: dict[str, str], key: str, value: str, refusal: str) -> None:
    if key in table:
        raise FloorwatchError(refusal)
    table[key] = value


def main(folder: Path, answers: Answers, options: list[str]) -> None:
    read_options(answers, options)
    if sys.stdin.isatty():
        ask(answers)
    elif answers.username:
        answers.password = sys.stdin.readline().strip("\r\n")
    if not (answers.node and answers.sensors):
        raise FloorwatchError("a first install needs --node, --room, and --device or --url")
    if answers.username and not answers.password:
        raise FloorwatchError("no password was given for the broker")
    if not answers.broker and (answers.username or answers.tls or answers.authority or answers.no_discovery):
        raise FloorwatchError("--username, --tls, --ca-file and --no-discovery need --broker")
    if mistake := answers.mistake():
        raise FloorwatchError(mistake)
    if (folder / CONFIG).exists():
        shutil.copy2(folder / CONFIG, folder / f"{CONFIG}.old")
    answers.write(folder)
    for contact in answers.contacts:
        if url := contact.get("ntfy"):
            print(f"{contact['name']} must subscribe to this topic in the ntfy app, and keep it secret:\n  {url}")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Answers(state_dir=sys.argv[2]), sys.argv[3:])
    except FloorwatchError as error:
        sys.exit(f"Error: {error}")
    except (KeyboardInterrupt, EOFError):
        sys.exit("\nStopped; nothing was set up.")
