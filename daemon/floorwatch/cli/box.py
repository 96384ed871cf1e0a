"""Commands that run the box and check it."""

import json
from pathlib import Path
from typing import Any

import click

from floorwatch.cli import options


@click.command()
@options.config
def run(config: Path | None) -> None:
    """Listen, and raise alarms."""
    from floorwatch.config import load_config
    from floorwatch.process import run as run_daemon

    run_daemon(load_config(config, to_listen=True))


@click.command()
def devices() -> None:
    """List the sound cards that are free to record from."""
    from floorwatch.audio.devices import inputs

    found = inputs()
    for device in found:
        click.echo(f"{device}: {device.channels} channels, {device.rate_hz} Hz")
    if not found:
        click.echo("No free input. A card that the daemon is using is not listed.")


@click.command()
@options.config
@options.as_json
def doctor(config: Path | None, as_json: bool) -> None:
    """Check card, level, model, disk, clock and broker."""
    from floorwatch.config import load_config
    from floorwatch.doctor import examine

    failed = False
    for check in examine(load_config(config, to_listen=True)):
        colour = {"ok": "green", "warn": "yellow", "FAIL": "red"}[check.grade]
        line = f"{click.style(check.grade.ljust(4), fg=colour)}  {check.what}: {check.words}"
        fields = {"grade": check.grade.lower(), "check": check.what, "message": check.words}
        click.echo(json.dumps(fields) if as_json else line)
        failed |= check.grade == "FAIL"
    raise SystemExit(int(failed))


@click.command()
@options.config
@options.state_dir
@options.as_json
@click.option("--check", is_flag=True, help="Exit with status 1 unless the flat is protected.")
def status(config: Path | None, state_dir: Path | None, as_json: bool, check: bool) -> None:
    """Show the running daemon's state."""
    from floorwatch.web.control import Control

    now = Control(options.find_place(config, state_dir).state_dir).status()
    if as_json:
        click.echo(json.dumps(now))
    else:
        _print_status(now)
    if check and not now["protected"]:
        raise SystemExit(1)


def _print_status(now: Any) -> None:
    broker = {None: "no broker is configured", True: "connected to the broker", False: "CANNOT DELIVER to the broker"}
    activity = now["activity"]
    standing = "ready" if now["ready"] else "protected" if now["protected"] else "NOT PROTECTED"
    click.echo(f"{now['node']}: {standing}; {broker[now['broker']]}")
    for reason in now["reasons"]:
        click.echo(f"  {reason['message']}")
    for contact in now["contacts"]:
        way = "can be reached" if contact["reachable"] else f"not reachable ({contact['trouble'] or 'not tried yet'})"
        click.echo(
            f"{contact['name']} ({contact['channel']}): {way}; test answered: {contact['test_answered'] or 'never'}"
        )
    flags = "; away" * activity["away"] + "; INACTIVE" * activity["inactive"]
    click.echo(f"last movement: {activity['last_movement'] or 'none yet'}{flags}")
    for room in now["rooms"]:
        state, health = room["state"], room["health"]
        hearing = f"listening, noise floor {health['noise_db'] or 0:.0f} dB" if room["hearing"] else "CANNOT HEAR"
        click.echo(f"{state['room']}: {state['status']}, {hearing}")
        for alarm in state["alarms"]:
            kind = "CALL FOR HELP" if alarm["cause"] == "help" else "FALL"
            kind = f"test alarm ({alarm['why_test']})" if alarm["test"] else kind
            taken = f", taken by {alarm['taken_by']}" if alarm["taken_by"] else ""
            heard = alarm["after"] or "not known yet"
            click.echo(f"  {kind} at {alarm['time']}, heard since: {heard}{taken}, id {alarm['id']}")
        if unlisted := state["open_count"] - len(state["alarms"]):
            click.echo(f"  and {unlisted} earlier alarms; `floorwatch ack --all ID` closes all up to that one")
        if window := state["window"]:
            click.echo(f"  {window['kind']} until {window['until']}: falls go out as tests")
        for kind in ("problem", "notice"):
            for finding in health[f"{kind}s"]:
                click.echo(f"  {kind} {finding['code']}: {finding['message']}")


@click.command()
@options.config
@click.confirmation_option(prompt="Delete all sound, history, enrolments and retained topics of this box?")
@click.option("--open-alarms", is_flag=True, help="Go ahead even if a real alarm is open.")
def wipe(config: Path | None, open_alarms: bool) -> None:
    """Erase all traces of a departing resident. Stop the service first."""
    from floorwatch.config import load_config
    from floorwatch.wipe import wipe as wipe_box

    for topic in wipe_box(load_config(config), open_alarms=open_alarms):
        click.echo(f"The broker's ACL does not let this box clear {topic}.", err=True)
    click.echo("Wiped. Commission each room again before the next resident relies on it.")


COMMANDS: list[click.Command] = [run, devices, doctor, status, wipe]
