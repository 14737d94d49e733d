"""The rows on which one response is screened: one for each group that has a value of it."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from .coverage import corner_counts, sides
from .screen_filling import standardised

COVERAGE_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Inputs:
    """What all responses share."""

    x: Floats  # (n, p) with gaps and stand-ins
    filled: Floats  # (n, p)
    censored: Bools  # (p,)
    covariates: Floats  # (n, c)
    groups: Ints  # (n,) numbered from 0
    allowed: Bools | None
    min_per_corner: int


@dataclass(frozen=True, eq=False)
class Sample:
    units: Ints  # The groups behind the rows.
    y: Floats  # Centred, or zeros if constant.
    z: Floats
    fixed: Floats  # The intercept and the covariates.
    terms: Floats  # What the additive fit may choose from.
    left: Ints
    right: Ints


def averaged(values: Floats, groups: Ints) -> Floats:
    """Each group's mean over its known cells, or NaN."""
    known = ~np.isnan(values)
    sums, counts = np.zeros((2, groups.max(initial=-1) + 1, values.shape[1]))
    np.add.at(sums, groups, np.where(known, values, 0.0))
    np.add.at(counts, groups, known)
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))


def sample_of(inputs: Inputs, y: Floats) -> Sample:
    """Replicates without the response go first, so that all means are of the same rows."""
    rows = ~np.isnan(y)
    units, groups = np.unique(inputs.groups[rows], return_inverse=True)

    def means(values: Floats) -> Floats:
        return values[rows][np.argsort(groups)] if alone else averaged(values[rows], groups)

    alone = len(units) == len(groups)
    x, z, own = means(inputs.x), standardised(means(inputs.filled)), means(y[:, None])
    # A covariate's gaps get a mean of their own, which keeps their rows.
    gaps = np.isnan(inputs.covariates)
    covariates = np.column_stack([standardised(inputs.covariates), gaps[:, gaps.any(axis=0)]])
    fixed = np.column_stack([np.ones(len(units)), standardised(means(covariates))])
    # A non-detect may also mean that there is none, and then the response follows the stand-in.
    terms = np.column_stack([z, z**2, standardised(x[:, inputs.censored])])
    centred = own[:, 0] - own.mean() if standardised(own).any() else np.zeros(len(units))
    return Sample(units, centred, z, fixed, terms, *_covered(x, inputs))


def _covered(x: Floats, inputs: Inputs) -> tuple[Ints, Ints]:
    """The allowed pairs that have enough rows in all four corners."""
    n, p = x.shape
    found = [np.empty((0, 2), dtype=np.int64)]
    if n >= 4 * inputs.min_per_corner:
        high, known = sides(x)
        size = max(COVERAGE_CELLS // max(p, 1), 1)
        for start in range(0, p, size):
            left, right = slice(start, start + size), slice(start, p)
            counts = corner_counts(high, known, left, right)
            passed = np.triu(counts.min(axis=0) >= inputs.min_per_corner, 1)
            if inputs.allowed is not None:
                passed &= inputs.allowed[left, right]
            found.append(start + np.argwhere(passed))
    pairs = np.concatenate(found)
    return pairs[:, 0], pairs[:, 1]
