import pytest

from floorwatch.cli.live_enrollment import _choose

SOUNDS = [
    {"where": "at 1.0 s", "over_db": 25, "doubts": []},
    {"where": "at 4.0 s", "over_db": 50, "doubts": ["It sounds like a fall."]},
]


@pytest.mark.parametrize(
    ("typed", "yes", "kept"),
    [
        (None, False, [0]),  # a script
        (None, True, [0, 1]),
        ([], True, [0, 1]),
        ([False, True], False, [0]),
        ([True, True], False, [0, 1]),
        ([True, False], False, []),
    ],
)
def test_a_doubtful_sound_is_kept_only_on_a_yes(monkeypatch, capsys, typed, yes, kept):
    answers = iter(typed or ())
    monkeypatch.setattr("sys.stdin.isatty", lambda: typed is not None)
    monkeypatch.setattr("click.confirm", lambda _: next(answers))
    assert _choose(SOUNDS, yes=yes) == kept
    assert "at 4.0 s, 50 dB over the background. It sounds like a fall." in capsys.readouterr().out
