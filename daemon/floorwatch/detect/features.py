"""Log-mel features of one event's window."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided

from floorwatch.arrays import Floats
from floorwatch.detect import silence
from floorwatch.detect.frontend import FrontEnd


def band_edges_hz(front: FrontEnd) -> Floats:
    """`bands + 2` frequencies, evenly spaced in mel: band i rises from edge i, peaks at i + 1 and ends at i + 2."""
    return (np.geomspace(700 + front.low_hz, 700 + front.high_hz, front.bands + 2) - 700).astype(np.float32)


class LogMel:
    """Samples to (frames, bands), in dB below the loudest cell, so gain and DC offset change nothing."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        size = 2 * front.hop
        self._taper = np.hanning(size + 1)[:-1].astype(np.float32)
        bins_hz = np.fft.rfftfreq(size, 1 / front.rate_hz)
        edges = band_edges_hz(front)
        triangles = [np.interp(bins_hz, edges[band : band + 3], [0, 1, 0]) for band in range(front.bands)]
        self._filters = np.array(triangles, np.float32).T.copy()

    def __call__(self, audio: Floats) -> Floats:
        front = self._front
        size, stride = 2 * front.hop, audio.strides[0]
        frames = as_strided(audio, (len(audio) // front.hop - 1, size), (front.hop * stride, stride))
        offsets = np.einsum("ij->i", frames) / np.float32(size)
        centred = frames - offsets[:, None]
        power = silence.powers(centred, offsets)
        centred *= self._taper
        # With a norm, numpy keeps the transform in single precision, which is twice as fast.
        parts = np.fft.rfft(centred, norm="ortho").view(np.float32)
        parts *= parts
        mel = (parts[:, ::2] + parts[:, 1::2]) @ self._filters
        if not power.all() and (heard := silence.heard(power)).any():
            # Digital silence would be a cue that no sensor gives: show the quiet end of the rest in its place.
            mel[~heard] = np.sort(mel[heard], axis=0)[np.count_nonzero(heard) // 8]
        mel /= max(float(mel.max()), 1e-30)
        decibels: Floats = np.log(np.maximum(mel, 10 ** (-front.range_db / 10), out=mel), out=mel)
        decibels *= 10 / math.log(10)  # the natural log is three times as fast as log10
        return decibels
