"""The desk's config, and its carers."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from floorwatch.cli import main
from floorwatch.desk.carers import Carers
from tests.support.parts import floorwatch, free_port


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "desk.toml"
    path.write_text(f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}\n')
    return path


def carers(config, *arguments, password=""):
    return CliRunner().invoke(
        main, ["carers", *arguments, "--config", str(config)], password + "\n", catch_exceptions=False
    )


def test_carers_come_and_go_beside_a_running_desk(config):
    file = config.with_name("carers.json")
    running = Carers(file)
    assert carers(config, "add", "Zoë 👩‍⚕️", password="first secret").exit_code == 0
    assert running.accepts("zoe\u0308 👩‍⚕️ ", "first secret") and not running.accepts("Zoë 👩‍⚕️", "First secret")
    assert "secret" not in file.read_text() and file.stat().st_mode & 0o007 == 0
    carers(config, "add", "ZOË 👩‍⚕️", password="second secret")
    assert (carers(config, "list").stdout, running.accepts("Zoë 👩‍⚕️", "first secret")) == ("Zoë 👩‍⚕️\n", False)
    whole = file.read_text()
    file.write_text(whole[:20])
    assert running.names() == ["Zoë 👩‍⚕️"] and "not a list of carers" in carers(config, "list").stderr
    file.write_text(whole)
    carers(config, "remove", "zoë 👩‍⚕️")
    assert not running.accepts("Zoë 👩‍⚕️", "second secret") and not running.accepts("prometheus", "")


@pytest.mark.parametrize(
    ("arguments", "password", "words"),
    [
        (["add", "Anna"], "short", "8 characters"),
        (["add", "Prometheus"], "long enough", "is not 'prometheus'"),
        (["add", "An\nna"], "long enough", "a name has"),
        (["remove", "Anna"], "", "there are: none"),
    ],
)
def test_a_mistake_about_a_carer_is_named(config, arguments, password, words):
    assert words in carers(config, *arguments, password=password).stderr


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("[flats]\n'a/b' = ''", "none of / + #"),
        ("[web]\ncert_file = 'desk.toml'", "go together"),
        ("[web]\ncert_file = 'desk.toml'\nkey_file = 'desk.toml'", "not a PEM certificate"),
        ("[web]\npassword = 'short'", "8 characters"),
        ("[web]\nport = {taken}", "cannot be opened"),
    ],
)
def test_a_desk_that_cannot_start_says_why(cli, config, more, words):
    carers(config, "add", "Anna", password="long enough")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config.write_text(config.read_text() + more.format(taken=taken.getsockname()[1]))
        assert words in cli("desk", "--config", config).stderr


def test_a_desk_with_no_carer_does_not_start(config):
    result = floorwatch("desk", "--config", config)
    assert result.returncode == 1 and "floorwatch carers" in result.stderr


def test_the_unit_is_valid_and_hardened(tmp_path):
    unit = tmp_path / "floorwatch-desk.service"
    text = (Path(__file__).parents[2] / "deploy" / unit.name).read_text()
    unit.write_text(text.replace("/opt/floorwatch-desk/bin/floorwatch", sys.executable))
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0 and "floorwatch" not in verified.stderr
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=20", unit], check=True)
