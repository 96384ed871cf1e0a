"""A synthetic scene, for seeing floorwatch work with no hardware."""

import time
from collections.abc import Iterator

import numpy as np
import soxr

from floorwatch import synthesis
from floorwatch.arrays import Floats
from floorwatch.detect.detector import Detector
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.home.messages import replayed_alarm
from floorwatch.outputs.mqtt.topics import Topics

RATE_HZ, MADE_AT_HZ = 44100, 8000
NODE, ROOM = "demo", "bedroom"
STEPS_S, OBJECT_S, FALL_S = (1.0, 1.62, 2.2, 2.84, 3.44, 4.08), 6.0, 9.0
FALL_SEED = 37


def scene(seconds: float = 12) -> Floats:
    rng = np.random.default_rng(2)
    sound = np.zeros(round(seconds * MADE_AT_HZ), np.float32)
    for at_s in STEPS_S:
        step = synthesis.contact(rng, MADE_AT_HZ, corner_hz=250, spread_s=0.008, decay_s=0.15)
        synthesis.add(sound, step * rng.uniform(0.03, 0.05), round(at_s * MADE_AT_HZ))
    times_s = np.arange(MADE_AT_HZ, dtype=np.float32) / MADE_AT_HZ
    ring = sum(np.sin(2 * np.pi * hz * times_s) for hz in (870, 1490, 2330, 3100)) * np.exp(-14 * times_s)
    for bounce, after_s in enumerate((0, 0.21, 0.35, 0.44)):
        synthesis.add(sound, ring * 0.06 * 0.55**bounce, round((OBJECT_S + after_s) * MADE_AT_HZ))
    sound += 0.6 * synthesis.fall(np.random.default_rng(FALL_SEED), MADE_AT_HZ, len(sound), round(FALL_S * MADE_AT_HZ))
    sound += 0.0007 * rng.standard_normal(len(sound), np.float32)
    resampled: Floats = soxr.resample(sound, MADE_AT_HZ, RATE_HZ)
    return resampled


def narrate() -> Iterator[str]:
    """What was played, what the detector made of it, and the message that would go out."""
    played = {**dict.fromkeys(STEPS_S, "footstep"), OBJECT_S: "dropped spoon", FALL_S: "fall"}
    yield "   time  played         score"
    alarms = []
    for verdict in Detector(RoomProfile(Model()), RATE_HZ).run([scene()]):
        at_s = verdict.event.offset_s
        what = played[min(played, key=lambda start_s: abs(start_s - at_s))]
        yield f"{at_s:5.1f} s  {what:<14} {verdict.score:.2f}" + "  ALARM" * verdict.fall
        alarms += [verdict] * verdict.fall
    for verdict in alarms:
        alarm = replayed_alarm(NODE, ROOM, time.time(), round(verdict.score, 2))
        yield f"\nWith a broker, this would go to {Topics(NODE).room(ROOM, 'alarm')}:\n{alarm.payload()}"
