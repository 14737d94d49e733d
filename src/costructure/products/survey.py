"""Corner counts, correlation and the product's own share, for one pair of columns or for all."""

from typing import NamedTuple

import numpy as np

from ..arrays import BLOCK_CELLS, Floats, Ints
from .coverage import corner_counts, sides
from .terms import correlation_of, moments_by_column, moments_by_pair, on_shared_rows, share_left


class Survey(NamedTuple):
    counts: Ints  # (4, pairs)
    correlation: Floats
    share_left: Floats


def survey_by_column(a: Floats, b: Floats) -> Survey:
    """Column k of `a` with column k of `b`, each split at its median over the rows they share."""
    (high_a, known), (high_b, _) = map(sides, on_shared_rows(a, b))
    counts = [
        np.count_nonzero(of_a & of_b, axis=0)
        for of_a in (known & ~high_a, high_a)
        for of_b in (known & ~high_b, high_b)
    ]
    moments = moments_by_column(a, b)
    return Survey(np.array(counts), correlation_of(moments), share_left(moments))


def survey(x: Floats, left: Ints, right: Ints) -> Survey:
    """Many pairs of the columns of `x`."""
    finite, everything = np.isfinite(x).sum(axis=0) == len(x), slice(None)
    counts = corner_counts(*sides(x), everything, everything).reshape(4, -1)
    moments = moments_by_pair(np.where(finite, x, 0.0), left, right)
    found = Survey(
        counts.take(left * x.shape[1] + right, axis=1), correlation_of(moments), share_left(moments)
    )
    # One parent's gaps move the other's median and mean, so such pairs share no work.
    others = np.flatnonzero(~(finite[left] & finite[right]))
    size = max(1, BLOCK_CELLS // 8 // max(len(x), 1))
    for start in range(0, len(others), size):
        own = others[start : start + size]
        parts = survey_by_column(x[:, left[own]], x[:, right[own]])
        for whole, part in zip(found, parts, strict=True):
            whole[..., own] = part
    return found
