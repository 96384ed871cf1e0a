"""Deals the channels of one card or stream to their listeners."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from floorwatch.arrays import Floats
from floorwatch.audio.reader import BLOCK_S, PERIOD_S


class ChannelListener(Protocol):
    """Takes the sound of one channel. Times are monotonic."""

    @property
    def awaited_s(self) -> float:
        """How much more sound it needs for its next verdict, so that the next block can be sent early."""

    def start(self, rate_hz: int) -> None:
        """A new stream begins. One that was reopened on purpose begins again with no `stop`."""

    def hear(self, block: Floats, ended_at: float, *, after_loss: bool = False) -> None:
        """The block is never empty. With `after_loss`, sound is missing between it and the last one."""

    def stop(self, code: str, words: str) -> None:
        """There is no sound, for this reason. It is called again at each retry that fails."""


class Dealer:
    """A short block costs a listener as much as a long one. So a block that came early for one room goes to that room
    alone, and the others get theirs once they have a whole block.

    `listeners[i]` hears the channel `columns[i]`, counted from 0.
    """

    def __init__(self, listeners: Sequence[ChannelListener], columns: Sequence[int], rate_hz: int) -> None:
        self._listeners, self._columns, self._rate_hz = listeners, columns, rate_hz
        self._held: list[list[Floats]] = [[] for _ in listeners]
        self._held_s = [0.0] * len(listeners)
        self._ended_at = 0.0

    @property
    def wanted_s(self) -> float:
        """How much more sound may gather before some listener needs it."""
        needed_s = (each.awaited_s - held_s for each, held_s in zip(self._listeners, self._held_s, strict=True))
        return min(BLOCK_S - max(self._held_s), min(needed_s) + PERIOD_S)

    def deal(self, frames: Floats, ended_at: float, *, after_loss: bool) -> None:
        """`frames` has a column for each channel."""
        if after_loss:
            self.flush()
        self._ended_at = ended_at
        self._held_s = [held_s + len(frames) / self._rate_hz for held_s in self._held_s]
        everyone = after_loss or max(self._held_s) >= BLOCK_S - 2 * PERIOD_S
        for index, listener in enumerate(self._listeners):
            self._held[index].append(frames[:, self._columns[index]])
            if everyone or self._held_s[index] >= listener.awaited_s:
                self._hand_on(index, after_loss=after_loss)

    def flush(self) -> None:
        """Hands on all that is held, as the stream ends or breaks."""
        for index, held in enumerate(self._held):
            if held:
                self._hand_on(index, after_loss=False)

    def _hand_on(self, index: int, *, after_loss: bool) -> None:
        block = np.concatenate(self._held[index])
        self._held[index], self._held_s[index] = [], 0
        self._listeners[index].hear(block, self._ended_at, after_loss=after_loss)
