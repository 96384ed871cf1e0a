"""The installer's questions, for whatever its options left out. A wrong answer is explained and asked again."""

import copy
import json
import subprocess
import sys
from collections.abc import Callable
from getpass import getpass

from answers import Answers, new_password, with_topic

from floorwatch.audio.devices import Device

WAYS = """How is {name} reached?
  1  Pushover: rings a silenced iPhone or Android until it is answered
  2  ntfy: free, and needs no account; it cannot ring a silenced iPhone
  3  a webhook
  4  Apprise, for SMS and voice calls"""


def ask(answers: Answers) -> None:
    if not answers.node:
        _until_right(answers, _home)
    if not answers.sensors:
        _until_right(answers, _room)
        while _yes("Is there another room?"):
            _until_right(answers, _room)
    if not answers.contacts:
        while _yes("Wake someone else too?" if answers.contacts else "Wake someone's phone?", not answers.contacts):
            _until_right(answers, _contact)
    if not answers.heartbeat:
        print("If the power or the box fails, only a service outside the home can warn you, such as healthchecks.io.")
        _until_right(answers, _heartbeat)
    if not answers.broker:
        _until_right(answers, _broker)
    if answers.username:
        answers.password = getpass("The broker's password: ")
    if not answers.page_password and _yes("Let phones on this network open the page, behind a password?"):
        answers.page_password = new_password()


def _until_right(answers: Answers, question: Callable[[Answers], None]) -> None:
    before = answers.mistake() if answers.node else None  # a wrong option is for the caller to report
    while True:
        question(trial := copy.deepcopy(answers))
        if (mistake := trial.mistake()) in (None, before):
            vars(answers).update(vars(trial))
            return
        print(f"That will not work: {mistake}")


def _text(question: str, default: str = "") -> str:
    return input(f"{question}{f' [{default}]' if default else ''}: ").strip() or default


def _yes(question: str, default: bool = False) -> bool:
    answer = input(f"{question} [{'Y/n' if default else 'y/N'}] ").strip().lower()
    return answer.startswith("y") if answer else default


def _home(answers: Answers) -> None:
    answers.node = _text("A name for this home, which says where help must go (such as flat12)")


def _room(answers: Answers) -> None:
    sensor = {"room": _text("The sensor's room (such as bedroom)")}
    cards = _cards()
    for number, card in enumerate(cards, 1):
        print(f"  {number}  {card}")
    answer = _text("Its sound card's number above, part of the card's name, or a stream's URL")
    if "://" in answer:
        sensor["url"] = answer
    elif answer.isdecimal() and 1 <= int(answer) <= len(cards):
        sensor |= _card(cards[int(answer) - 1], cards)
    else:
        sensor["device"] = answer
    if any(
        all(other.get(key) == sensor.get(key) for key in ("device", "usb_port", "url")) for other in answers.sensors
    ):
        sensor["channel"] = _text("Another room is on that input. Which channel has this one", "2")
    answers.sensors.append(sensor)


def _cards() -> list[Device]:
    """Asked in a new process, which sees a card that was just plugged in, and can be given up if ALSA hangs."""
    program = "import json; from floorwatch.audio.devices import inputs; print(json.dumps(inputs()))"
    try:
        listed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, timeout=15).stdout
    except subprocess.SubprocessError:
        return []
    return [Device(*card) for card in json.loads(listed)]


def _card(card: Device, cards: list[Device]) -> dict[str, str]:
    """A card without a twin may move to any port."""
    has_twin = sum(other.name == card.name for other in cards) > 1
    return {"device": card.name} | ({"usb_port": card.usb_port} if has_twin and card.usb_port else {})


def _contact(answers: Answers) -> None:
    contact = {"name": _text("Their name")}
    print(WAYS.format(name=contact["name"]))
    match _text("Choose", "1"):
        case "1":
            user = _text("The user key that their Pushover app shows")
            contact["pushover"] = f"{user}:{getpass('The token of an application from pushover.net/apps: ').strip()}"
        case "2":
            contact["ntfy"] = with_topic(_text("The ntfy server", "https://ntfy.sh"))
            contact["ntfy_token"] = getpass("Its access token (empty for none): ").strip()
        case "3":
            contact["webhook"] = _text("The webhook's URL")
        case "4":
            contact["apprise"] = _text("The Apprise URL (such as twilio://...)")
    if answers.contacts:
        contact["after_s"] = _text("Call them once an alarm has gone unanswered for how many seconds", "0")
    answers.contacts.append(contact)


def _heartbeat(answers: Answers) -> None:
    answers.heartbeat = _text("The URL at which it expects a call each minute (empty for none)")


def _broker(answers: Answers) -> None:
    answers.broker = _text("An MQTT broker's address, as for Home Assistant (empty for none)")
    if answers.broker and not answers.username:
        answers.username = _text("The broker's user name (empty for none)")
