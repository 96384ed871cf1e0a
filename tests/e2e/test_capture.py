"""A virtual card through its reader, without the rest of the daemon."""

import math
import selectors
import time
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from floorwatch.audio.capture import Card
from floorwatch.audio.sensor_config import Sensor


@pytest.mark.parametrize(("awaited_s", "block_s"), [(math.inf, 0.4), (0.08, 0.1)])
def test_blocks_are_long_until_a_verdict_is_waiting(card, monkeypatch, awaited_s, block_s):
    for name, value in card.environment.items():
        monkeypatch.setenv(name, value)
    heard, selector = [], selectors.DefaultSelector()
    ear = SimpleNamespace(awaited_s=awaited_s, start=lambda rate_hz: None, stop=pytest.fail)
    ear.hear = lambda block, at, after_loss: heard.append((at, len(block) / card.RATE, after_loss))
    with closing(Card([Sensor(room="bedroom", device="floor")], [ear], selector)) as capture:
        capture.tick(time.monotonic())
        while sum(seconds for _, seconds, _ in heard) < 3:
            ((key, _),) = selector.select(10)
            key.data(time.monotonic())
    times, seconds, losses = np.transpose(heard[3:])
    assert np.median(np.diff(times)) == pytest.approx(block_s, abs=0.04)
    assert seconds[1:].sum() == pytest.approx(times[-1] - times[0], abs=0.25)
    assert not losses.any()
