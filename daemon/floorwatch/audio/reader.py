"""A small child process that copies one card's samples to the daemon through a pipe.

PortAudio finds a new card only by stopping every stream in its process, and a call into a frozen card may never
return. With a reader for each card, the daemon can kill one and lose nothing from the others.

Waking up is most of what listening costs, so sound goes in long blocks. When an impact is waiting for the end of its
window, the daemon asks for the next block early.
"""

import contextlib
import ctypes
import json
import os
import select
import struct
import sys
import threading
import time
from typing import Any

from floorwatch.audio.devices import CardError, Device, choose, inputs, portaudio

HEADER = struct.Struct("<BId")  # kind, bytes that follow, monotonic time
OPENED, TROUBLE, SOUND, SOUND_AFTER_LOSS = range(4)
REQUEST = struct.Struct("<d")  # from the daemon: the monotonic time at which it wants the next block
BLOCK_S = 0.4  # the gate sees an impact 0.55 s before the shipped model needs its last sample
PERIOD_S, PERIODS = 0.02, 64  # the card's buffer
RETRY_S = 1.0


def open_stream(device: Device, rate_hz: int, channels: int) -> Any:
    """At the wanted rate and channel count, or else at those the card offers. PortAudio converts the format."""
    if channels > device.channels:
        raise CardError("no_card", f"{device} has no channel {channels}; it has {device.channels}")
    sounddevice = portaudio()
    with contextlib.suppress(AttributeError):  # only ALSA has it, and would split any buffer into four periods
        ctypes.CDLL(sounddevice._libname).PaAlsa_SetNumPeriods(PERIODS)
    for rate in dict.fromkeys((rate_hz, device.rate_hz, 48000, 16000)):
        for count in dict.fromkeys((channels, min(max(channels, 2), device.channels), device.channels)):
            try:
                return sounddevice.RawInputStream(
                    rate, round(rate * PERIOD_S), device.number, count, "float32", latency=(PERIODS - 1) * PERIOD_S
                )
            except sounddevice.PortAudioError as error:
                refusal = error
    raise CardError("no_card", f"{device} cannot be opened: {refusal}")


def main(name: str, usb_port: str | None, rate_hz: int, channels: int) -> None:
    threading.Thread(target=_end_with_daemon, daemon=True).start()
    while True:
        try:
            _copy(choose(inputs(), name, usb_port), rate_hz, channels)
        except CardError as error:
            _send(TROUBLE, json.dumps([error.code, str(error)]).encode())
        time.sleep(RETRY_S)
        portaudio()._terminate()
        portaudio()._initialize()


def _copy(device: Device, rate_hz: int, channels: int) -> None:
    stream = open_stream(device, rate_hz, channels)
    stream.start()
    _send(OPENED, json.dumps([device.name, round(stream.samplerate), stream.channels]).encode())
    block_s = min(BLOCK_S, stream.latency / 3)  # a card may grant a smaller buffer
    while True:
        _rest(time.monotonic() + block_s)
        samples, lost = stream.read(max(stream.read_available, stream.blocksize))
        _send(SOUND_AFTER_LOSS if lost else SOUND, bytes(samples))


def _rest(until: float) -> None:
    """Or until an earlier time that the daemon asks for."""
    while select.select([0], [], [], max(0, until - time.monotonic()))[0]:
        until = min(until, *REQUEST.unpack(os.read(0, REQUEST.size)))


def _send(kind: int, payload: bytes) -> None:
    sys.stdout.buffer.write(HEADER.pack(kind, len(payload), time.monotonic()) + payload)
    sys.stdout.buffer.flush()


def _end_with_daemon() -> None:
    """Even while the card is frozen."""
    closing = select.poll()
    closing.register(0, select.POLLHUP)
    closing.poll()
    os._exit(0)


if __name__ == "__main__":
    try:
        main(*json.loads(sys.argv[1]))
    except Exception as error:
        _send(TROUBLE, json.dumps(["no_frames", f"the sound card failed: {error}; check its plug"]).encode())
    finally:
        os._exit(1)  # closing a broken stream can hang; the daemon starts a new reader
