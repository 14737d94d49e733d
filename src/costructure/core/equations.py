"""The equations as one theme sees them: its ratios, given every other theme's components."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .jit import compiled
from .objective import Ratios
from .vectors import add_scaled, dot, set_scaled

ABSENT, PREDICTOR, DEPENDENT = np.arange(3)  # Numba would compile a copy for each plain int.

COLLINEAR = 1e-10  # A regressor with less than this of its variance left adds nothing.
NO_FIT = 1e-16  # Keeps the logarithm finite in an equation that explains nothing.


class Problem(NamedTuple):
    """A model of R themes on compressed data with D coordinates in all."""

    cross: Floats  # (D, D): U'U
    sigma: Floats  # (D,)
    edges: Ints  # (R + 1,) each theme's coordinates
    loadings: Floats  # the (p, d) loadings of the themes with a focus above 1, flattened
    loading_edges: Ints  # (R + 1,)
    roles: Ints  # (equations, R)
    covariate: Bools  # (R,): its whole basis stands in for components, and takes no ridge
    strength: Floats  # (R,)
    focus: Floats  # (R,)
    ridge: float


class State(NamedTuple):
    """N components, theme after theme."""

    first: Ints  # (R + 1,) each theme's components
    coordinates: Floats  # (N, D), zero outside a component's own theme
    covariances: Floats  # (N, D) with every coordinate
    gram: Floats  # (N, N) with each other


@compiled
def refresh(problem: Problem, state: State, theme: int) -> None:
    """Bring the covariances up to date after a theme's components have moved."""
    cross, (first, coordinates, covariances, gram) = problem.cross, state
    start, stop = problem.edges[theme], problem.edges[theme + 1]
    for i in range(first[theme], first[theme + 1]):
        row = covariances[i]
        set_scaled(row, coordinates[i, start], cross[start])
        for j in range(start + 1, stop):
            add_scaled(row, coordinates[i, j], cross[j])
        own = coordinates[i, start:stop]
        for other in range(first[-1]):
            gram[i, other] = gram[other, i] = dot(own, covariances[other, start:stop])


@compiled
def members(roles: Ints, first: Ints, role: np.integer, without: int) -> Ints:
    """The components that play `role` in one equation, leaving out one theme's."""
    found, count = np.empty(first[-1], np.int64), 0
    for theme in range(len(roles)):
        if roles[theme] == role and theme != without:
            for i in range(first[theme], first[theme + 1]):
                found[count] = i
                count += 1
    return found[:count]


@compiled
def explain(
    problem: Problem, state: State, regressors: Ints, responses: Ints, start: int, out: Floats
) -> Floats:
    """Factor the regressors' ridged hat matrix as O O', and return O'G.

    Row m of `out` receives the m-th row of O'U, for the coordinates from `start` on.
    """
    n, d = len(regressors), out.shape[1]
    factor, explained = np.zeros((n, n)), np.zeros((n, len(responses)))
    theme = 0
    for m in range(n):
        i = regressors[m]
        while i >= state.first[theme + 1]:
            theme += 1
        left = 1.0 if problem.covariate[theme] else 1.0 + problem.ridge
        set_scaled(out[m], 1.0, state.covariances[i, start : start + d])
        for g in range(len(responses)):
            explained[m, g] = state.gram[i, responses[g]]
        for k in range(m):
            shared = state.gram[i, regressors[k]]
            for j in range(k):
                shared -= factor[m, j] * factor[k, j]
            shared *= factor[k, k]  # The diagonal holds reciprocals, and 0 for a dropped pivot.
            factor[m, k] = shared
            left -= shared * shared
            for j in range(d):
                out[m, j] -= shared * out[k, j]
            for g in range(len(responses)):
                explained[m, g] -= shared * explained[k, g]
        factor[m, m] = 1.0 / np.sqrt(left) if left > COLLINEAR else 0.0
        set_scaled(out[m], factor[m, m], out[m])
        set_scaled(explained[m], factor[m, m], explained[m])
    return explained


@compiled
def ratios_of(problem: Problem, state: State, theme: int) -> Ratios:
    """The ratios of a theme's first component."""
    roles, first, start = problem.roles, state.first, problem.edges[theme]
    d, n, size = problem.edges[theme + 1] - start, 0, 0
    spans = np.zeros((len(roles), 4), np.int64)
    for e in range(len(roles)):
        if roles[e, theme] != ABSENT:
            spans[n, 0] = size
            for other in range(roles.shape[1]):
                if roles[e, other] != ABSENT:
                    size += first[other + 1] - first[other]
            spans[n, 3] = size = size + 2
            n += 1
    rows, tau, beta = np.zeros((size + 1, d)), np.zeros(n), np.zeros(n)

    n = 0
    for e in range(len(roles)):
        if roles[e, theme] == ABSENT:
            continue
        others = members(roles[e], first, PREDICTOR, theme)
        responses = members(roles[e], first, DEPENDENT, theme)
        q, p = spans[n, 0], spans[n, 0] + len(responses)
        explained = explain(problem, state, others, responses, start, rows[p:])
        spans[n, 1] = spans[n, 2] = p + len(others)
        tau[n], beta[n] = NO_FIT, 1.0
        if roles[e, theme] == PREDICTOR:
            spans[n, 1], beta[n] = p, 1.0 + max(problem.ridge, COLLINEAR)
            for g in range(len(responses)):
                set_scaled(rows[q + g], 1.0, state.covariances[responses[g], start : start + d])
                for m in range(len(others)):
                    add_scaled(rows[q + g], -explained[m, g], rows[p + m])
                    tau[n] += explained[m, g] ** 2
        n += 1
    return Ratios(rows, spans[:n], tau, beta)


@compiled
def nest(ratios: Ratios, a: Floats) -> None:
    """Turn one component's ratios into the next one's, now that its coordinates are `a`."""
    rows, spans, tau, beta = ratios
    for e in range(len(tau)):
        first, middle, last = spans[e, 0], spans[e, 1], spans[e, 2]
        if beta[e] == 1.0:  # The theme is dependent here.
            for i in range(first, middle):
                tau[e] += dot(rows[i], a) ** 2
            continue
        new, left = rows[last], beta[e]
        set_scaled(new, 1.0, a)
        for i in range(middle, last):
            along = dot(rows[i], a)
            add_scaled(new, -along, rows[i])
            left -= along * along
        scale = 1.0 / np.sqrt(left) if left > 2 * COLLINEAR else 0.0
        set_scaled(new, scale, new)
        for i in range(first, middle):
            explained = scale * dot(rows[i], a)
            add_scaled(rows[i], -explained, new)
            tau[e] += explained * explained
        spans[e, 2] += 1


@compiled
def log_fit(problem: Problem, state: State) -> float:
    """The sum over equations of log(tr(G' Pi G) / sqrt(K J))."""
    total, nobody = 0.0, len(problem.covariate)
    for roles in problem.roles:
        regressors = members(roles, state.first, PREDICTOR, nobody)
        responses = members(roles, state.first, DEPENDENT, nobody)
        if len(responses) == 0:
            continue
        nothing = np.zeros((len(regressors), 0))
        fit, count = NO_FIT, 0
        for row in explain(problem, state, regressors, responses, problem.edges[0], nothing):
            fit += dot(row, row)
        for theme in range(len(roles)):
            if roles[theme] == PREDICTOR and not problem.covariate[theme]:
                count += state.first[theme + 1] - state.first[theme]
        total += np.log(fit / np.sqrt(max(count, 1) * len(responses)))
    return total
