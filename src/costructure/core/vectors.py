"""Vector operations as plain loops: at a few dozen elements they beat a call to BLAS."""

import numpy as np

from ..arrays import Floats
from .jit import compiled


@compiled
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@compiled
def add_scaled(out: Floats, factor: float, v: Floats) -> None:
    for j in range(len(out)):
        out[j] += factor * v[j]


@compiled
def set_scaled(out: Floats, factor: float, v: Floats) -> None:
    for j in range(len(out)):
        out[j] = factor * v[j]


@compiled
def set_product(out: Floats, a: Floats, b: Floats) -> None:
    for j in range(len(out)):
        out[j] = a[j] * b[j]


@compiled
def normalise(v: Floats) -> float:
    """Scale to length 1, and return the squared length that it had."""
    squared = dot(v, v)
    if squared > 0.0:
        set_scaled(v, 1.0 / np.sqrt(squared), v)
    return squared


@compiled
def deflate(v: Floats, basis: Floats) -> None:
    """Remove from v its part along each orthonormal row of `basis`."""
    for i in range(len(basis)):
        along = 0.0
        for j in range(len(v)):
            along += basis[i, j] * v[j]
        for j in range(len(v)):
            v[j] -= along * basis[i, j]


@compiled
def add_outer_products(out: Floats, rows: Floats, factors: Floats, v: Floats) -> None:
    """out += rows' diag(factors) rows v."""
    for i in range(len(rows)):
        if factors[i] != 0.0:
            along = 0.0
            for j in range(len(v)):
                along += rows[i, j] * v[j]
            along *= factors[i]
            for j in range(len(v)):
                out[j] += along * rows[i, j]
