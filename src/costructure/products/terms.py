"""Products of pairs of columns, and what they share with their parents. Gaps stay gaps."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints

# A spread this small beside the size of the values is rounding. Products inherit the error
# of centring their parents, so they are allowed more.
ROUNDING = 1e-13
PRODUCT_ROUNDING = 1e-9

# The powers of a and b in the parents, their squares and, last, their product.
_POWERS = ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))


class Scaling(NamedTuple):
    center: Floats
    divisor: Floats  # The standard deviation (n - 1), or 1 for a constant column.
    constant: Bools

    def apply(self, values: Floats) -> Floats:
        return (values - self.center) / self.divisor


def standardise(values: Floats, negligible: Floats | None = None) -> tuple[Floats, Scaling]:
    """Columns with mean 0 and variance 1; zeros where the spread is at most `negligible`."""
    gaps = np.isnan(values)
    gappy = gaps.any()  # Masking would take most of the time on a complete table.
    counts = len(values) - (np.count_nonzero(gaps, axis=0) if gappy else 0)
    center = (np.where(gaps, 0.0, values) if gappy else values).sum(axis=0) / np.maximum(counts, 1)
    deviations = values - center
    filled = np.where(gaps, 0.0, deviations) if gappy else deviations
    spread = np.sqrt(np.einsum("ij,ij->j", filled, filled) / np.maximum(counts - 1, 1))
    constant = spread <= (ROUNDING * np.abs(center) if negligible is None else negligible)
    divisor = np.where(constant, 1.0, spread)
    deviations /= np.where(constant, np.inf, spread)
    return deviations, Scaling(center, divisor, constant)


def product_terms(parents: Floats, left: Ints, right: Ints) -> tuple[Floats, Scaling]:
    """The standardised products of the columns at `left` with those at `right`."""
    size = np.fmax.reduce(np.abs(parents), axis=0, initial=0.0)
    negligible = PRODUCT_ROUNDING * size[left] * size[right]
    return standardise(parents[:, left] * parents[:, right], negligible)


def on_shared_rows(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Two arrays of one shape, each with the other's gaps too."""
    gaps = np.isnan(a) | np.isnan(b)
    return np.where(gaps, np.nan, a), np.where(gaps, np.nan, b)


Moments = Callable[[int, int], Floats]  # For each pair, the mean of a**i * b**j.


def moments_by_column(a: Floats, b: Floats) -> Moments:
    """For column k of `a` with column k of `b`, standardised on the rows where both are finite."""
    a, b = on_shared_rows(*(np.where(np.isinf(own), np.nan, own) for own in (a, b)))
    counts = np.maximum(np.count_nonzero(~np.isnan(a), axis=0), 1)
    of_a, of_b = (_powers(np.nan_to_num(standardise(own)[0])) for own in (a, b))
    return lambda i, j: np.einsum("ij,ij->j", of_a[i], of_b[j]) / counts


def moments_by_pair(x: Floats, left: Ints, right: Ints) -> Moments:
    """The same for many pairs of the columns of `x`, all finite, by matrix products."""
    powers, rows = _powers(standardise(x)[0]), max(len(x), 1)
    crossed: dict[tuple[int, int], Floats] = {}

    @cache
    def moment(i: int, j: int) -> Floats:
        if i == 0 or j == 0:
            return (powers[i + j].sum(axis=0) / rows)[left if i else right]
        key = (max(i, j), min(i, j))
        if key not in crossed:
            crossed[key] = powers[key[0]].T @ powers[key[1]] / rows
        first, second = (left, right) if i >= j else (right, left)
        return crossed[key].take(first * x.shape[1] + second)

    return moment


def _powers(z: Floats) -> list[Floats]:
    squares = z * z
    return [np.ones_like(z), z, squares, squares * z, squares * squares]


def correlation_of(moment: Moments) -> Floats:
    """Pearson's, which is NaN where a parent is constant."""
    with np.errstate(invalid="ignore"):
        return np.clip(moment(1, 1) / np.sqrt(moment(2, 0) * moment(0, 2)), -1.0, 1.0)


def parent_correlations(x: Floats, left: Ints, right: Ints) -> Floats:
    """The correlation of each pair, on the rows that have both values."""
    z = np.asfortranarray(standardise(x)[0])
    squares = np.einsum("ij,ij->j", z, z)
    with np.errstate(invalid="ignore"):
        found = np.einsum("ij,ij->j", z[:, left], z[:, right])
        found = np.clip(found / np.sqrt(squares[left] * squares[right]), -1.0, 1.0)
    gappy = np.isnan(found)
    found[gappy] = correlation_of(moments_by_column(x[:, left[gappy]], x[:, right[gappy]]))
    return found


def share_left(moment: Moments) -> Floats:
    """The share of each product's variance that its parents and their squares do not explain."""
    means = [moment(*powers) for powers in _POWERS]
    covariance = {
        (r, c): moment(i + k, j + m) - means[r] * means[c]
        for r, (i, j) in enumerate(_POWERS)
        for c, (k, m) in enumerate(_POWERS[: r + 1])
    }
    last = len(_POWERS) - 1
    whole = covariance[last, last].copy()
    for step in range(last):
        inverse = _inverse(covariance[step, step])
        for r in range(step + 1, last + 1):
            slope = covariance[r, step] * inverse
            for c in range(step + 1, r + 1):
                covariance[r, c] -= slope * covariance[c, step]
    return np.clip(covariance[last, last] * _inverse(whole), 0.0, 1.0)


def _inverse(variance: Floats) -> Floats:
    """0 for a column with nothing left, such as the square of a parent with two values."""
    return 1 / np.where(variance > PRODUCT_ROUNDING, variance, np.inf)
