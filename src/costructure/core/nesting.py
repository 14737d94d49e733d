"""One theme's components, each given the other themes' and its own lower ones."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .equations import ABSENT, Problem, State, nest, new_ratios, start_ratios
from .jit import allocating, compiled, inlined
from .objective import (
    GRADIENT,
    INNER,
    OUTER,
    SPARE,
    Objective,
    Ratios,
    Workspace,
    evaluate,
    log_strength,
    workspace,
)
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


class Block(NamedTuple):
    """One theme's constants and working arrays, made once for all the sweeps."""

    sigma: Floats  # (d,)
    loadings: Floats  # (p, d)
    own: Floats  # (K, d) its components' coordinates
    spent: Floats  # (K, d) their unit weights u
    ratios: Ratios
    work: Workspace


@allocating
def new_block(problem: Problem, state: State, theme: int) -> Block:
    start, stop = problem.edges[theme], problem.edges[theme + 1]
    flat = problem.loadings[problem.loading_edges[theme] : problem.loading_edges[theme + 1]]
    d, count = stop - start, state.first[theme + 1] - state.first[theme]
    loadings = flat.reshape((len(flat) // max(d, 1), d))
    ratios, both = new_ratios(problem.roles, state.first, theme, d), np.zeros((2, count, d))
    work = workspace(ratios, len(loadings))
    return Block(problem.sigma[start:stop], loadings, both[0], both[1], ratios, work)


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
        row, best, most = objective.work.vectors[INNER], objective.work.vectors[OUTER], NO_GAIN
        set_scaled(best, 0.0, objective.sigma)
        for i in range(spans[e, 0], spans[e, 1]):
            set_scaled(row, 1.0, rows[i])
            deflate(row, objective.lower)
            if dot(row, row) > most:
                most = dot(row, row)
                set_product(best, objective.sigma, row)
        if normalise(best) > 0.0:
            if not found:
                set_scaled(u, 0.0, best)
            add_scaled(u, 1.0 if dot(u, best) >= 0.0 else -1.0, best)
            normalise(u)
            found = True
    return found


@inlined
def improve(objective: Objective, u: Floats, solver: int | None) -> None:
    """Improve u. Where it has no fit, a second start competes with it first."""
    gradient, spare = objective.work.vectors[GRADIENT], objective.work.vectors[SPARE]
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


@compiled
def update_theme(
    problem: Problem, state: State, theme: int, block: Block, solver: int | None
) -> float:
    """Improve each of a theme's components in turn, and return the longest move."""
    start, stop, first = problem.edges[theme], problem.edges[theme + 1], state.first[theme]
    sigma, loadings, own, spent, ratios, work = block
    alpha, focus, longest = exponent(problem, theme), problem.focus[theme], 0.0
    start_ratios(problem, state, theme, ratios)
    work.bends[:] = 0.0
    for k in range(len(own)):
        a, u, stored = own[k], spent[k], state.coordinates[first + k, start:stop]
        set_scaled(a, 1.0, stored)
        orthonormalise(a, own[:k], sigma)
        if k + 1 < len(a):  # The last dimension leaves no choice.
            shortest(a, sigma, spent[:k], u)
            improve(Objective(sigma, own[:k], loadings, alpha, focus, ratios, work), u, solver)
            set_product(a, sigma, u)
            deflate(a, own[:k])
            normalise(a)
        if dot(a, stored) < 0.0:
            set_scaled(a, -1.0, a)
        add_scaled(stored, -1.0, a)
        longest = max(longest, dot(stored, stored))
        set_scaled(stored, 1.0, a)
        if k + 1 < len(own):
            shortest(a, sigma, spent[:k], u)
            nest(ratios, a)
    return np.sqrt(longest)


@compiled
def tidy_theme(problem: Problem, state: State, theme: int, block: Block) -> None:
    """Make a theme's components orthonormal. From zeros, that gives principal components."""
    start, stop, first = problem.edges[theme], problem.edges[theme + 1], state.first[theme]
    own = block.own
    for k in range(len(own)):
        stored = state.coordinates[first + k, start:stop]
        set_scaled(own[k], 1.0, stored)
        orthonormalise(own[k], own[:k], block.sigma)
        set_scaled(stored, 1.0, own[k])


@compiled
def log_structure(problem: Problem, theme: int, block: Block) -> float:
    """alpha times the sum of log S over a theme's components."""
    sigma, loadings, own, spent, _, work = block
    focus, slope, total = problem.focus[theme], work.vectors[INNER], 0.0
    for k in range(len(own)):
        total += max(focus, 1.0) * np.log(shortest(own[k], sigma, spent[:k], spent[k]))
        total += log_strength(
            own[k], sigma, loadings, focus, slope, work.diagonal, work.column_bends
        )
    return exponent(problem, theme) * total
