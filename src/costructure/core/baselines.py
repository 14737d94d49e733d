"""PLS and ridge regression on the same compressed data, for comparison.

Both need only X'X and X'Y. Their results take the form of THEME's, with a component count or a
penalty in place of each shrinkage, so the same folds can score all three.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .equations import DEPENDENT, PREDICTOR
from .fitting import Fits, Training

MOST_COMPONENTS = 20
PENALTIES = np.logspace(-4, 4, 25)


def pls(gram: Floats, cross: Floats) -> Floats:
    """Slopes (MOST_COMPONENTS, d, q) with 1, 2, ... components, by the kernel algorithm."""
    steps = np.zeros((MOST_COMPONENTS, *cross.shape))
    weights, loadings = np.zeros((2, MOST_COMPONENTS, len(gram)))
    left, negligible = cross.copy(), 1e-18 * (cross * cross).sum()
    for k in range(min(MOST_COMPONENTS, len(gram))):
        if (left * left).sum() <= negligible:
            break
        direction = np.linalg.svd(left, full_matrices=False)[0][:, 0]
        weights[k] = direction - loadings @ direction @ weights
        covariances = gram @ weights[k]
        variance = weights[k] @ covariances
        if variance <= 1e-12:
            break
        slope, loadings[k] = weights[k] @ left / variance, covariances / variance
        steps[k] = np.outer(weights[k], slope)
        left -= np.outer(covariances, slope)
    return np.cumsum(steps, axis=0)


def ridge(gram: Floats, cross: Floats) -> Floats:
    """Slopes (penalties, d, q)."""
    values, vectors = np.linalg.eigh(gram)
    return vectors @ (vectors.T @ cross / (values + PENALTIES[:, None])[:, :, None])


@dataclass(frozen=True)
class Baseline:
    """Fits each equation on its own. `balance` first gives each theme a total variance of 1."""

    method: Callable[[Floats, Floats], Floats]
    balance: bool = False

    def fit(self, training: Training) -> Fits:
        sigma = training.balanced_sigma() if self.balance else training.sigma
        parts = []
        for roles in training.system.roles:
            own = np.repeat(roles == PREDICTOR, training.ranks)
            dependent = int(np.argmax(roles == DEPENDENT))
            columns = slice(*training.target_edges[dependent : dependent + 2])
            gram = training.cross[np.ix_(own, own)] * np.outer(sigma[own], sigma[own])
            cross = training.targets[columns, own].T * sigma[own, None]
            parts.append((own, columns, self.method(gram, cross) * sigma[own, None]))
        slopes = np.zeros((1, len(parts[0][2]), len(sigma), len(training.targets)))
        for own, columns, found in parts:
            slopes[0][:, own, columns] = found
        return Fits(
            training.edges[None], np.eye(len(sigma))[None], np.zeros(1), np.zeros(1, np.int64),
            np.ones(1, dtype=bool), slopes, np.zeros_like(slopes[:, :, 0]),
        )  # fmt: skip


BASELINES = {"PLS": Baseline(pls), "ridge": Baseline(ridge)}
