"""Tells a person walking or moving about from clocks, machines, music and banging."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from floorwatch.detect.frontend import FrontEnd
from floorwatch.detect.gate import Event
from floorwatch.detect.model import Opinion
from floorwatch.detect.rhythm import PACE_S, Rhythm, find_rhythm

UNEVEN = 1.5  # the longest interval of a walk over its shortest
LEVELS_DB = 18.0  # between its loudest step and its faintest
LEAST_CONTRAST_DB = 1.5
CLOCKWORK_DB = 1.0  # a machine's beats are this alike, where a walker comes nearer or goes away
PUNCTUAL_S, PUNCTUAL_CLOCKWORK_DB = 0.021, 2.2  # or less alike, but on time to within a hop
ON_THE_FLOOR = 0.45  # with this share of rumble it is no airborne sound, and the judge knows nothing of it
LEAST_STEP = -2.0  # the judge's log-odds
LEAST_BASS_DB = -13.0  # a step's low band, against its whole
SAME_SPOT, SAME_SPOT_ON_THE_FLOOR = 0.4, 0.7  # a correlation; a floor's own ringing makes all steps more alike
LONGEST_WALK_S, WALK_GAP_S = 40.0, 4.0  # nobody walks for longer in one room without a pause
THUDS, THUDS_WITHIN_S, THUD_PROMINENCE_DB, THUDS_DIFFER_DB = 3, 30.0, 15.0, 4.0
ON_THE_BEAT = 0.12  # of the shorter gap


@dataclass(frozen=True, slots=True)
class Movement:
    moving: bool = False
    walk_began_s: float | None = None  # set when this event is a step of a walk


class Movements:
    """Takes one stream's events in order."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._thuds: deque[tuple[float, float]] = deque(maxlen=THUDS)  # times and levels
        self._events: deque[Event] = deque(maxlen=6)
        self._beating_since_s = self._beat_s = -math.inf
        self._regular = self._irregular = 0  # how often the present beat has been as even as a machine's, and not

    def add(self, event: Event, opinion: Callable[[], Opinion | None]) -> Movement:
        """`opinion` asks the model's judge, if it has one. That is slow, so it is asked last."""
        now_s = event.offset_s
        rhythm = find_rhythm(event, self._front) if self._may_have_a_beat(event) else None
        earlier = list(self._events)[-2:]
        self._events.append(event)
        if rhythm:
            if now_s - self._beat_s > WALK_GAP_S:
                self._beating_since_s, self._regular, self._irregular = now_s, 0, 0
            self._beat_s, gait = now_s, _is_gait(rhythm) and event.low_db - event.level_db > LEAST_BASS_DB
            clockwork = _is_clockwork(rhythm) or (gait and _from_one_spot(event, earlier, rhythm, self._front))
            regular = clockwork or bool(np.ptp(np.diff(rhythm.times_s)) < PUNCTUAL_S)
            self._regular, self._irregular = self._regular + regular, self._irregular + (gait and not regular)
            endless = now_s - self._beating_since_s > LONGEST_WALK_S
            machine = clockwork or endless or self._regular > self._irregular + 1
            if gait and not machine and _sounds_like_steps(event, rhythm, opinion):
                return Movement(self._irregular > max(1, self._regular), now_s + float(rhythm.times_s[0]))
        if now_s - self._beat_s < WALK_GAP_S or not _is_thud(event, self._front):
            return Movement()
        self._thuds.append((now_s, event.level_db))
        return Movement(self._thuds_are_irregular() and ((heard := opinion()) is None or heard.impact > 0))

    def _may_have_a_beat(self, event: Event) -> bool:
        """Saves looking for one. In the air, nearly every step opens the gate; on a ringing floor, few do."""
        ago_s = [event.offset_s - each.offset_s for each in self._events]
        paces_s = [each for each in ago_s if PACE_S[0] * 0.8 < each < PACE_S[1]]
        if any(abs(each / pace_s - 2) < 0.3 for pace_s in paces_s for each in ago_s):
            return True
        if event.low_db <= event.level_db - 1:
            return False
        low, means = event.trail[:, -self._front.window_hops :]
        swings = means - means.sum() / len(means)
        return bool(swings @ swings > low.sum() / 3)

    def _thuds_are_irregular(self) -> bool:
        if len(self._thuds) < THUDS:
            return False
        times_s, levels_db = zip(*self._thuds, strict=True)
        shorter_s, longer_s = sorted((times_s[1] - times_s[0], times_s[2] - times_s[1]))
        beats = longer_s / shorter_s  # a whole number for a clock, even if some of its ticks went unheard
        unlike = max(levels_db) - min(levels_db) >= THUDS_DIFFER_DB
        return bool(unlike and shorter_s + longer_s <= THUDS_WITHIN_S and abs(beats - round(beats)) > ON_THE_BEAT)


