"""Whether the rows visit all four high/low corners of a pair of columns."""

import numpy as np

from ..arrays import Bools, Floats, Ints

CORNERS = ("low_low", "low_high", "high_low", "high_high")


def medians(x: Floats) -> Floats:
    """Each column's median over its known values, which may be infinite. NaN if it has none."""
    if len(x) == 0:
        return np.full(x.shape[1], np.nan)
    ordered, columns = np.sort(x, axis=0), np.arange(x.shape[1])
    known = np.count_nonzero(~np.isnan(x), axis=0)
    below, above = ordered[(known - 1) // 2, columns], ordered[known // 2, columns]
    with np.errstate(invalid="ignore"):
        return np.where(below == -np.inf, below, below / 2 + above / 2)


def sides(x: Floats) -> tuple[Bools, Bools]:
    """Which cells (n, p) are high, and which are not gaps.

    The median itself is low, unless that would leave a column that varies with no high cell.
    """
    middle = medians(x)
    high = x > middle
    ties_are_high = ~high.any(axis=0) & (x < middle).any(axis=0)
    return high | (ties_are_high & (x == middle)), ~np.isnan(x)


def corner_counts(
    high: Bools, known: Bools, left_columns: Ints | slice, right_columns: Ints | slice
) -> Ints:
    """Counts (4, left, right) in the order of `CORNERS`, over the rows that have both values."""
    exact = np.float32 if len(high) <= 2**24 else np.float64  # Single precision is twice as fast.

    def halves(columns: Ints | slice) -> tuple[np.ndarray, np.ndarray]:
        own = high[:, columns]
        return (known[:, columns] & ~own).astype(exact), own.astype(exact)

    lefts, rights = halves(left_columns), halves(right_columns)
    return np.array([left.T @ right for left in lefts for right in rights], dtype=np.int64)
