"""Four ways to minimise phi(u) for one component. Each moves u in place and leaves it at length 1.

Each starts from the last point evaluated, whose phi is `value`. None needs to finish, since sweeps
repeat: it is enough to come much closer than it started.
"""

import numpy as np

from ..arrays import Floats
from .jit import allocating, compiled
from .objective import (
    BENT,
    GRADIENT,
    INNER,
    OUTER,
    RESIDUAL,
    SCALING,
    SEARCH,
    STEP,
    TRIAL,
    F,
    Objective,
    curve,
    evaluate,
    use_published_metric,
)
from .vectors import add_scaled, deflate, dot, normalise, set_product, set_scaled

# Numba compiles no branch that a None rules out, so the default does not wait for the others.
NEWTON, FIXED_POINT, WOLFE, LBFGS = None, 1, 2, 3

FLAT = 1e-26  # A squared gradient below this is rounding error.
ACCURACY = 0.01  # Of a Newton step. A looser one costs more in sweeps than it saves.
SAFE_STEP = 3e-2  # The quadratic model holds this far, so such a Newton step is not checked.
LAST_STEP = 0.1  # After a Newton step this short, the other components matter more than another.
MEMORY = 8


@compiled
def descend(objective: Objective, normal: Floats, accuracy: float) -> bool:
    """STEP = -Hessian^-1 GRADIENT by conjugate gradients, among vectors orthogonal to `normal`.

    Returns False if the Hessian proved not to be positive. The step then still goes downhill.
    """
    sigma, lower, vectors = objective.sigma, objective.lower, objective.work.vectors
    step, residual, search = vectors[STEP], vectors[RESIDUAL], vectors[SEARCH]
    bent, scaling, scaled = vectors[BENT], vectors[SCALING], vectors[OUTER]
    pull, stiffness = objective.alpha * max(objective.focus, 1.0), 0.0
    for share in objective.work.stiffness:
        stiffness += share
    for j in range(len(step)):
        kept = 1.0
        for i in range(len(lower)):
            kept -= lower[i, j] * lower[i, j]
        scaling[j] = 1.0 / (pull + stiffness * sigma[j] * sigma[j] * max(kept, 0.0))
        residual[j] = -vectors[GRADIENT, j]
        step[j] = search[j] = 0.0

    goal = previous = 0.0
    for iteration in range(2 * len(step) + 2):
        add_scaled(residual, -dot(residual, normal), normal)
        set_product(scaled, scaling, residual)
        size = dot(scaled, residual)
        if iteration == 0:
            goal, previous = accuracy * accuracy * size, size
        if size <= goal:
            break
        along, carried = dot(scaled, normal), size / previous
        for j in range(len(step)):
            search[j] = scaled[j] - along * normal[j] + carried * search[j]
        curve(objective, search, bent)
        curvature = dot(search, bent)
        length = size / max(abs(curvature), 1e-12 * size)
        add_scaled(step, length, search)
        if curvature <= 0.0:
            return False
        add_scaled(residual, -length, bent)
        previous = size
    return True


@compiled
def reach(objective: Objective) -> float:
    """How far STEP moves u or, if that is more, the component."""
    vectors = objective.work.vectors
    step, moved = vectors[STEP], vectors[INNER]
    set_product(moved, objective.sigma, step)
    deflate(moved, objective.lower)
    return np.sqrt(max(dot(step, step), dot(moved, moved) / dot(vectors[F], vectors[F])))


@compiled
def newton(objective: Objective, u: Floats, value: float) -> None:
    """Newton steps on the sphere, halved where they would lower c."""
    vectors = objective.work.vectors
    gradient, step, trial = vectors[GRADIENT], vectors[STEP], vectors[TRIAL]
    for _ in range(50):
        if dot(gradient, gradient) < FLAT * (1.0 + objective.alpha) ** 2:
            return
        convex = descend(objective, u, ACCURACY)
        size = reach(objective)
        length, reached = min(1.0, 1.0 / size), value
        while True:
            set_scaled(trial, length, step)
            add_scaled(trial, 1.0, u)
            normalise(trial)
            if convex and size < SAFE_STEP:
                break
            reached = evaluate(objective, trial, gradient)
            if reached <= value or not length * size > 1e-6:
                break
            length *= 0.5
        set_scaled(u, 1.0, trial)
        if convex and size < LAST_STEP:
            return
        value = reached


