"""The start of the lasso's path, followed exactly by least-angle regression."""

import numpy as np

from ..arrays import Floats, Ints
from ..core.jit import compiled, kernel

TINY = 1e-10
WAITING, ACTIVE, REDUNDANT = 0, 1, 2


def entry_penalties(x: Floats, y: Floats, most: int) -> Floats:
    """The penalty at which each of the first `most` columns enters the path, and 0 for the rest.

    `x` and `y` are centred, and the loss is half the mean square.
    """
    entries = np.zeros(x.shape[1])
    _follow(np.ascontiguousarray(x.T), y @ x, min(most, x.shape[1]), entries)
    return entries / len(x)


@kernel
def _follow(columns: Floats, pulls: Floats, most: int, entries: Floats) -> None:
    """`pulls` holds each column's product with the residual. The active ones are at ±penalty."""
    p = len(columns)
    state, active = np.zeros(p, np.int64), np.zeros(most, np.int64)
    gram, factor = np.zeros((most, p)), np.zeros((most, most))
    coefficients, direction, slopes = np.zeros(most), np.zeros(most), np.zeros(p)
    penalty, joining = 0.0, -1
    for j in range(p):
        if abs(pulls[j]) > penalty:
            penalty, joining = abs(pulls[j]), j
    end, size, entered = TINY * penalty, 0, 0
    for _ in range(8 * most + p):  # Exact ties could otherwise swap for ever.
        if penalty <= end:
            return
        if joining >= 0:
            for j in range(p):
                total = 0.0
                for i in range(columns.shape[1]):
                    total += columns[j, i] * columns[joining, i]
                gram[size, j] = total
            active[size], coefficients[size], state[joining] = joining, 0.0, REDUNDANT
            if _extend(factor, gram, active, size):
                state[joining] = ACTIVE
                size += 1
                if entries[joining] == 0:
                    entries[joining] = penalty
                    entered += 1
                if entered == most:
                    return

        _solve(factor, pulls, active, size, direction)
        for j in range(p):
            slopes[j] = 0.0
            for k in range(size):
                slopes[j] += direction[k] * gram[k, j]
        step, joining, leaving = penalty, -1, -1
        for j in range(p):
            for sign in (-1.0, 1.0):
                closing = 1 - sign * slopes[j]
                if state[j] == WAITING and closing > TINY:
                    reached = max(penalty - sign * pulls[j], 0.0) / closing
                    if reached < step:
                        step, joining = reached, j
        for k in range(size):
            if 0 < -coefficients[k] / direction[k] < step:
                step, joining, leaving = -coefficients[k] / direction[k], -1, k

        penalty -= step
        for j in range(p):
            pulls[j] -= step * slopes[j]
        for k in range(size):
            coefficients[k] += step * direction[k]
        if leaving >= 0:
            size -= 1
            state[active[leaving]] = WAITING
            active[leaving], coefficients[leaving] = active[size], coefficients[size]
            for j in range(p):
                gram[leaving, j] = gram[size, j]
            for k in range(leaving, size):
                _extend(factor, gram, active, k)


@compiled
def _extend(factor: Floats, gram: Floats, active: Ints, row: int) -> bool:
    """Add a row to the Cholesky factor, unless the earlier columns already span this one."""
    rest = 0.0
    for k in range(row + 1):
        rest = gram[row, active[k]]
        for m in range(k):
            rest -= factor[row, m] * factor[k, m]
        factor[row, k] = rest / factor[k, k] if k < row else np.sqrt(abs(rest))
    return bool(rest > TINY * gram[row, active[row]])


@compiled
def _solve(factor: Floats, pulls: Floats, active: Ints, size: int, direction: Floats) -> None:
    """The change of coefficients that lowers every active pull by 1."""
    for k in range(size):
        rest = 1.0 if pulls[active[k]] > 0 else -1.0
        for m in range(k):
            rest -= factor[k, m] * direction[m]
        direction[k] = rest / factor[k, k]
    for k in range(size - 1, -1, -1):
        rest = direction[k]
        for m in range(k + 1, size):
            rest -= factor[m, k] * direction[m]
        direction[k] = rest / factor[k, k]
