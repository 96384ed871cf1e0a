import pytest

from floorwatch.config import load_config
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
