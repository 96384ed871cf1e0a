from itertools import product

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from floorwatch import fusion
from floorwatch.fusion.ranking import clarity_and_gradient, losses


def problem(seed, scorers=3):
    rng = np.random.default_rng(seed)
    return rng.normal(0.5, 1.2, (25, scorers)), rng.normal(1, 1, (30, scorers)), rng.normal(0, 1, (40, scorers))


def test_the_papers_figure():
    positives, negatives = np.arange(3.0, 10)[:, None], np.arange(-4.0, 3)[:, None]
    assert losses(np.array([[8.5]]), np.ones((1, 1)), positives, negatives, alpha=np.inf) == pytest.approx((0, 6 / 7))


@pytest.mark.parametrize("alpha", [0.5, 5])
def test_the_gradient_numerically(alpha):
    scores, *references = problem(0)
    weights = np.random.default_rng(1).random(scores.shape)
    raw, gradient = clarity_and_gradient(scores, weights, *references, alpha=alpha)
    assert raw == pytest.approx(fusion.raw_clarity(scores, weights, *references, alpha=alpha))
    for scorer, step in enumerate(np.eye(3) * 1e-6):
        up, down = (fusion.raw_clarity(scores, weights + sign * step, *references, alpha=alpha) for sign in (1, -1))
        assert gradient[:, scorer] == pytest.approx((up - down) / 2e-6, abs=1e-6)


@pytest.mark.parametrize(("seed", "alpha"), list(product(range(3), (0.3, 2, 10))))
def test_the_optimum_against_brute_force(seed, alpha):
    scores, *references = problem(seed)
    raw, weights = fusion.clarity(scores, *references, alpha=alpha)
    assert weights.min() >= 0
    assert np.linalg.norm(weights, axis=1) == pytest.approx(1)
    assert raw == pytest.approx(fusion.raw_clarity(scores, weights, *references, alpha=alpha))
    a, b = np.reshape(np.meshgrid(*[np.linspace(0, np.pi / 2, 50)] * 2), (2, -1))
    grid = np.stack((np.cos(a), np.sin(a) * np.cos(b), np.sin(a) * np.sin(b)), 1)
    best = [
        np.abs(fusion.raw_clarity(np.tile(row, (len(grid), 1)), grid, *references, alpha=alpha)).max() for row in scores
    ]
    assert np.all(np.abs(raw) >= np.array(best) - 0.005)


def test_a_clear_positive_is_near_minus_one():
    raw, _ = fusion.clarity([[9, 9, 9], [-9, -9, -9]], *problem(0)[1:], alpha=1000)
    assert raw == pytest.approx([-1, 1])


def test_n_best_in_its_four_forms():
    scores, weights = np.array([[4.0, 2, -50]]), np.array([[0.8, 0.6, 0]])
    references = np.array([[0.0, 6.2, 0]]), np.zeros((1, 3))
    forms = ("average", "weighted", "clarity-average", "clarity-weighted")
    found = [fusion.n_best(scores, weights, *references, n=2, form=form, alpha=np.inf)[0] for form in forms]
    assert found == pytest.approx([3, 4.4, 0, 1])


def test_average_precision_agrees_with_scikit_learn_on_ties():
    rng = np.random.default_rng(0)
    ranking, relevant = rng.integers(8, size=99).astype(float), rng.random(99) < 0.3
    assert fusion.average_precision(ranking, relevant) == pytest.approx(average_precision_score(relevant, ranking))


def test_edges():
    scores, positives, negatives = problem(0)
    assert fusion.clarity(scores[:0], positives, negatives, alpha=1)[1].shape == (0, 3)
    assert np.all(fusion.clarity(*problem(0, scorers=1), alpha=1)[1] == 1)
    for bad in ((scores[:, :2], positives), (scores, positives[:0]), (scores * np.nan, positives)):
        with pytest.raises(ValueError, match="scores"):
            fusion.clarity(*bad, negatives, alpha=1)
