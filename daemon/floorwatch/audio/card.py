"""A sound card, as the reader process reads it."""

import contextlib
import ctypes
import time
from typing import Any

from floorwatch.audio.devices import CardError, Device, choose, inputs, portaudio
from floorwatch.audio.reader import BLOCK_S, PERIOD_S, Block, Wanted

PERIODS = 64  # in the card's buffer


class Card:
    def __init__(self, wanted: Wanted) -> None:
        device = choose(inputs(), wanted.label, wanted.usb_port, wanted.others)
        self._stream = open_stream(device, wanted.rate_hz, wanted.channels)
        self.name: str = device.name
        self.rate_hz: int = round(self._stream.samplerate)
        self.channels: int = self._stream.channels
        self.block_s: float = min(BLOCK_S, self._stream.latency / 3)  # a card may grant a smaller buffer

    def read(self) -> Block:
        """Never returns if the card is frozen."""
        try:
            samples, lost = self._stream.read(max(self._stream.read_available, self._stream.blocksize))
        except portaudio().PortAudioError as error:
            raise CardError("no_frames", f"the sound card failed: {error}; check its plug") from error
        return Block(bytes(samples), time.monotonic(), lost)


def open_stream(device: Device, rate_hz: int, channels: int) -> Any:
    """Starts it at the wanted rate and channels, or else at those the card offers. PortAudio converts the format."""
    if channels > device.channels:
        raise CardError("no_card", f"{device} has no channel {channels}; it has {device.channels}")
    sounddevice = portaudio()
    # Part of PortAudio's interface on ALSA, where it would split any buffer into four periods.
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL("libportaudio.so.2").PaAlsa_SetNumPeriods(PERIODS)
    for rate in dict.fromkeys((rate_hz, device.rate_hz, 48000, 16000)):
        for count in dict.fromkeys((channels, min(max(channels, 2), device.channels), device.channels)):
            try:
                stream = sounddevice.RawInputStream(
                    rate, round(rate * PERIOD_S), device.number, count, "float32", latency=(PERIODS - 1) * PERIOD_S
                )
                stream.start()
            except sounddevice.PortAudioError as error:
                refusal = error
            else:
                return stream
    raise CardError("no_card", f"{device} cannot be opened: {refusal}")
