"""Weights for each instance that make its place among labelled references as clear as can be.

`scores` is (n, m): n instances by m scorers, higher for more like the target. `positives` (p, m) and `negatives`
(q, m) are the same scorers on labelled instances. Raw clarity is near -1 for a clear positive, so rank by its negative.
"""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Form = Literal["average", "weighted", "clarity-average", "clarity-weighted"]

STEPS = 60
SMALLEST_STEP = 1e-3
STARTS = 3  # the objective has local optima when alpha is large
CELLS = 1 << 18  # instances times references worked on at once


def losses(scores: Array, weights: Array, positives: Array, negatives: Array, *, alpha: float) -> tuple[Array, Array]:
    """Relevance and irrelevance loss: equations 6 and 7, or with an infinite alpha, 1 and 2."""
    own = weighted_score(scores, weights)[:, None]
    relevance = _step(weights @ negatives.T - own, alpha).mean(axis=1)
    return relevance, _step(own - weights @ positives.T, alpha).mean(axis=1)


def raw_clarity(scores: Array, weights: Array, positives: Array, negatives: Array, *, alpha: float) -> Array:
    relevance, irrelevance = losses(scores, weights, positives, negatives, alpha=alpha)
    return relevance - irrelevance


def clarity_and_gradient(
    scores: Array, weights: Array, positives: Array, negatives: Array, *, alpha: float
) -> tuple[Array, Array]:
    """Raw clarity (n,) and its gradient by the weights (n, m)."""
    # Since 1 - sigmoid(t) = sigmoid(-t), both losses are sums over the references that outscore the instance.
    references = np.concatenate((positives, negatives))
    shares = np.repeat([1 / len(positives), 1 / len(negatives)], [len(positives), len(negatives)])
    above = np.tanh((weights @ references.T - weighted_score(scores, weights)[:, None]) * (alpha / 2))
    slopes = (1 - above * above) * (shares * (alpha / 4))
    return above @ shares / 2, slopes @ references - slopes.sum(axis=1, keepdims=True) * scores


def weighted_score(scores: Array, weights: Array) -> Array:
    fused: Array = np.einsum("ij,ij->i", scores, weights)
    return fused


def clarity(scores: ArrayLike, positives: ArrayLike, negatives: ArrayLike, *, alpha: float) -> tuple[Array, Array]:
    """The smoothed raw clarity (n,) at its largest magnitude, and the weights (n, m) that reach it (equation 8).

    Weights are non-negative and of unit length. Raises ValueError for wrong shapes and for values that are not finite.
    """
    arrays = scores, positives, negatives = tuple(np.asarray(a, np.float64) for a in (scores, positives, negatives))
    if (
        any(a.ndim != 2 for a in arrays)
        or len({a.shape[1] for a in arrays}) > 1
        or not (positives.size and negatives.size)
    ):
        raise ValueError(
            "scores, positives and negatives need shapes (n, m), (p, m) and (q, m), with m, p and q above 0"
        )
    if not (all(np.isfinite(a).all() for a in arrays) and 0 < alpha < math.inf):
        raise ValueError("scores must be finite, and alpha positive and finite")
    raw, weights = np.empty(len(scores)), np.empty_like(scores)
    size = max(1, CELLS // (len(positives) + len(negatives)) // (2 * STARTS))
    for start in range(0, len(scores), size):
        part = slice(start, start + size)
        raw[part], weights[part] = _optimum(scores[part], positives, negatives, alpha)
    return raw, weights


def n_best(
    scores: Array, weights: Array, positives: Array, negatives: Array, *, n: int, form: Form, alpha: float
) -> Array:
    """A ranking score, higher for positives, from only the `n` scorers that weigh most for each instance."""
    if not 1 <= n <= scores.shape[1]:
        raise ValueError(f"n must be from 1 to {scores.shape[1]}")
    kept = np.argsort(np.argsort(-weights, axis=1, kind="stable"), axis=1) < n
    chosen = kept / n if form.endswith("average") else kept * weights
    if form.startswith("clarity"):
        return -raw_clarity(scores, _on_sphere(chosen), positives, negatives, alpha=alpha)
    return weighted_score(scores, chosen)


def average_precision(ranking: Array, relevant: NDArray[np.bool_]) -> float:
    """Instances that tie all get the precision at the end of their tie."""
    at_least = len(ranking) - np.searchsorted(np.sort(ranking), ranking[relevant])
    relevant_at_least = relevant.sum() - np.searchsorted(np.sort(ranking[relevant]), ranking[relevant])
    return float(np.mean(relevant_at_least / at_least))


def choose_alpha(
    scores: Array,
    relevant: NDArray[np.bool_],
    positives: Array,
    negatives: Array,
    alphas: Iterable[float] = (0.3, 1, 3, 10, 30),
) -> float:
    """The alpha whose clarity ranks these development instances best."""
    return max(
        alphas, key=lambda alpha: average_precision(-clarity(scores, positives, negatives, alpha=alpha)[0], relevant)
    )


def _optimum(scores: Array, positives: Array, negatives: Array, alpha: float) -> tuple[Array, Array]:
    """Projected gradient ascent and descent, from the most promising of a few fixed points."""
    count, scorers = scores.shape
    one = np.eye(scorers)
    pairs = [one[a] + one[b] for a, b in combinations(range(scorers), 2)] if scorers <= 8 else []
    points = _on_sphere(np.array([np.ones(scorers), *one, *pairs]))
    at_points = np.array(
        [raw_clarity(scores, np.tile(p, (count, 1)), positives, negatives, alpha=alpha) for p in points]
    )
    order = np.argsort(at_points, axis=0, kind="stable")
    starts = np.concatenate((order[:STARTS], order[-STARTS:]))
    weights, rows = points[starts.ravel()], np.tile(scores, (len(starts), 1))
    signs = np.repeat([-1.0, 1.0], len(rows) // 2)
    raw, gradient = clarity_and_gradient(rows, weights, positives, negatives, alpha=alpha)
    lengths = np.full(len(rows), 0.3)
    for _ in range(STEPS):
        if not len(live := np.flatnonzero(lengths > SMALLEST_STEP)):
            break
        here, uphill = weights[live], gradient[live] * signs[live, None]
        uphill -= here * weighted_score(here, uphill)[:, None] * (here > 0)
        uphill[(here == 0) & (uphill < 0)] = 0
        tried = _on_sphere(np.maximum(here + _on_sphere(uphill) * lengths[live, None], 0))
        tried_raw, tried_gradient = clarity_and_gradient(rows[live], tried, positives, negatives, alpha=alpha)
        better = (tried_raw - raw[live]) * signs[live] > 0
        moved = live[better]
        weights[moved], raw[moved], gradient[moved] = tried[better], tried_raw[better], tried_gradient[better]
        lengths[live] = np.where(better, np.minimum(lengths[live] * 1.3, 0.5), lengths[live] * 0.4) * uphill.any(axis=1)
    best = np.abs(raw).reshape(-1, count).argmax(axis=0) * count + np.arange(count)
    return raw[best], weights[best]


def _step(differences: Array, alpha: float) -> Array:
    if math.isinf(alpha):
        return (differences > 1e-12).astype(np.float64)
    sigmoid: Array = (1 + np.tanh(differences * (alpha / 2))) / 2  # in a form that cannot overflow
    return sigmoid


def _on_sphere(weights: Array) -> Array:
    unit: Array = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)
    return unit
