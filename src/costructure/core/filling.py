"""Fill a theme's gaps from its own low-rank structure.

Standardised rows are taken as Gaussian with covariance W W' + noise I (probabilistic principal
components), and a gap gets its expected value given the rest of its row.
"""

import numpy as np

from ..arrays import Floats
from .compression import principal_axes
from .jit import allocating, compiled, kernel
from .layout import ROUNDING

MOST_FACTORS = 12
# Factors come in a few at a time. All at once, the later ones would fit the gaps' own errors.
FACTORS_BY_ROUND = (1, 3, 6, MOST_FACTORS)
ROWS_PER_FACTOR = 3
LEAST_NOISE = 1e-3


def factor_lengths(sigma: Floats, total: float, columns: int, rows: int) -> tuple[Floats, float]:
    lengths = np.zeros(MOST_FACTORS)
    noise = shrink(sigma, total, columns, rows, lengths)
    return lengths[: np.count_nonzero(lengths)], noise


@kernel
def shrink(sigma: Floats, total: float, columns: int, rows: int, lengths: Floats) -> float:
    """Write the lengths of W's columns, given a theme's singular values, and return the noise."""
    rank = min(len(lengths), len(sigma), columns - 1, rows // ROWS_PER_FACTOR)
    left = total
    for k in range(rank):
        left -= sigma[k] ** 2
    noise = max(left / max(columns - max(rank, 0), 1), LEAST_NOISE)
    for k in range(len(lengths)):
        lengths[k] = np.sqrt(max(sigma[k] ** 2 - noise, 0.0)) if k < rank else 0.0
    return noise


@compiled
def solve_in_place(matrix: Floats, side: Floats) -> None:
    """Cholesky, reading only the lower triangle."""
    n = len(side)
    for i in range(n):
        for k in range(i + 1):
            left = matrix[i, k]
            for j in range(k):
                left -= matrix[i, j] * matrix[k, j]
            matrix[i, k] = left * matrix[k, k] if k < i else 1.0 / np.sqrt(left)
        for k in range(i):
            side[i] -= matrix[i, k] * side[k]
        side[i] *= matrix[i, i]
    for i in range(n - 1, -1, -1):
        side[i] *= matrix[i, i]
        for k in range(i):
            side[k] -= matrix[i, k] * side[i]


@kernel
def expect(values: Floats, factors: Floats, noise: float, filled: Floats) -> None:
    """Where `values` (m, p) is NaN, write to `filled`, which holds the standardised other cells.

    W is `factors` (p, k), whose columns are orthogonal.
    """
    p, rank = factors.shape
    whole, matrix, side = np.zeros(rank), np.zeros((rank, rank)), np.zeros(rank)
    for j in range(p):
        for k in range(rank):
            whole[k] += factors[j, k] ** 2
    for i in range(len(values)):
        gaps = 0
        for j in range(p):
            gaps += np.isnan(values[i, j])
        if gaps == 0:
            continue
        for k in range(rank):
            side[k], matrix[k, k] = 0.0, whole[k] + noise
            for other in range(k):
                matrix[k, other] = 0.0
        for j in range(p):
            if np.isnan(values[i, j]):
                for k in range(rank):
                    for other in range(k + 1):
                        matrix[k, other] -= factors[j, k] * factors[j, other]
            else:
                for k in range(rank):
                    side[k] += factors[j, k] * filled[i, j]
        solve_in_place(matrix, side)
        for j in range(p):
            if np.isnan(values[i, j]):
                expected = 0.0
                for k in range(rank):
                    expected += factors[j, k] * side[k]
                filled[i, j] = expected


@allocating
def factors_of(filled: Floats, shares: Floats, columns: int, most: int) -> tuple[Floats, float]:
    """W and the noise. The variance that filling took away counts as noise."""
    n, p = filled.shape
    rooted = np.empty((n, p))
    for i in range(n):
        root = np.sqrt(shares[i])
        for j in range(p):
            rooted[i, j] = root * filled[i, j]
    sigma, axes = principal_axes(rooted @ rooted.T if p > n else rooted.T @ rooted)
    lengths = np.zeros(most)
    noise = shrink(sigma, float(columns), columns, n, lengths)
    rank = np.count_nonzero(lengths)
    scaled = np.zeros((len(axes), rank))
    for k in range(rank):
        for j in range(len(axes)):
            scaled[j, k] = axes[j, k] * (lengths[k] / sigma[k] if p > n else lengths[k])
    return rooted.T @ scaled if p > n else scaled, noise


@kernel
def fill_training(values: Floats, shares: Floats, low_rank: bool) -> None:
    """Fill a theme's training rows in place: with means, and then from their own factors."""
    n, p = values.shape
    mean, deviation, filled, varying = np.zeros(p), np.zeros(p), np.zeros((n, p)), 0
    for j in range(p):
        weight, squares = 0.0, 0.0
        for i in range(n):
            if not np.isnan(values[i, j]):  # Welford's sums keep a constant exact.
                weight += shares[i]
                step = values[i, j] - mean[j]
                mean[j] = mean[j] + step * shares[i] / weight if weight > shares[i] else step
                squares += shares[i] * step * (values[i, j] - mean[j])
        if squares > weight * (ROUNDING * mean[j]) ** 2:
            deviation[j], varying = np.sqrt(squares / weight), varying + 1
            for i in range(n):
                if not np.isnan(values[i, j]):
                    filled[i, j] = (values[i, j] - mean[j]) / deviation[j]
    for most in FACTORS_BY_ROUND:
        if low_rank and varying > 1:
            factors, noise = factors_of(filled, shares, varying, most)
            expect(values, factors, noise, filled)
    for i in range(n):
        for j in range(p):
            if np.isnan(values[i, j]):
                values[i, j] = mean[j] + deviation[j] * filled[i, j]
