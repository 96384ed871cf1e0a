from floorwatch.listen.aftermath import heard_after
from floorwatch.listen.sensor import DAY_S, SensorWatch
from tests.support import sounds

BLOCK = sounds.hiss(0.1)


def codes(findings):
    return [finding.code for finding in findings]


def feed(watch, seconds, *, every_s=0.1, level_db=-60, lost=False):
    for step in range(round(seconds / every_s)):
        watch.block(BLOCK, 0.1, step * every_s, after_loss=lost)
        watch.level(level_db, level_db, every_s, step * every_s)
    return codes(watch.problems(seconds))


def test_lost_audio_is_noticed_with_or_without_the_drivers_word():
    assert feed(SensorWatch(), 9) == []
    assert feed(SensorWatch(), 9, lost=True) == feed(SensorWatch(), 9, every_s=0.2) == ["lost_audio"]


def test_a_sensor_far_quieter_than_it_has_ever_been_is_unplugged():
    watch = SensorWatch()
    watch.habits.listen(DAY_S, -62)
    assert feed(watch, 9, level_db=-70) == []
    assert feed(watch, 9, level_db=-85) == ["dead_sensor"]
    watch.heard_movement(9)
    assert feed(watch, 9, level_db=-85) == []


def test_a_card_that_keeps_dropping_out_is_noticed():
    watch = SensorWatch()
    for _ in range(3):
        feed(watch, 2)
        watch.card_lost("no_frames", "gone")
    assert codes(watch.notices(60)) == ["card_unstable"]


def test_only_a_lasting_drop_in_footsteps_is_noticed_and_it_never_becomes_normal():
    watch, seen = SensorWatch(), []
    for level_db in [-30, -32, -29, -45, -30, *[-45] * 40]:
        for _ in range(30):
            watch.habits.add_step(level_db)
        watch.habits.listen(DAY_S, -60)
        seen.append(codes(watch.notices(0)) == ["footsteps_faint"])
    assert seen == [False] * 6 + [True] * 39


def test_what_is_heard_after_a_fall():
    def heard(now, sound_at=0, walk_began_at=-9, hearing_since=-99):
        return heard_after(0, now, sound_at=sound_at, walk_began_at=walk_began_at, hearing_since=hearing_since)

    assert [heard(5), heard(11), heard(11, sound_at=1), heard(11, sound_at=6)] == [None, "still", "still", "sound"]
    assert heard(11, sound_at=9, walk_began_at=6) == "footsteps"
    assert heard(60, hearing_since=float("inf")) is heard(60, hearing_since=20) is None
