"""An SVM on GMM-UBM mean supervectors of MFCCs, in numpy. The training package fits its arrays."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from floorwatch.arrays import Floats

CEPSTRA = 13
RELEVANCE = 16.0  # frames that it takes to move a mean half way from the background model's


def mfcc(log_mel: Floats) -> Floats:
    """(frames, bands) to (frames, 39): cepstra with their first and second differences."""
    cepstra = log_mel @ _cosines(log_mel.shape[1])
    slopes = np.gradient(cepstra, axis=0)
    return np.concatenate((cepstra, slopes, np.gradient(slopes, axis=0)), axis=1)


@cache
def _cosines(bands: int) -> Floats:
    return np.asarray(np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(CEPSTRA))) / bands, np.float32)


@dataclass(frozen=True)
class Ubm:
    """A mixture of Gaussians with diagonal covariances, fitted to all kinds of sound."""

    priors: Floats  # (k,)
    means: Floats  # (k, 39)
    variances: Floats

    def supervector(self, log_mel: Floats) -> Floats:
        """How far MAP adaptation to this sound moves each mean, in the mixture's own units."""
        frames, precisions = mfcc(log_mel), 1 / self.variances
        constant = np.log(self.priors) - (self.means**2 * precisions + np.log(self.variances)).sum(axis=1) / 2
        fits = constant + frames @ (self.means * precisions).T - frames**2 @ precisions.T / 2
        shares = np.exp(fits - fits.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        counts = shares.sum(axis=0)[:, None]
        moved = (shares.T @ frames - counts * self.means) / (counts + RELEVANCE)
        return np.asarray(moved * np.sqrt(self.priors[:, None] * precisions), np.float32).ravel()


@dataclass(frozen=True)
class Svm:
    """With a radial kernel."""

    vectors: Floats
    coefficients: Floats
    intercept: float
    gamma: float

    def decide(self, supervector: Floats) -> float:
        """Positive for a fall."""
        differences = self.vectors - supervector
        return float(
            np.exp(-self.gamma * np.einsum("ij,ij->i", differences, differences)) @ self.coefficients + self.intercept
        )
