from types import SimpleNamespace

import pytest

from floorwatch.audio import devices, reader
from floorwatch.audio.devices import CardError, Device, choose

TWINS = [Device(n, f"USB Audio: - (hw:{n},0)", 2, 48000, f"1-1.{n}") for n in (1, 2)]


def test_twins_are_refused_by_name_and_told_apart_by_port():
    with pytest.raises(CardError, match=r'fits several cards.*usb_port = "1-1.2"'):
        choose(TWINS, "usb audio", None)
    assert choose(TWINS, "usb audio", "1-1.2").number == 2


def test_an_exact_name_wins():
    assert choose([Device(0, "floor2", 1, 8000, None), Device(1, "floor", 1, 8000, None)], "floor", None).number == 1


def test_the_port_comes_from_sysfs(tmp_path, monkeypatch):
    (tmp_path / "card3").mkdir()
    (tmp_path / "card3/device").symlink_to(tmp_path / "usb1/1-1/1-1.4/1-1.4:1.0")
    monkeypatch.setattr(devices, "SOUND_CLASS", tmp_path)
    assert [devices.usb_port(name) for name in ("USB (hw:3,0)", "HDA (hw:0,0)", "default")] == ["1-1.4", None, None]


def test_a_card_that_takes_only_48_khz_stereo_is_opened_so(monkeypatch):
    def fussy(rate, block, number, channels, form, latency):
        if (rate, channels) != (48000, 2):
            raise LookupError
        return rate, channels

    monkeypatch.setattr(reader, "portaudio", lambda: SimpleNamespace(RawInputStream=fussy, PortAudioError=LookupError))
    assert reader.open_stream(TWINS[0], 44100, 1) == (48000, 2)
    with pytest.raises(CardError, match="no channel 3"):
        reader.open_stream(TWINS[0], 44100, 3)
