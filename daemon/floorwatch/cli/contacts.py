"""Commands that show that someone would be woken."""

import time
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from floorwatch.cli import options
from floorwatch.errors import FloorwatchError

DELIVERY_S = 20.0


@click.command("test-contacts")
@options.config
@options.state_dir
@options.by
@click.option("--loud", is_flag=True, help="Make the phones ring as they would for a fall.")
@click.option("--wait", type=click.FloatRange(0, 3600), default=0, metavar="SECONDS", help="Wait for answers.")
def test_contacts(config: Path | None, state_dir: Path | None, by: str | None, loud: bool, wait: float) -> None:
    """Send a test to every contact. Exits 1 if one is not delivered or, with --wait, if nobody answers."""
    from floorwatch.web.control import Control

    control = Control(options.find_place(config, state_dir).state_dir)
    before = control.status()
    if not before["contacts"]:
        raise FloorwatchError("there is no [[contact]] in the config that the daemon runs with")
    control.command(control.rooms()[0], "test", loud=loud, by=by)

    def is_new(contact: Any, key: str) -> bool:
        return bool(contact[key]) and datetime.fromisoformat(contact[key]) >= datetime.fromisoformat(before["time"])

    began, told = time.monotonic(), set[tuple[str, str]]()
    while True:
        contacts, waited_s = control.status()["contacts"], time.monotonic() - began
        for contact in contacts:
            for key, words in (("test_delivered", f"delivered to {contact['channel']}"), ("test_answered", "answered")):
                if is_new(contact, key) and (contact["name"], key) not in told:
                    told.add((contact["name"], key))
                    click.echo(f"{contact['name']}: {words}")
        undelivered = [contact for contact in contacts if not is_new(contact, "test_delivered")]
        can_answer = [contact for contact in contacts if contact["can_answer"] and contact not in undelivered]
        unanswered = [contact for contact in can_answer if not is_new(contact, "test_answered")]
        if not (undelivered and waited_s < DELIVERY_S) and not (unanswered and waited_s < wait):
            break
        time.sleep(0.25)
    for contact in undelivered:
        click.echo(f"{contact['name']}: NOT DELIVERED: {contact['trouble'] or 'too many tests today, or no answer'}")
    for contact in unanswered if wait else ():
        click.echo(f"{contact['name']}: no answer")
    raise SystemExit(int(bool(undelivered or (wait and can_answer and unanswered == can_answer))))


@click.command("test-heartbeat")
@options.config
def test_heartbeat(config: Path | None) -> None:
    """Call the outside heartbeat once."""
    from floorwatch.config import load_config
    from floorwatch.outputs.heartbeat import call

    if not (settings := load_config(config).heartbeat):
        raise FloorwatchError("there is no [heartbeat] in the config, so nobody will know if the box dies")
    call(settings)
    click.echo(
        "The heartbeat was taken. Check that its service shows it, and that it will tell someone when they stop."
    )


COMMANDS: list[click.Command] = [test_contacts, test_heartbeat]