def _is_clockwork(rhythm: Rhythm) -> bool:
    """Every second beat is compared, since tick and tock differ."""
    differ_db = np.abs(rhythm.levels_db[2:] - rhythm.levels_db[:-2]).max()
    punctual = np.ptp(rhythm.times_s[2:] - rhythm.times_s[:-2]) < PUNCTUAL_S
    return bool(differ_db < (PUNCTUAL_CLOCKWORK_DB if punctual else CLOCKWORK_DB))


def _is_gait(rhythm: Rhythm) -> bool:
    gaps_s = np.diff(rhythm.times_s)
    even = gaps_s.max() <= gaps_s.min() * UNEVEN and np.ptp(rhythm.levels_db) <= LEVELS_DB
    return bool(even and rhythm.contrasts_db.min() >= LEAST_CONTRAST_DB)


def _is_on_the_floor(event: Event, rhythm: Rhythm) -> bool:
    return rhythm.rumble >= ON_THE_FLOOR and event.low_db > event.level_db - 1


def _from_one_spot(event: Event, earlier: list[Event], rhythm: Rhythm, front: FrontEnd) -> bool:
    """A walker moves, so each step reaches the sensor by another path. Blows on one spot repeat their waveform."""
    start, size = max(0, front.impact_sample - front.rate_hz * 6 // 100), front.rate_hz // 5
    parts = np.array([each.audio[start : start + size] for each in (event, *earlier)])
    parts = (parts - parts.mean(axis=1, keepdims=True)) * np.hanning(parts.shape[1]) ** 0.3
    spectra = np.fft.rfft(parts, size * 32 // 25)
    # Flattened, so that one deep resonance does not make all sounds alike.
    colours = np.array([np.convolve(np.abs(spectrum), np.ones(15) / 15, "same") for spectrum in spectra])
    spectra /= colours + 0.03 * colours.max(axis=1, keepdims=True) + 1e-30
    spectra /= np.sqrt(np.mean(np.abs(spectra) ** 2, axis=1, keepdims=True)) + 1e-30
    likeness = np.fft.irfft(spectra[0] * spectra[1:].conj()).max(initial=0)
    return bool(likeness > (SAME_SPOT_ON_THE_FLOOR if _is_on_the_floor(event, rhythm) else SAME_SPOT))


def _sounds_like_steps(event: Event, rhythm: Rhythm, opinion: Callable[[], Opinion | None]) -> bool:
    if _is_on_the_floor(event, rhythm):
        return True
    heard = opinion()
    return event.low_db > event.level_db - 5 if heard is None else heard.step >= LEAST_STEP


def _is_thud(event: Event, front: FrontEnd) -> bool:
    """Sudden, short, low and alone. Voices and music are held, ticks are high, and knocks come in bursts."""
    size = front.rate_hz // 50
    start = front.impact_sample - 14 * size
    if event.low_db < event.level_db - 5 or event.prominence_db < THUD_PROMINENCE_DB:
        return False
    if start < 0 or start + 29 * size > len(event.audio):
        return False
    power = event.audio[start : start + 29 * size].reshape(-1, size).var(axis=1)
    peak = power[12:17].max()
    return bool(max(power[:9].max(), power[23:].max()) < peak / 10 and np.count_nonzero(power > peak / 4) <= 6)
