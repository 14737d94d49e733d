"""Regress each dependent column on its equation's components and covariates.

    minimise |y - F b|^2 + shrinkage * sum over components of (|R_k| b_k)^2

R_k is a component's weight vector, so the penalty falls on weights scaled to length 1. Where the
minimum is not unique, the shortest solution on that same scale is taken.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .compression import principal_axes
from .equations import DEPENDENT, PREDICTOR
from .jit import allocating, kernel
from .vectors import add_scaled, dot, set_scaled


class Gaps(NamedTuple):
    """The m training rows in which some of the q responses were filled in."""

    coordinates: Floats  # (m, D)
    weights: Floats  # (m,) as shares of all training rows
    filled: Floats  # (q, m): the standardised value that stands in, and NaN where measured


@allocating
def solve_columns(gram: Floats, sides: Floats, free: int, shrinkages: Floats) -> Floats:
    """Solve for each shrinkage and each row of `sides`. The first `free` regressors take none."""
    n = len(gram)
    solutions = np.zeros((len(shrinkages), len(sides), n))
    if n == 0:
        return solutions
    roots, axes, rotated = np.zeros(0), np.zeros((n, 0)), np.zeros((0, 0))
    for s in range(len(shrinkages)):
        # Without covariates the penalty only shifts the eigenvalues, so one factoring serves all.
        shift = shrinkages[s] if free == 0 else 0.0
        if s == 0 or free > 0:
            penalised = gram.copy()
            for i in range(free, n):
                penalised[i, i] += shrinkages[s] - shift
            roots, axes = principal_axes(penalised)
            rotated = sides @ axes
        shrunk = np.empty(rotated.shape)
        for j in range(len(sides)):
            for k in range(len(roots)):
                shrunk[j, k] = rotated[j, k] / (roots[k] * roots[k] + shift)
        solved = shrunk @ axes.T
        for j in range(len(sides)):
            set_scaled(solutions[s, j], 1.0, solved[j])
    return solutions


@allocating
def drop_rows(
    gram: Floats, side: Floats, scores: Floats, weights: Floats, filled: Floats
) -> tuple[Floats, float]:
    """Take a response's filled rows out of its normal equations, and centre those again.

    Returns the means of the regressors and of the response over the rows that stay.
    """
    means, mean, kept = np.zeros(len(gram)), 0.0, 1.0
    for m in range(len(weights)):
        if not np.isnan(filled[m]):
            kept -= weights[m]
            mean -= weights[m] * filled[m]
            add_scaled(means, -weights[m], scores[m])
            add_scaled(side, -weights[m] * filled[m], scores[m])
            for i in range(len(gram)):
                add_scaled(gram[i], -weights[m] * scores[m, i], scores[m])
    inverse = 1.0 / kept if kept > 1e-12 else 0.0
    set_scaled(means, inverse, means)
    add_scaled(side, -mean, means)
    for i in range(len(gram)):
        add_scaled(gram[i], -kept * means[i], means)
        if gram[i, i] < 1e-13:  # Nothing but rounding error is left of this regressor.
            for k in range(len(gram)):
                gram[i, k] = gram[k, i] = 0.0
    # A share of the penalty keeps it the same per row as for a complete column.
    for i in range(len(gram)):
        set_scaled(gram[i], inverse, gram[i])
    set_scaled(side, inverse, side)
    return means, mean * inverse


@allocating
def regressors_of(roles: Ints, covariate: Bools, first: Ints) -> tuple[Ints, int]:
    """An equation's regressors with the covariates first, and how many those are."""
    found, count, free = np.zeros(first[-1], np.int64), 0, 0
    for wanted in (True, False):
        for theme in range(len(roles)):
            if roles[theme] == PREDICTOR and covariate[theme] == wanted:
                for i in range(first[theme], first[theme + 1]):
                    found[count] = i
                    count += 1
        if wanted:
            free = count
    return found[:count], free


@kernel
def regress_all(
    cross: Floats, sigma: Floats, targets: Floats, target_edges: Ints,
    roles: Ints, covariate: Bools, first: Ints, coordinates: Floats,
    all_shrinkages: Floats, wanted: Bools,
    gap_coordinates: Floats, gap_weights: Floats, gap_filled: Floats,
    coefficients: Floats, intercepts: Floats,
) -> None:  # fmt: skip
    """Write coefficients (C, shrinkages, N, q) on components of variance 1, and intercepts.

    `targets` (q, D) holds the covariances of the standardised responses with every coordinate.
    Only the `wanted` shrinkages are written.
    """
    candidates, _, dimensions = coordinates.shape
    shrinkages, places = np.zeros(len(wanted)), np.zeros(len(wanted), np.int64)
    count = 0
    for s in range(len(wanted)):
        if wanted[s]:
            shrinkages[count], places[count], count = all_shrinkages[s], s, count + 1
    shrinkages = shrinkages[:count]
    for c in range(candidates):
        for e in range(len(roles)):
            regressors, free = regressors_of(roles[e], covariate, first[c])
            n, start, stop = len(regressors), 0, 0
            for theme in range(len(covariate)):
                if roles[e, theme] == DEPENDENT:
                    start, stop = target_edges[theme], target_edges[theme + 1]
            scaled, lengths = np.zeros((n, dimensions)), np.zeros(n)
            for i in range(n):
                a = coordinates[c, regressors[i]]
                for j in range(dimensions):
                    lengths[i] += (a[j] / sigma[j]) ** 2
                lengths[i] = np.sqrt(lengths[i])
                set_scaled(scaled[i], 1.0 / lengths[i], a)
            gram, sides = scaled @ cross @ scaled.T, targets[start:stop] @ scaled.T
            scores = gap_coordinates @ scaled.T
            complete = solve_columns(gram, sides, free, shrinkages)

            for j in range(start, stop):
                solutions, column, means, mean = complete, j - start, np.zeros(n), 0.0
                has_gap = False
                for value in gap_filled[j]:
                    has_gap = has_gap or not np.isnan(value)
                if has_gap:
                    own, side = gram.copy(), sides[column : column + 1]
                    means, mean = drop_rows(own, side[0], scores, gap_weights, gap_filled[j])
                    solutions, column = solve_columns(own, side, free, shrinkages), 0
                for s in range(len(shrinkages)):
                    own_slopes = coefficients[c, places[s]]
                    intercepts[c, places[s], j] = mean - dot(means, solutions[s, column])
                    for i in range(n):
                        own_slopes[regressors[i], j] = solutions[s, column, i] / lengths[i]
