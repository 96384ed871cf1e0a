from types import SimpleNamespace

import pytest

from floorwatch.audio import card, devices
from floorwatch.audio.devices import CardError, Device, choose
from floorwatch.audio.sensor_config import Sensor

TWINS = [Device(n, "USB Audio: -", 2, 48000, f"1-1.{n}") for n in (1, 2)]


def test_twins_are_refused_by_name_and_told_apart_by_port():
    with pytest.raises(CardError, match=r'fits several cards.*usb_port = "1-1.2"'):
        choose(TWINS, "usb audio", None)
    assert choose(TWINS, "usb audio", "1-1.2").number == 2


def test_an_exact_name_wins():
    assert choose([Device(0, "floor2", 1, 8000, None), Device(1, "floor", 1, 8000, None)], "floor", None).number == 1


@pytest.mark.parametrize("name", ["USB Audio", "usb pnp", "USB PnP Sound Device:\xa0Audio (hw:1,0)"])
def test_a_common_card_is_found_whatever_its_number_is_today(monkeypatch, name):
    listed = {"index": 4, "name": "USB PnP Sound Device: Audio (hw:3,0)", "max_input_channels": 1}
    sounddevice = SimpleNamespace(query_devices=lambda: [listed | {"default_samplerate": 48000.0}])
    monkeypatch.setattr(devices, "portaudio", lambda: sounddevice)
    found = choose(devices.inputs(), Sensor(room="bed", device=name).device, None)
    assert (found.number, found.name) == (4, "USB PnP Sound Device: Audio")


def test_a_number_alone_names_no_card():
    with pytest.raises(ValueError, match="change between boots"):
        Sensor(room="bed", device="hw:1,0")


def test_a_room_whose_card_is_unplugged_does_not_take_another_rooms():
    pnp, plain = Device(0, "USB PnP Sound Device: Audio", 1, 8000, None), Device(1, "USB Audio Device", 1, 8000, None)
    assert choose([pnp, plain], "USB Audio", None) == plain
    assert choose([pnp, plain], "USB PnP", None, [("USB Audio", None)]) == pnp
    with pytest.raises(CardError, match="no free input"):
        choose([pnp], "USB Audio", None, [("USB PnP", None)])


def test_the_port_comes_from_sysfs(tmp_path, monkeypatch):
    (tmp_path / "card3").mkdir()
    (tmp_path / "card3/device").symlink_to(tmp_path / "usb1/1-1/1-1.4/1-1.4:1.0")
    monkeypatch.setattr(devices, "SOUND_CLASS", tmp_path)
    assert [devices.usb_port(name) for name in ("USB (hw:3,0)", "HDA (hw:0,0)", "default")] == ["1-1.4", None, None]


def test_a_card_that_takes_only_48_khz_stereo_is_opened_so(monkeypatch):
    def fussy(rate, block, number, channels, form, latency):
        if (rate, channels) != (48000, 2):
            raise LookupError
        return SimpleNamespace(form=(rate, channels), start=lambda: None)

    monkeypatch.setattr(card, "portaudio", lambda: SimpleNamespace(RawInputStream=fussy, PortAudioError=LookupError))
    assert card.open_stream(TWINS[0], 44100, 1).form == (48000, 2)
    with pytest.raises(CardError, match="no channel 3"):
        card.open_stream(TWINS[0], 44100, 3)
