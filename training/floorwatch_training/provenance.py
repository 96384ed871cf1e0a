"""Digests of the data and the code that make a model. Whatever was saved under other digests is made again."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from floorwatch_training.corpus import Corpus

BOX = ("detect.bank", "detect.features", "detect.frontend", "detect.gate", "detect.silence", "synthesis")
EXAMPLE_CODE = (
    *(f"floorwatch.{name}" for name in BOX),
    *(f"floorwatch_training.{name}" for name in ("augment", "corpus", "examples", "imitations")),
)
MODEL_CODE = (
    *EXAMPLE_CODE,
    "floorwatch.fusion.supervector",
    *(f"floorwatch_training.{name}" for name in ("descent", "export", "fit", "losses", "network", "pairs", "svm")),
    *(f"floorwatch_training.{name}" for name in ("templates", "train")),
)


def data_digest(corpora: Iterable[Corpus]) -> str:
    digest = hashlib.sha256()
    for corpus in corpora:
        for clip in corpus.clips:
            digest.update(f"{clip.label} {clip.group} {clip.room} {clip.impact_s}".encode() + clip.path.read_bytes())
        for path in corpus.responses:
            digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def code_digest(modules: tuple[str, ...]) -> str:
    """Comments and layout do not count."""
    specs = [find_spec(module) for module in modules]
    trees = [ast.dump(ast.parse(Path(str(spec and spec.origin)).read_bytes())) for spec in specs]
    return hashlib.sha256("".join(trees).encode()).hexdigest()


def short_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
