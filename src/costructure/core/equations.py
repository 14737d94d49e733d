"""The equations as one theme sees them: its ratios, given every other theme's components."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .jit import allocating, compiled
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
    members: Ints  # (2, N) scratch, as are the next two
    factor: Floats  # (N, N)
    explained: Floats  # (N, N)


@allocating
def new_state(first: Ints, coordinates: Floats) -> State:
    n, members = first[-1], np.zeros((2, first[-1]), np.int64)
    covariances, square = np.zeros((n, coordinates.shape[1])), np.zeros((3, n, n))
    return State(first, coordinates, covariances, square[0], members, square[1], square[2])


@compiled
def refresh(problem: Problem, state: State, theme: int) -> None:
    """Bring the covariances up to date after a theme's components have moved."""
    cross, first, gram = problem.cross, state.first, state.gram
    coordinates, covariances = state.coordinates, state.covariances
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
def members(roles: Ints, first: Ints, role: np.integer, without: int, out: Ints) -> int:
    """List the components that play `role` in one equation but for one theme's, and count them."""
    count = 0
    for theme in range(len(roles)):
        if roles[theme] == role and theme != without:
            for i in range(first[theme], first[theme + 1]):
                out[count] = i
                count += 1
    return count


@compiled
def explain(
    problem: Problem, state: State, roles: Ints, without: int, start: int, out: Floats
) -> tuple[int, int]:
    """Factor as O O' the ridged hat matrix of an equation's regressors, but for one theme's.

    `state.explained` receives O'G, and `out` O'U for the coordinates from `start` on. Returns the
    numbers of regressors and of dependent components, which `state.members` lists.
    """
    regressors, responses = state.members[0], state.members[1]
    n = members(roles, state.first, PREDICTOR, without, regressors)
    count = members(roles, state.first, DEPENDENT, without, responses)
    factor, explained, gram, d = state.factor, state.explained, state.gram, out.shape[1]
    theme = 0
    for m in range(n):
        i = regressors[m]
        while i >= state.first[theme + 1]:
            theme += 1
        left = 1.0 if problem.covariate[theme] else 1.0 + problem.ridge
        set_scaled(out[m], 1.0, state.covariances[i, start : start + d])
        for g in range(count):
            explained[m, g] = gram[i, responses[g]]
        for k in range(m):
            shared = gram[i, regressors[k]]
            for j in range(k):
                shared -= factor[m, j] * factor[k, j]
            shared *= factor[k, k]  # The diagonal holds reciprocals, and 0 for a dropped pivot.
            factor[m, k] = shared
            left -= shared * shared
            for j in range(d):
                out[m, j] -= shared * out[k, j]
            for g in range(count):
                explained[m, g] -= shared * explained[k, g]
        factor[m, m] = 1.0 / np.sqrt(left) if left > COLLINEAR else 0.0
        set_scaled(out[m], factor[m, m], out[m])
        for g in range(count):
            explained[m, g] *= factor[m, m]
    return n, count


@allocating
def new_ratios(roles: Ints, first: Ints, theme: int, d: int) -> Ratios:
    """Room for a theme's ratios."""
    spans, n, size = np.zeros((len(roles), 4), np.int64), 0, 0
    for e in range(len(roles)):
        if roles[e, theme] != ABSENT:
            spans[n, 0] = size
            for other in range(roles.shape[1]):
                if roles[e, other] != ABSENT:
                    size += first[other + 1] - first[other]
            spans[n, 3] = size = size + 2
            n += 1
    return Ratios(np.zeros((size + 1, d)), spans[:n], np.zeros(n), np.zeros(n))


@compiled
def start_ratios(problem: Problem, state: State, theme: int, ratios: Ratios) -> None:
    """Write the ratios of a theme's first component."""
    (rows, spans, tau, beta), first, explained = ratios, state.first, state.explained
    start, stop, n = problem.edges[theme], problem.edges[theme + 1], 0
    for e in range(len(problem.roles)):
        roles = problem.roles[e]
        if roles[theme] == ABSENT:
            continue
        q = spans[n, 0]
        p = q + members(roles, first, DEPENDENT, theme, state.members[1])
        others, responses = explain(problem, state, roles, theme, start, rows[p:])
        spans[n, 1] = spans[n, 2] = p + others
        tau[n], beta[n] = NO_FIT, 1.0
        if roles[theme] == PREDICTOR:
            spans[n, 1], beta[n] = p, 1.0 + max(problem.ridge, COLLINEAR)
            for g in range(responses):
                set_scaled(rows[q + g], 1.0, state.covariances[state.members[1, g], start:stop])
                for m in range(others):
                    add_scaled(rows[q + g], -explained[m, g], rows[p + m])
                    tau[n] += explained[m, g] ** 2
        n += 1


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


@allocating
def log_fit(problem: Problem, state: State) -> float:
    """The sum over equations of log(tr(G' Pi G) / sqrt(K J))."""
    total, nobody, nothing = 0.0, len(problem.covariate), np.zeros((state.first[-1], 0))
    for e in range(len(problem.roles)):
        roles = problem.roles[e]
        regressors, responses = explain(problem, state, roles, nobody, problem.edges[0], nothing)
        fit, count = NO_FIT, 0
        for m in range(regressors):
            for g in range(responses):
                fit += state.explained[m, g] ** 2
        for theme in range(len(roles)):
            if roles[theme] == PREDICTOR and not problem.covariate[theme]:
                count += state.first[theme + 1] - state.first[theme]
        if responses > 0:
            total += np.log(fit / np.sqrt(max(count, 1) * responses))
    return total
