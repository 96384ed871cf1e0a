import pytest

from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import read_corpus
from floorwatch_training.evaluation import splits
from floorwatch_training.recipe import load_recipe
from floorwatch_training.study.folds import Counts, make_folds
from tests.support.sounds import SHARED, needs_shared


def changed(folder, change):
    (folder / "changed.csv").write_bytes(change((folder / "list.csv").read_text()).encode())
    return read_corpus(folder / "changed.csv")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace("\n", "\n;;;\n\n"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",fall,", ", Fall ,").replace("path,label", "Path, LABEL"),
        lambda text: text.replace("/", "\\"),
        lambda text: "My recordings\n\n" + text,
    ],
)
def test_a_manifest_as_people_save_it(corpus_folder, change):
    assert changed(corpus_folder, change) == read_corpus(corpus_folder / "list.csv")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("1.wav,fall", "1.wav,Falls", "would train as a non-fall"),
        ("1.wav,fall", "1.wav,Fall backwards", "would train as a non-fall"),
        ("1.wav,fall", "1.wav,", "line 3: needs both"),
        ("tap/1.wav", "tap/x.wav", "no such file"),
        ("tap/1.wav", "fall/1.wav", "listed twice"),
        ("label", "kind", "needs a header row"),
    ],
)
def test_a_mistake_is_named(corpus_folder, old, new, words):
    with pytest.raises(FloorwatchError, match=words):
        changed(corpus_folder, lambda text: text.replace(old, new))


def test_several_falls_in_one_recording_with_times_as_spreadsheets_write_them(corpus_folder):
    rows = 'path,label,impact_s\nfall/1.wav,fall,1.28E+00\nfall/1.wav,fall,"2,5"\nfall/1.wav,fall,.5\ntap/1.wav,tap,\n'
    assert [clip.impact_s for clip in changed(corpus_folder, lambda _: rows).clips] == [1.28, 2.5, 0.5, None]


def test_class_folders(corpus_folder):
    assert sum(clip.is_fall for clip in read_corpus(corpus_folder).clips) == 12


@needs_shared
def test_no_group_or_room_is_on_both_sides():
    corpus = read_corpus(SHARED / "corpus")
    set_aside = load_recipe("default").data.set_aside
    for split in splits.by_source(corpus, set_aside):
        trained = [clip for part in split.parts for clip in part.clips]
        assert {c.source for c in trained} & {c.source for c in split.test} == {"safe"}
        assert not {clip.group for clip in trained} & {clip.group for clip in split.test}
        assert not {c.room for c in trained if c.is_fall} & {c.room for c in split.test if c.is_fall}
        assert not set(set_aside) & {clip.source for clip in (*trained, *split.test)}
    folds = make_folds(corpus)
    validation = {clip.name for fold in folds for clip in fold.validation}
    for fold in folds:
        assert len(fold.shots) == len({clip.room for clip in corpus.clips if clip.is_fall}) - 1
        assert not {clip.name for clip in fold.test} & (validation | {clip.name for clip in fold.training().clips})


def test_the_papers_own_counts_give_its_f1_and_precision():
    counts = Counts(found=373, falls=390, flagged=611, others=6973)
    assert (counts.normalised_f1, counts.precision) == pytest.approx((0.9358, 0.38), abs=0.002)
