"""Rooms that share a card, fed as the reader would feed them: each block ends when the dealer asks for it."""

import numpy as np

from floorwatch.audio.dealer import Dealer
from floorwatch.audio.listener import RoomListener
from floorwatch.audio.reader import BLOCK_S
from floorwatch.detect.room import RoomProfile
from tests.support import sounds

RATE = sounds.RATE


class Room(RoomListener):
    def __init__(self, model):
        super().__init__("room", RoomProfile(model), self._keep)
        self.blocks, self.falls, self.now = [], [], 0
        self.start(RATE)

    def hear(self, block, ended_at, *, after_loss=False):
        self.now = ended_at
        self.blocks.append((block, after_loss))
        super().hear(block, ended_at, after_loss=after_loss)

    def _keep(self, _, verdict, impact_at):
        if verdict.fall:
            self.falls.append((impact_at, self.now))


def test_each_fall_is_decided_on_time_and_costs_the_other_rooms_no_block(model):
    times_s = np.random.default_rng(0).uniform(2, 7, 8)
    frames = np.column_stack([sounds.scene(10, falls=[at_s]) for at_s in times_s])
    rooms = [Room(model) for _ in times_s]
    dealer, start = Dealer(rooms, range(len(rooms)), RATE), 0
    while start < len(frames):
        stop = min(len(frames), start + round(max(dealer.wanted_s, 0.02) * RATE))
        dealer.deal(frames[start:stop], stop / RATE, after_loss=False)
        start = stop
    dealer.flush()
    for room, at_s, sound in zip(rooms, times_s, frames.T, strict=True):
        ((impact_at, decided_at),) = room.falls
        assert abs(impact_at - at_s) < 0.3 and decided_at - impact_at < 1
        assert np.array_equal(np.concatenate([block for block, _ in room.blocks]), sound)
        assert len(room.blocks) <= 10 / BLOCK_S + 5


def test_sound_that_is_held_is_never_joined_to_what_follows_a_loss(model):
    room, frames = Room(model), np.ones((RATE // 10, 2), np.float32) * [0.1, 0.2]
    dealer = Dealer([room], [1], RATE)
    dealer.deal(frames, 0.1, after_loss=False)
    assert not room.blocks
    dealer.deal(frames[:10], 5, after_loss=True)
    assert [(len(block), block[0], lost) for block, lost in room.blocks] == [(RATE // 10, 0.2, False), (10, 0.2, True)]
