"""Logarithms and Yeo-Johnson powers, for many columns at once. Gaps stay gaps."""

import numpy as np
from scipy.special import exprel

from ..arrays import Floats

GOLDEN = (np.sqrt(5) - 1) / 2
MOST_POWER = 8.0
DIGITS_TO_SPARE = 18.0  # A power may flatten a column by e**18, which leaves it eight digits.


def yeo_johnson(values: Floats, powers: Floats) -> Floats:
    logs = np.log1p(np.abs(values))
    return np.sign(values) * logs * exprel(np.where(values >= 0, powers, 2 - powers) * logs)


def undo_yeo_johnson(values: Floats, powers: Floats) -> Floats:
    own = np.where(values >= 0, powers, 2 - powers)
    own = np.where(np.abs(own) < 1e-12, 1e-12, own)
    return np.sign(values) * np.expm1(np.log1p(own * np.abs(values)) / own)


def centred(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Deviations from the weighted means, 0 in gaps, and each cell's share of its column."""
    shares = weights[:, None] * ~np.isnan(values)
    shares /= np.maximum(shares.sum(axis=0), np.finfo(float).tiny)
    known = np.nan_to_num(values)
    return (known - (shares * known).sum(axis=0)) * (shares > 0), shares


def skewness(values: Floats, weights: Floats) -> Floats:
    deviations, shares = centred(values, weights)
    squares = shares * deviations * deviations
    variance = squares.sum(axis=0)
    return (squares * deviations).sum(axis=0) / np.where(variance > 0, variance, 1.0) ** 1.5


def best_powers(values: Floats, weights: Floats) -> Floats:
    """The powers of greatest likelihood, by a golden-section search over all columns together."""
    known = np.nan_to_num(values)
    shares = centred(values, weights)[1]
    signed_logs = np.sign(known) * np.log1p(np.abs(known))
    stretch = (shares * signed_logs).sum(axis=0)

    def misfit(powers: Floats) -> Floats:
        moved = yeo_johnson(known, powers)
        variance = (shares * (moved - (shares * moved).sum(axis=0)) ** 2).sum(axis=0)
        return np.log(np.maximum(variance, np.finfo(float).tiny)) / 2 - powers * stretch

    def reach(logs: Floats) -> Floats:
        return np.minimum(MOST_POWER, DIGITS_TO_SPARE / np.maximum(logs.max(axis=0), 1e-9))

    # `best` always lies between the two ends, nearer to `near`.
    near, far = -reach(signed_logs), 2 + reach(-signed_logs)
    best = near + (1 - GOLDEN) * (far - near)
    least = misfit(best)
    for _ in range(36):
        trial = near + GOLDEN * (far - near)
        found = misfit(trial)
        better = found < least
        near, far = np.where(better, best, trial), np.where(better, far, near)
        best, least = np.where(better, trial, best), np.minimum(found, least)
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    return np.where(varies, best, 1.0)
