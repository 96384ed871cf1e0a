import random

import pytest

from floorwatch.config import load_config
from floorwatch.contact_config import is_guessable
from floorwatch.errors import FloorwatchError
from tests.support.sounds import REPO

SENSOR = '[[sensor]]\nroom = "bed"\ndevice = "USB"\n'
GOOD = f'node = "flat"\n{SENSOR}'


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "config.toml").write_bytes(text.encode(encoding))
    return load_config(tmp_path / "config.toml", to_listen=True)


def test_the_example_is_valid():
    assert load_config(REPO / "deploy/config.example.toml").rooms == ["bedroom"]


def test_a_file_from_windows_reads_the_same(tmp_path):
    assert load(tmp_path, GOOD.replace("\n", "\r\n"), "utf-8-sig") == load(tmp_path, GOOD)
    with pytest.raises(FloorwatchError, match="UTF-8"):
        load(tmp_path, GOOD, "utf-16")


def test_paths_start_at_the_config(tmp_path):
    assert load(tmp_path, f'state_dir = "data"\n{GOOD}').state_dir == tmp_path / "data"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SENSOR, "node: required .it says where help must go"),
        ('node = "a/b"\n' + SENSOR, "node: .*none of / . #"),
        (GOOD + "chanel = 2", r"sensor\[1\].chanel: unknown key; allowed: room, device, usb_port, channel"),
        (GOOD + '[mqtt]\nhost = "h"\nport = 99999', "mqtt.port: .*65535"),
        (GOOD + '[mqtt]\nhost = "h"\nca_file = "ca"', "ca_file needs tls"),
        (GOOD + SENSOR, "name of its own"),
        (GOOD + SENSOR.replace("bed", "hall"), "share one input"),
        (GOOD + "".join(SENSOR.replace("bed", f"r{n}") for n in range(16)), "at most 16 rooms"),
        (GOOD + SENSOR.replace("bed", "hall") + 'usb_port = "1-1"', "bed could take the card of hall"),
        ('node = "flat"', "sensor: required"),
        ("node = flat", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_names_its_key_and_what_is_allowed(tmp_path, text, words):
    with pytest.raises(FloorwatchError, match=words):
        load(tmp_path, text)


def test_a_page_on_the_network_demands_a_password(tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with pytest.raises(FloorwatchError, match="password"):
        load(tmp_path, GOOD + '[web]\nhost = "0.0.0.0"').web.page_password()


CONTACT = GOOD + '[[contact]]\nname = "Anna"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "exactly one of"),
        ('webhook = "http://a/S3cret"\napprise = "x://S3cret"', "exactly one of"),
        ('webhook = "a/S3cret"', r"contact\[1\]: webhook: write it as https"),
        ('webhook = "http://a/S3cret"\nwebhook_file = "f"', "either webhook or webhook_file"),
        ('pushover = { user = "S3cret" }', "either token or token_file"),
        ('pushover = { usr = "S3cret" }', "unknown key; allowed: user"),
        ('ntfy = { url = "https://ntfy.sh/S3cret" }', "could be guessed"),
        ('ntfy = { url = "https://ntfy.sh/floorwatch-grandmother-flat12-alarms-2027" }', "could be guessed"),
        ('ntfy = { url = "https://ntfy.sh/", token = "S3cret" }', "https://server/topic"),
        ('webhook = "http://a"\n[[contact]]\nname = "anna"\nwebhook = "http://b"', "name of its own"),
    ],
)
def test_a_wrong_contact_is_refused_without_quoting_a_secret(tmp_path, text, words):
    with pytest.raises(FloorwatchError, match=words) as refusal:
        load(tmp_path, CONTACT + text)
    assert "S3cret" not in str(refusal.value)


def test_a_random_ntfy_topic_is_not_taken_for_a_guessable_one():
    rng = random.Random(0)
    assert not any(is_guessable(f"floorwatch-{rng.randbytes(16).hex()}") for _ in range(2000))
