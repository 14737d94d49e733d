"""One theme's components, each given the other themes' and its own lower ones."""

import numpy as np

from ..arrays import Floats
from .equations import ABSENT, Problem, State, nest, ratios_of
from .jit import compiled, inlined
from .objective import GRADIENT, Objective, evaluate, log_strength, workspace
from .solvers import newton, published
from .vectors import add_scaled, deflate, dot, normalise, set_product, set_scaled

NO_GAIN = 1e-10


@compiled
def orthonormalise(a: Floats, lower: Floats, sigma: Floats) -> None:
    """Make `a` a unit vector orthogonal to `lower`.

    If nothing of it is left, it becomes the principal component with the most variance left.
    """
    deflate(a, lower)
    if not normalise(a) > 1e-12:
        best, most = 0, -1.0
        for j in range(len(a)):
            kept = 1.0
            for i in range(len(lower)):
                kept -= lower[i, j] * lower[i, j]
            if kept > 1e-6 and kept * sigma[j] ** 2 > most:
                best, most = j, kept * sigma[j] ** 2
            a[j] = 0.0
        a[best] = 1.0
        deflate(a, lower)
        normalise(a)


@compiled
def shortest(a: Floats, sigma: Floats, spent: Floats, u: Floats) -> float:
    """Write the unit u that gives component `a`, and return that component's variance.

    `spent` holds the lower components' u, which deflation sends to zero.
    """
    for j in range(len(a)):
        u[j] = a[j] / sigma[j]
    deflate(u, spent)
    return 1.0 / normalise(u)


@compiled
def loadings_of(problem: Problem, theme: int) -> Floats:
    d = problem.edges[theme + 1] - problem.edges[theme]
    flat = problem.loadings[problem.loading_edges[theme] : problem.loading_edges[theme + 1]]
    return flat.reshape((len(flat) // d, d))


@compiled
def exponent(problem: Problem, theme: int) -> float:
    """alpha: a theme's strength counts once for each of its equations."""
    alpha = 0.0
    for e in range(len(problem.roles)):
        if problem.roles[e, theme] != ABSENT:
            alpha += problem.strength[theme]
    return alpha


@compiled
def toward_fit(objective: Objective, u: Floats) -> bool:
    """Write a new start if the last u adds nothing to some equation, though another could.

    Such a u is stationary, so no solver would leave it. For one response, the start is the
    leading eigenvector of T.
    """
    (rows, spans, _, _), found = objective.ratios, False
    for e in range(len(spans)):
        if objective.work.gains[e] >= NO_GAIN:
            continue
        row, best, most = np.zeros(len(u)), np.zeros(len(u)), NO_GAIN
        for i in range(spans[e, 0], spans[e, 1]):
            set_scaled(row, 1.0, rows[i])
            deflate(row, objective.lower)
            if dot(row, row) > most:
                most = dot(row, row)
                set_product(best, objective.sigma, row)
        if normalise(best) > 0.0:
            if not found:
                set_scaled(u, 0.0, u)
            add_scaled(u, 1.0 if dot(u, best) >= 0.0 else -1.0, best)
            normalise(u)
            found = True
    return found


@compiled
def improve(objective: Objective, u: Floats, spare: Floats, solver: int | None) -> None:
    """Improve u. Where it has no fit, a second start in `spare` competes with it first."""
    gradient = objective.work.vectors[GRADIENT]
    value = evaluate(objective, u, gradient)
    for rival in range(int(toward_fit(objective, spare)), -1, -1):
        start = spare if rival else u
        reached = evaluate(objective, spare, gradient) if rival else value
        if solver is None:
            newton(objective, start, reached)
        else:
            published(objective, start, reached, solver)
        if rival:
            if evaluate(objective, spare, gradient) < value - NO_GAIN:
                set_scaled(u, 1.0, spare)
            value = evaluate(objective, u, gradient)


@inlined
def update_theme(problem: Problem, state: State, theme: int, solver: int | None) -> float:
    """Improve each of a theme's components in turn, and return the longest move."""
    start, stop = problem.edges[theme], problem.edges[theme + 1]
    first, count = state.first[theme], state.first[theme + 1] - state.first[theme]
    sigma, loadings = problem.sigma[start:stop], loadings_of(problem, theme)
    alpha, focus = exponent(problem, theme), problem.focus[theme]
    ratios = ratios_of(problem, state, theme)
    work = workspace(ratios, len(loadings))
    own, spent = np.zeros((count, stop - start)), np.zeros((count + 1, stop - start))
    longest = 0.0
    for k in range(count):
        a, u, stored = own[k], spent[k], state.coordinates[first + k, start:stop]
        set_scaled(a, 1.0, stored)
        orthonormalise(a, own[:k], sigma)
        if k + 1 < len(a):  # The last dimension leaves no choice.
            shortest(a, sigma, spent[:k], u)
            objective = Objective(sigma, own[:k], loadings, alpha, focus, ratios, work)
            improve(objective, u, spent[count], solver)
            set_product(a, sigma, u)
            deflate(a, own[:k])
            normalise(a)
        if dot(a, stored) < 0.0:
            set_scaled(a, -1.0, a)
        add_scaled(stored, -1.0, a)
        longest = max(longest, dot(stored, stored))
        set_scaled(stored, 1.0, a)
        if k + 1 < count:
            shortest(a, sigma, spent[:k], u)
            nest(ratios, a)
    return np.sqrt(longest)


@compiled
def tidy_theme(problem: Problem, state: State, theme: int) -> None:
    """Make a theme's components orthonormal. From zeros, that gives principal components."""
    start, stop, first = problem.edges[theme], problem.edges[theme + 1], state.first[theme]
    own = np.zeros((state.first[theme + 1] - first, stop - start))
    for k in range(len(own)):
        stored = state.coordinates[first + k, start:stop]
        set_scaled(own[k], 1.0, stored)
        orthonormalise(own[k], own[:k], problem.sigma[start:stop])
        set_scaled(stored, 1.0, own[k])


@compiled
def log_structure(problem: Problem, state: State, theme: int) -> float:
    """alpha times the sum of log S over a theme's components."""
    start, stop, first = problem.edges[theme], problem.edges[theme + 1], state.first[theme]
    sigma, loadings = problem.sigma[start:stop], loadings_of(problem, theme)
    count, focus = state.first[theme + 1] - first, problem.focus[theme]
    spent, bends = np.zeros((count + 2, stop - start)), np.zeros(len(loadings))
    total = 0.0
    for k in range(count):
        a = state.coordinates[first + k, start:stop]
        total += max(focus, 1.0) * np.log(shortest(a, sigma, spent[:k], spent[k]))
        total += log_strength(a, sigma, loadings, focus, spent[-1], spent[-2], bends)
    return exponent(problem, theme) * total
