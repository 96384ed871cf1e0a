"""When a stream is too late, and what the config takes for its address."""

import pytest
from pydantic import ValidationError

from floorwatch.audio.sensor_config import Sensor
from floorwatch.audio.stream import Lag
from floorwatch.settings import explain


def given_up(position_at, seconds):
    """When a stream is dropped whose sound, at each time, has come up to `position_at(time)`; and whether quietly."""
    lag = Lag()
    for now in (tenth / 10 for tenth in range(seconds * 10)):
        lag.arrived(position_at(now), 5000 + now)
        if lag.too_late(5000 + now):
            return round(now), lag.is_drift(5000 + now)
    return None


def test_bursts_a_backlog_at_the_start_and_a_fast_clock_are_no_lag():
    assert given_up(lambda now: now // 2 * 2, 600) is None
    assert given_up(lambda now: min(20 * now, now + 8), 600) is None
    assert given_up(lambda now: now * 1.001, 6000) is None


def test_a_hiccup_that_catches_up_is_kept_and_one_that_does_not_is_dropped():
    assert given_up(lambda now: 100 if 100 < now < 102.9 else now, 600) is None
    assert given_up(lambda now: now if now < 100 else max(100, now - 2), 600) == (104, False)


@pytest.mark.parametrize("speed", [0.1, 0.5, 0.85])
def test_a_slow_link_is_a_problem_within_ten_seconds(speed):
    at_s, quietly = given_up(lambda now: now * speed, 60)
    assert at_s <= 10 and not quietly


def test_a_slow_clock_is_mended_quietly_after_one_second_of_delay():
    assert given_up(lambda now: now * 0.9997, 6000) == (3336, True)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "either device"),
        ({"device": "USB", "url": "rtsp://esp:s3cr3t@host/a"}, "not both"),
        ({"url": "rtsp://esp:s3cr3t@host/a", "usb_port": "1-1"}, "for a sound card"),
        ({"url": "file:///s3cr3t"}, "rtsp://host/path"),
        ({"url": "rtsp://esp:s3cr3t/x@host/a"}, "%2F"),
        ({"url": "rtsp://esp:123?s3cr3t@host/a"}, "%3F"),
    ],
)
def test_a_wrong_address_is_refused_without_its_password(keys, words):
    with pytest.raises(ValidationError) as refusal:
        Sensor(room="bath", **keys)
    assert words in explain(refusal.value, Sensor) and "s3cr3t" not in explain(refusal.value, Sensor)


def test_a_sensor_shows_no_secret():
    sensor = Sensor(room="bath", url=" RTSP://esp:s3cr3t@host:8554/s3cr3t?key=s3cr3t")
    assert sensor.label == "rtsp://host:8554"
    assert "s3cr3t" not in repr(sensor) + sensor.model_dump_json()


def test_the_address_may_lie_in_a_file(tmp_path):
    (file := tmp_path / "url").write_text("\ufeffrtsp://esp:s3cr3t@host/a\r\n")
    assert Sensor(room="bath", url_file=file).source == ("rtsp://esp:s3cr3t@host/a",)
    with pytest.raises(ValidationError, match="either url or url_file"):
        Sensor(room="bath", url_file=file, url="rtsp://host/b")
