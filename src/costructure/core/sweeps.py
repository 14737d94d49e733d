"""Sweep over the themes until no component moves."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .acceleration import extrapolate, new_history
from .equations import Problem, State, log_fit, new_state, refresh
from .jit import allocating, compiled, inlined, kernel
from .nesting import Block, log_structure, new_block, tidy_theme, update_theme
from .vectors import add_scaled, set_scaled

NEAR = 0.03  # Sweeps that move less than this are regular enough to extrapolate.
PATIENCE = 25  # Sweeps without a shorter move, after which another tactic is tried.


@compiled
def is_free(problem: Problem, state: State, theme: int) -> bool:
    return state.first[theme + 1] > state.first[theme] and not problem.covariate[theme]


@allocating
def log_criterion(problem: Problem, state: State, blocks: list[Block]) -> float:
    total = log_fit(problem, state)
    for theme in range(len(problem.covariate)):
        if is_free(problem, state, theme):
            total += log_structure(problem, theme, blocks[theme])
    return total


@compiled
def pack(problem: Problem, state: State, out: Floats) -> None:
    """Copy the components into one vector, leaving out the zeros."""
    at = 0
    for theme in range(len(problem.covariate)):
        for i in range(state.first[theme], state.first[theme + 1]):
            for j in range(problem.edges[theme], problem.edges[theme + 1]):
                out[at] = state.coordinates[i, j]
                at += 1


@allocating
def unpack(problem: Problem, state: State, blocks: list[Block], packed: Floats) -> None:
    """Move to the orthonormal components nearest a packed vector."""
    at = 0
    for theme in range(len(problem.covariate)):
        for i in range(state.first[theme], state.first[theme + 1]):
            for j in range(problem.edges[theme], problem.edges[theme + 1]):
                state.coordinates[i, j] = packed[at]
                at += 1
        tidy_theme(problem, state, theme, blocks[theme])
        refresh(problem, state, theme)


@inlined
def sweep(problem: Problem, state: State, blocks: list[Block], solver: int | None) -> float:
    longest = 0.0
    for theme in range(len(problem.covariate)):
        if is_free(problem, state, theme) and problem.edges[theme + 1] > problem.edges[theme] + 1:
            longest = max(longest, update_theme(problem, state, theme, blocks[theme], solver))
            refresh(problem, state, theme)
    return longest


@inlined
def converge(
    problem: Problem,
    state: State,
    blocks: list[Block],
    solver: int | None,
    max_sweeps: int,
    tol: float,
) -> tuple[int, bool]:
    """Sweep to a fixed point. Returns the number of sweeps, and whether they settled."""
    size, ascends = 0, True
    for theme in range(len(problem.covariate)):
        count = state.first[theme + 1] - state.first[theme]
        size += count * (problem.edges[theme + 1] - problem.edges[theme])
        ascends = ascends and (count <= 1 or problem.covariate[theme])
    before, after, move = np.zeros(size), np.zeros(size), np.zeros(size)
    pack(problem, state, before)
    unpack(problem, state, blocks, before)

    history, known = new_history(size), 0
    shortest, waited, tactic = np.inf, 0, 0
    for sweeps in range(1, max_sweeps + 1):
        pack(problem, state, before)
        longest = sweep(problem, state, blocks, solver)
        if longest <= tol:
            return sweeps, True
        if sweeps == max_sweeps:
            break
        waited = 0 if longest < 0.7 * shortest else waited + 1
        if waited == 0:
            shortest = longest
        elif waited == PATIENCE:
            shortest, waited, known, tactic = np.inf, 0, 0, tactic + 1

        # Extrapolation can stall at the ghost of a fixed point, and plain sweeps can cycle.
        # So when progress stops, half steps and extrapolation take turns.
        pack(problem, state, after)
        set_scaled(move, 1.0, after)
        add_scaled(move, -1.0, before)
        if tactic % 2 == 1:
            if not ascends:
                add_scaled(after, -0.5, move)
                unpack(problem, state, blocks, after)
        elif longest < NEAR or (tactic > 0 and longest < 10 * NEAR):
            set_scaled(before, 1.0, after)
            known = extrapolate(history, known, move, after)
            if known > 1:
                reached = log_criterion(problem, state, blocks) if ascends else 0.0
                unpack(problem, state, blocks, after)
                if ascends and log_criterion(problem, state, blocks) < reached - 1e-13:
                    unpack(problem, state, blocks, before)
                    known = 0
        else:
            known = 0
    return max_sweeps, False


@kernel
def solve_all(
    cross: Floats, sigma: Floats, edges: Ints, loadings: Floats, loading_edges: Ints,
    roles: Ints, covariate: Bools, focus: Floats, ridge: float,
    solver: int | None, max_sweeps: int, tol: float,
    first: Ints, strength: Floats, coordinates: Floats,
    criterion: Floats, sweeps: Ints, converged: Bools,
) -> None:  # fmt: skip
    """Solve several candidate models on the same data, each from the start in `coordinates`.

    The arguments are loose arrays because Python passes those much faster than a named tuple.
    """
    for c in range(len(first)):
        problem = Problem(
            cross, sigma, edges, loadings, loading_edges,
            roles, covariate, strength[c], focus, ridge,
        )  # fmt: skip
        state = new_state(first[c], coordinates[c])
        blocks = [new_block(problem, state, theme) for theme in range(len(covariate))]
        sweeps[c], converged[c] = converge(problem, state, blocks, solver, max_sweeps, tol)
        criterion[c] = log_criterion(problem, state, blocks)
