import numpy as np

from floorwatch.audio.sensor_health import DAY_S, SensorHealth
from floorwatch.detect.gate import Gate, Meter
from floorwatch_training.evaluation.channels import automatic_gain
from tests.support import sounds

BLOCK = sounds.hiss(0.1)


def codes(findings):
    return [finding.code for finding in findings]


def feed(watch, seconds, *, every_s=0.1, level_db=-60, lost=False):
    for step in range(round(seconds / every_s)):
        watch.block(BLOCK, 0.1, step * every_s, after_loss=lost)
        watch.level(Meter(level_db, level_db, level_db + 8), every_s, step * every_s)
    return codes(watch.problems(seconds))


def test_lost_audio_is_noticed_with_or_without_the_drivers_word():
    assert feed(SensorHealth(), 9) == []
    assert feed(SensorHealth(), 9, lost=True) == feed(SensorHealth(), 9, every_s=0.2) == ["lost_audio"]


def test_a_sensor_far_quieter_than_it_has_ever_been_is_unplugged():
    watch = SensorHealth()
    watch.habits.listen(DAY_S, -62)
    assert feed(watch, 9, level_db=-70) == []
    assert feed(watch, 9, level_db=-85) == ["dead_sensor"]
    watch.heard_movement(9)
    assert feed(watch, 9, level_db=-85) == []


def test_a_card_that_keeps_dropping_out_is_noticed():
    watch = SensorHealth()
    for _ in range(3):
        feed(watch, 2)
        watch.card_lost("no_frames", "gone")
    assert codes(watch.notices(60)) == ["card_unstable"]


def test_only_a_lasting_drop_in_footsteps_is_noticed_and_it_never_becomes_normal():
    watch, seen = SensorHealth(), []
    for level_db in [-30, -32, -29, -45, -30, *[-45] * 40]:
        for _ in range(30):
            watch.habits.add_step(level_db)
        watch.habits.listen(DAY_S, -60)
        seen.append(codes(watch.notices(0)) == ["footsteps_faint"])
    assert seen == [False] * 6 + [True] * 39


def test_automatic_gain_that_flattens_the_room_is_a_problem_until_it_is_turned_off_and_plain_gain_is_not(model):
    room = sounds.scene(30, falls=[10]) + sounds.hiss(30) * 15
    room /= np.abs(room).max()
    watch, gate = SensorHealth(), Gate(model.front)

    def listen(sound, minutes):
        for second in np.tile(sound, 2 * minutes).reshape(-1, sounds.RATE):
            gate.push(second)
            watch.block(BLOCK, 1, 0, after_loss=False)
            watch.level(gate.meter(1), 1, 0)
        return codes(watch.problems(0))

    assert listen(room, 12) == []
    assert listen(automatic_gain(room), 5) == []
    assert listen(automatic_gain(room), 7) == listen(room, 1) == ["drowned"]
    assert listen(room, 5) == []


def humming(watch, seconds, floor_db, hum_db, start=0):
    for second in range(start, start + seconds):
        watch.block(BLOCK, 1, second, after_loss=False)
        watch.level(Meter(floor_db + 2, floor_db, floor_db + 8, hum_db), 1, second)
    return codes(watch.problems(start + seconds))


def test_hum_with_nothing_living_under_it_is_a_cut_cable_and_hum_over_a_room_is_not():
    assert humming(SensorHealth(), 50, floor_db=-90, hum_db=-40) == ["dead_sensor"]
    watch = SensorHealth()
    assert humming(watch, 300, floor_db=-60, hum_db=-20) == []
    assert humming(watch, 50, floor_db=-72, hum_db=-30, start=300) == ["dead_sensor"]  # a noisy card, on its first day
    assert humming(watch, 2, floor_db=-60, hum_db=-20, start=350) == []


def test_a_new_enrollment_leaves_an_unplugged_sensor_noticed():
    watch = SensorHealth()
    watch.habits.listen(DAY_S, -62)
    watch.habits.forget_steps()
    assert feed(watch, 9, level_db=-85) == ["dead_sensor"]
