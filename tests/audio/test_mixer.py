import pytest

from floorwatch.audio import devices
from floorwatch.audio.mixer import AlsaMixer, capture_control, listed_cards
from floorwatch.audio.sensor_config import Sensor
from floorwatch.errors import FloorwatchError

LISTING = """\
**** List of CAPTURE Hardware Devices ****
card 0: PCH [HDA Intel PCH], device 0: ALC887-VD Analog [ALC887-VD Analog]
  Subdevices: 1/1
card 2: Device [USB PnP Sound Device], device 0: USB Audio [USB Audio]
  Subdevices: 0/1
"""
SPEAKER = """\
Simple mixer control 'Speaker',0
  Capabilities: pvolume pswitch pswitch-joined
  Limits: Playback 0 - 151
  Front Left: Playback 44 [29%] [-20.13dB] [on]
"""
MICROPHONE = """\
Simple mixer control 'Mic',0
  Capabilities: pvolume pvolume-joined cvolume cvolume-joined pswitch pswitch-joined cswitch cswitch-joined
  Limits: Playback 0 - 127 Capture 0 - 16
  Mono: Playback 0 [0%] [0.00dB] [off] Capture 12 [75%] [17.85dB] [on]
"""


def test_a_busy_card_is_found_by_its_configured_name():
    assert devices.choose(listed_cards(LISTING), "USB PnP Sound Device: Audio", None).number == 2


def test_the_capture_level_is_not_confused_with_a_playback_level():
    assert capture_control(SPEAKER + MICROPHONE) == ("'Mic',0", 75)
    with pytest.raises(FloorwatchError, match="no gain"):
        capture_control(SPEAKER)


def test_amixer_sets_the_gain_of_a_virtual_card(card, tmp_path, monkeypatch):
    mixer = AlsaMixer(Sensor(room="bed", device="floor"))
    for name, value in card.environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(FloorwatchError, match="does not let the box"):
        mixer.percent()
    with (tmp_path / ".asoundrc").open("a") as asoundrc:
        asoundrc.write("ctl.floor { type pulse }\n")
    mixer.set(40)
    assert mixer.percent() == 40


def test_a_network_sensor_has_no_mixer():
    with pytest.raises(FloorwatchError, match="on the network"):
        AlsaMixer(Sensor(room="bed", url="rtsp://127.0.0.1/audio")).percent()
