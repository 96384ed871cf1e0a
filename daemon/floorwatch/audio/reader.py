"""A small child process that copies one card's samples to the daemon through a pipe.

PortAudio finds a new card only by stopping every stream in its process, and a call into a frozen card may never
return. With a reader for each card, the daemon can kill one and lose nothing from the others.
"""

import json
import os
import struct
import sys
import threading
import time
from typing import Any

from floorwatch.audio.devices import CardError, Device, choose, inputs, portaudio

HEADER = struct.Struct("<BId")  # kind, bytes that follow, monotonic time
OPENED, TROUBLE, SOUND, SOUND_AFTER_LOSS = range(4)
BLOCK_S = 0.1
RETRY_S = 1.0


def open_stream(device: Device, rate_hz: int, channels: int) -> Any:
    """At the wanted rate and channel count, or else at those the card offers. PortAudio converts the format."""
    if channels > device.channels:
        raise CardError("no_card", f"{device} has no channel {channels}; it has {device.channels}")
    sounddevice = portaudio()
    for rate in dict.fromkeys((rate_hz, device.rate_hz, 48000, 16000)):
        for count in dict.fromkeys((channels, min(max(channels, 2), device.channels), device.channels)):
            try:
                return sounddevice.RawInputStream(
                    rate, round(rate * BLOCK_S), device.number, count, "float32", latency=4 * BLOCK_S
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
    while True:
        samples, lost = stream.read(stream.blocksize)
        _send(SOUND_AFTER_LOSS if lost else SOUND, bytes(samples))


def _send(kind: int, payload: bytes) -> None:
    sys.stdout.buffer.write(HEADER.pack(kind, len(payload), time.monotonic()) + payload)
    sys.stdout.buffer.flush()


def _end_with_daemon() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    try:
        main(*json.loads(sys.argv[1]))
    except Exception as error:
        _send(TROUBLE, json.dumps(["no_frames", f"the sound card failed: {error}; check its plug"]).encode())
    finally:
        os._exit(1)  # closing a broken stream can hang; the daemon starts a new reader