@compiled
def line_search(objective: Objective, u: Floats, value: float, flatness: float) -> float:
    """Move u along STEP until phi has fallen and its slope is within `flatness` of the first.

    These are the strong Wolfe conditions. At a flatness of 1 the step is only ever halved.
    Close to the minimum phi changes by less than its rounding error, and the slope decides.
    """
    vectors = objective.work.vectors
    gradient, step, trial = vectors[GRADIENT], vectors[STEP], vectors[TRIAL]
    first_slope, noise = dot(gradient, step), 1e-13 * (1.0 + abs(value))
    short, long, length, reached = 0.0, np.inf, 1.0, value
    for _ in range(40):
        set_scaled(trial, length, step)
        add_scaled(trial, 1.0, u)
        reached = evaluate(objective, trial, gradient)
        slope = dot(gradient, step)
        fell = reached <= value + 1e-4 * length * first_slope + noise
        if not fell or slope > -flatness * first_slope:
            long = length
        elif flatness < 1.0 and slope < flatness * first_slope:
            short = length
        else:
            break
        length = 2.0 * length if long == np.inf else 0.5 * (short + long)
    set_scaled(u, 1.0, trial)
    return reached


@allocating
def fixed_point(objective: Objective, u: Floats, value: float, flatness: float) -> None:
    """The published step, -M^-1 gradient."""
    gradient, anywhere = objective.work.vectors[GRADIENT], np.zeros(len(u))
    goal = max(FLAT * (1.0 + objective.alpha) ** 2, 1e-6 * dot(gradient, gradient))
    for _ in range(500):
        if dot(gradient, gradient) <= goal:
            return
        use_published_metric(objective)
        descend(objective, anywhere, 1e-4)
        line_search(objective, u, value, flatness)
        normalise(u)
        value = evaluate(objective, u, gradient)


@allocating
def lbfgs(objective: Objective, u: Floats, value: float) -> None:
    """Limited-memory BFGS, which knows nothing of phi but its value and gradient."""
    gradient, step = objective.work.vectors[GRADIENT], objective.work.vectors[STEP]
    moves, turns = np.zeros((MEMORY, len(u))), np.zeros((MEMORY, len(u)))
    inverses, shares = np.zeros(MEMORY), np.zeros(MEMORY)
    goal = max(FLAT * (1.0 + objective.alpha) ** 2, 1e-6 * dot(gradient, gradient))
    scale = 1.0 / (1.0 + objective.alpha + np.sqrt(dot(gradient, gradient)))
    for newest in range(500):
        if dot(gradient, gradient) <= goal:
            break
        set_scaled(step, -1.0, gradient)
        for age in range(1, MEMORY + 1):
            i = (newest - age) % MEMORY
            shares[i] = inverses[i] * dot(moves[i], step)
            add_scaled(step, -shares[i], turns[i])
        set_scaled(step, scale, step)
        for age in range(MEMORY, 0, -1):
            i = (newest - age) % MEMORY
            add_scaled(step, shares[i] - inverses[i] * dot(turns[i], step), moves[i])

        move, turn = moves[newest % MEMORY], turns[newest % MEMORY]
        set_scaled(move, -1.0, u)
        set_scaled(turn, -1.0, gradient)
        value = line_search(objective, u, value, 0.9)
        add_scaled(move, 1.0, u)
        add_scaled(turn, 1.0, gradient)
        curvature = dot(move, turn)
        if not curvature > 0.0:
            break
        inverses[newest % MEMORY], scale = 1.0 / curvature, curvature / dot(turn, turn)
    normalise(u)


@allocating
def published(objective: Objective, u: Floats, value: float, solver: int) -> None:
    if solver == LBFGS:
        lbfgs(objective, u, value)
    else:
        fixed_point(objective, u, value, 0.5 if solver == WOLFE else 1.0)
