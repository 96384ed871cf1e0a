"""Whether a sound is an impact at all, judged without the model, which may not know this sensor yet."""

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.detect.frontend import FrontEnd

LEAST_PROMINENCE_DB = 12.0
LONGEST_S = 0.7  # within 10 dB of the peak
MOST_PITCH = 0.45
BRIEF_S, RINGING = 0.26, 0.75  # a brief sound may ring, as furniture does


def is_impact(window: Floats, front: FrontEnd) -> bool:
    """It stands out, is over soon, and has no pitch, as a voice, a bark or a beep has."""
    power = window.reshape(-1, front.hop).var(axis=1)
    peak = power[front.before_hops - 1 : front.before_hops + 2].max()
    if not peak > np.quantile(power, 0.2) * 10 ** (LEAST_PROMINENCE_DB / 10):
        return False
    lasts_s = np.count_nonzero(power > peak / 10) * front.hop_s
    return bool(lasts_s <= LONGEST_S and _pitch(window, front) <= (RINGING if lasts_s <= BRIEF_S else MOST_PITCH))


def _pitch(window: Floats, front: FrontEnd) -> float:
    """The highest autocorrelation at a voice's period. The spectrum is partly flattened, so a boom is no pitch."""
    part = window[front.impact_sample - 2 * front.hop :][: 5 * front.hop]
    magnitudes = np.abs(np.fft.rfft((part - part.mean()) * np.hanning(len(part)), 2 * len(part)))
    magnitudes[np.fft.rfftfreq(2 * len(part), 1 / front.rate_hz) < 200] = 0
    likeness = np.fft.irfft(magnitudes**1.3)
    return float(likeness[front.rate_hz // 400 : front.rate_hz // 65].max() / max(likeness[0], 1e-30))
