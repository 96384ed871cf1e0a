"""Fits the supervector SVM that the box runs in numpy."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.svm import SVC

from floorwatch.arrays import Floats
from floorwatch.fusion.supervector import Ubm, mfcc
from floorwatch_training.examples import Examples

UBM_FRAMES = 20_000
MIXTURES, EXAMPLES = 4, 2500  # of the box's scorer


def fit_ubm(log_mels: np.ndarray, mixtures: int, seed: int) -> Ubm:
    rng = np.random.default_rng(seed)
    frames = np.concatenate([mfcc(log_mels[i].astype(np.float32)) for i in rng.permutation(len(log_mels))[:2000]])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture = GaussianMixture(mixtures, covariance_type="diag", reg_covar=1e-3, max_iter=40, random_state=seed)
        mixture.fit(rng.permutation(frames)[:UBM_FRAMES].astype(float))
    return Ubm(*(part.astype(np.float32) for part in (mixture.weights_, mixture.means_, mixture.covariances_)))


def supervectors(ubm: Ubm, log_mels: np.ndarray) -> Floats:
    return np.array([ubm.supervector(log_mel.astype(np.float32)) for log_mel in log_mels])


def scorer_arrays(examples: Examples, seed: int) -> dict[str, Floats]:
    """What `floorwatch.fusion.panel` reads from a model folder."""
    some = examples.subset(np.random.default_rng(seed).permutation(len(examples.origins))[:EXAMPLES])
    ubm = fit_ubm(some.log_mels, MIXTURES, seed)
    vectors = supervectors(ubm, some.log_mels)
    gamma = 1 / float(vectors.var(axis=0).sum())
    svm = SVC(C=4, gamma=gamma, class_weight="balanced").fit(vectors, some.is_fall)
    parts = {
        "vectors": svm.support_vectors_,
        "coefficients": svm.dual_coef_[0],
        "intercept": svm.intercept_[0],
        "gamma": gamma,
    }
    return {name: np.asarray(part, np.float32) for name, part in (vars(ubm) | parts).items()}
