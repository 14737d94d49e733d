"""Expected values for gaps and non-detects, given the columns that they correlate with.

With one stand-in for all of a column's non-detects, a correlated neighbour tells what lies below
the limit and nothing above it, which looks like an interaction. The neighbours are taken column by
column, since a few factors of the whole table miss its many small families.
"""

import numpy as np
from scipy.special import erfcx

from ..arrays import Bools, Floats

ROUNDS = 12
MOST_NEIGHBOURS = 8
ROWS_PER_NEIGHBOUR = 15
RIDGE = 0.02
LEAST_DETECTED = 5  # Fewer values say too little about those under the limit.


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1 over the known cells. Gaps and constant columns become zeros."""
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=0), 1)
    mean = np.nansum(values, axis=0) / counts
    centred = np.where(known, values - mean, 0.0)
    spread = np.sqrt((centred**2).sum(axis=0) / np.maximum(counts - 1, 1))
    return np.asarray(centred / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf))


def filled(x: Floats, below: Bools) -> Floats:
    """`x` in its own units, by expectation and maximisation of a censored normal regression."""
    gaps, result = np.isnan(x), x.copy()
    detected = ~gaps & ~below
    below = below & ~gaps & (detected.sum(axis=0) >= LEAST_DETECTED)
    if not (gaps | below).any():
        return result
    z, unsure = standardised(x), np.zeros(x.shape[1])
    # No limit lies above the smallest detected value, unless a stand-in shows that it does.
    limits = np.maximum(z, np.where(detected, z, np.inf).min(axis=0))
    columns = np.flatnonzero((gaps | below).any(axis=0) & z.any(axis=0)).tolist()
    count = min(MOST_NEIGHBOURS, len(x) // ROWS_PER_NEIGHBOUR, x.shape[1] - 1)
    start = z.copy()
    neighbours = {j: _neighbours(start, j, count) for j in columns}
    for _ in range(ROUNDS):
        for j in columns:
            mean, spread = _regression(z, unsure, j, neighbours[j])
            low, variance = _under(limits[below[:, j], j], mean[below[:, j]], spread)
            z[below[:, j], j], z[gaps[:, j], j] = low, mean[gaps[:, j]]
            unsure[j] = variance.sum() + gaps[:, j].sum() * spread**2
    for j in np.flatnonzero((gaps | below).any(axis=0)).tolist():
        known, unknown = x[~gaps[:, j], j], gaps[:, j] | below[:, j]
        centre, scale = (known.mean(), known.std(ddof=1)) if len(known) > 1 else (known.sum(), 0)
        result[unknown, j] = centre + scale * z[unknown, j]
    return result


def _neighbours(z: Floats, column: int, count: int) -> np.ndarray:
    closeness = np.abs(z[:, column] @ z)
    closeness[column] = -1
    return np.argsort(-closeness, kind="stable")[:count]


def _regression(z: Floats, unsure: Floats, column: int, others: np.ndarray) -> tuple[Floats, float]:
    """Fitted values and residual spread. `unsure` is the variance that filling has left out."""
    own = [column, *others]
    mean = z[:, own].mean(axis=0)
    centred = z[:, own] - mean
    moments = (centred.T @ centred + np.diag(unsure[own])) / len(z)
    slopes = np.linalg.solve(moments[1:, 1:] + RIDGE * np.eye(len(others)), moments[1:, 0])
    return mean[0] + centred[:, 1:] @ slopes, np.sqrt(moments[0, 0] - slopes @ moments[1:, 0])


def _under(limit: Floats, mean: Floats, spread: float) -> tuple[Floats, Floats]:
    """The mean and variance of a normal value that is known to lie under a limit."""
    distance = (limit - mean) / spread
    hazard = np.sqrt(2 / np.pi) / erfcx(-distance / np.sqrt(2))
    return mean - spread * hazard, spread**2 * np.clip(1 - hazard * (hazard + distance), 0, 1)
