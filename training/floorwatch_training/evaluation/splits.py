"""Ways to leave recordings out of training."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from floorwatch.errors import FloorwatchError
from floorwatch_training.corpus import Clip, Corpus

FOLDS = 3


@dataclass(frozen=True)
class Split:
    name: str
    parts: tuple[Corpus, ...]  # to train on
    test: tuple[Clip, ...] = ()


def by_source(corpus: Corpus, set_aside: Sequence[str] = ()) -> list[Split]:
    """Each source is left out whole, in one of the folds.

    Nothing could be trained without a source that holds most of the falls or most of the rest, so that one is left
    out by room and by group.
    """
    clips = [clip for clip in corpus.clips if clip.source not in set_aside]
    sizes, totals = Counter((clip.source, clip.is_fall) for clip in clips), Counter(clip.is_fall for clip in clips)
    main = {source for (source, is_fall), size in sizes.items() if size > totals[is_fall] / 2}
    falls = [clip for clip in clips if clip.is_fall and clip.source in main]
    rooms = {clip.group: clip.room for clip in falls} if len({clip.room for clip in falls}) > 1 else {}
    units = {c: f"{c.source}/{rooms.get(c.group, c.group)}" if c.source in main else c.source for c in clips}
    count = min(FOLDS, *(len({units[clip] for clip in clips if clip.is_fall == fall}) for fall in (True, False)))
    if count < 2:
        raise FloorwatchError("leaving data out needs both falls and other clips from at least two rooms or groups")
    parts = [Corpus(tuple(fold), corpus.responses) for fold in deal(clips, units, count)]
    return [
        Split(f"fold-{number}", tuple(other for other in parts if other is not part), part.clips)
        for number, part in enumerate(parts, 1)
    ]


def deal(clips: list[Clip], units: dict[Clip, str], count: int) -> list[list[Clip]]:
    """`count` folds that keep each unit whole.

    A source with enough units is spread evenly over them, and so are all the other sources together.
    """
    members = defaultdict(list)
    for clip in clips:
        members[units[clip]].append(clip)
    ordered = [unit for _, unit in sorted(members.items(), key=lambda item: (-len(item[1]), item[0]))]
    kinds = [(any(clip.is_fall for clip in unit), unit[0].source) for unit in ordered]
    plenty = {kind for kind, size in Counter(kinds).items() if size >= count}
    folds: list[list[Clip]] = [[] for _ in range(count)]
    sizes: Counter[tuple[int, object]] = Counter()
    for unit, own_kind in zip(ordered, kinds, strict=True):
        kind = own_kind if own_kind in plenty else own_kind[0]
        emptiest = min((sizes[fold, kind], fold) for fold in range(count))[1]
        folds[emptiest] += unit
        sizes[emptiest, kind] += len(unit)
    return folds
