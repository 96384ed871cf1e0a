"""Ways to leave recordings out of training."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import Clip, Corpus

FOLDS = 3
FEW_FALLS = 0.05  # a source with a smaller share of the falls is another microphone, and is never trained on


@dataclass(frozen=True)
class Split:
    name: str
    train: Corpus
    test: tuple[Clip, ...]


def other_microphones(corpus: Corpus) -> tuple[Clip, ...]:
    falls = Counter(clip.source for clip in corpus.clips if clip.is_fall)
    return tuple(clip for clip in corpus.clips if 0 < falls[clip.source] < FEW_FALLS * falls.total())


def main_clips(corpus: Corpus) -> list[Clip]:
    others = set(other_microphones(corpus))
    return [clip for clip in corpus.clips if clip not in others]


def by_room(corpus: Corpus) -> list[Split]:
    """Falls are left out by room and other sounds by group, with every source in every fold."""
    clips = main_clips(corpus)
    named_rooms = len({clip.room for clip in clips if clip.is_fall}) > 1
    rooms = {clip.group: clip.room for clip in clips if clip.is_fall and named_rooms}
    fall_units = {rooms.get(clip.group, clip.group) for clip in clips if clip.is_fall}
    if len(fall_units) < 2:
        raise FloorwatchError("evaluation needs falls from at least two rooms or groups")
    folds = deal(clips, {clip: rooms.get(clip.group, clip.group) for clip in clips}, min(FOLDS, len(fall_units)))
    return [_without(f"fold-{number}", fold, corpus) for number, fold in enumerate(folds, 1)]


def by_source(corpus: Corpus) -> list[Split]:
    """The sources without falls, each left out whole. To save training, small ones share a model with larger ones."""
    clips = main_clips(corpus)
    with_falls = {clip.source for clip in clips if clip.is_fall}
    clips = [clip for clip in clips if clip.source not in with_falls]
    sizes = Counter(clip.source for clip in clips)
    if len(sizes) < 2:
        return []
    order = [source for source, _ in sizes.most_common()]
    shares = [order[start::FOLDS] for start in range(min(FOLDS, len(order)))]
    return [_without(f"sources-{n}", [c for c in clips if c.source in s], corpus) for n, s in enumerate(shares, 1)]


def by_microphone(corpus: Corpus) -> list[Split]:
    """One model that has heard everything but the other microphones."""
    clips = other_microphones(corpus)
    return [_without("microphones", list(clips), corpus)] if clips else []


def deal(clips: list[Clip], units: dict[Clip, str], count: int) -> list[list[Clip]]:
    """`count` folds that keep each unit whole, and are as even as can be in each source's falls and other clips."""
    members = defaultdict(list)
    for clip in clips:
        members[units[clip]].append(clip)
    folds: list[list[Clip]] = [[] for _ in range(count)]
    sizes: Counter[tuple[int, str | None]] = Counter()
    for _, unit in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
        kind = None if any(clip.is_fall for clip in unit) else unit[0].source
        emptiest = min((sizes[fold, kind], fold) for fold in range(count))[1]
        folds[emptiest] += unit
        sizes[emptiest, kind] += len(unit)
    return folds


def _without(name: str, test: list[Clip], corpus: Corpus) -> Split:
    left_out = set(test)
    train = tuple(clip for clip in main_clips(corpus) if clip not in left_out)
    return Split(name, Corpus(train, corpus.responses), tuple(test))
