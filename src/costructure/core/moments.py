"""Weighted means, ranges and cross-products of columns, gathered block by block."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Floats, Ints, Rows, blocks
from .jit import compiled, kernel
from .vectors import set_scaled

SIGNLESS = (1 << 63) - 1
INFINITY = 0x7FF << 52


def centre(block: Floats, weights: Floats, *, unit: bool = False) -> Floats:
    """Centre the columns in place and multiply each row by the root of its weight.

    With `unit`, each column is then scaled to length 1.

    Returns five rows: the means, the sums of squares, and the lowest, highest and smallest
    positive values. The block must lie in memory column after column, as a DataFrame does.
    """
    found = np.empty((5, block.shape[1]))
    _centre(block.T, weights, unit, found)
    return found


@compiled
def in_order(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does, and back again."""
    return bits ^ ((bits >> 63) & SIGNLESS)


@kernel
def _centre(columns: Floats, weights: Floats, unit: bool, found: Floats) -> None:
    roots, total = np.sqrt(weights), weights.sum()
    # The compiler vectorises the least of some integers, but not of floats.
    bits, found_bits = columns.view(np.int64), found.view(np.int64)
    for j in range(len(columns)):
        low, high, least = SIGNLESS, -SIGNLESS, INFINITY
        for i in range(bits.shape[1]):
            key = in_order(bits[j, i])
            low, high, least = (
                min(low, key),
                max(high, key),
                min(least, key if key > 0 else INFINITY),
            )
        found_bits[2, j], found_bits[3, j], found_bits[4, j] = in_order(low), in_order(high), least

        # Sums about an actual value lose no digits to an offset, and are exactly 0 for a constant.
        column, origin, shift, squares = columns[j], columns[j, 0], 0.0, 0.0
        for i in range(len(column)):
            column[i] -= origin
        for i in range(len(column)):
            shift += weights[i] * column[i]
        shift /= total
        for i in range(len(column)):
            column[i] = roots[i] * (column[i] - shift)
            squares += column[i] * column[i]
        found[0, j], found[1, j] = origin + shift, squares
        if unit and squares > 0.0:
            set_scaled(column, 1.0 / np.sqrt(squares), column)


@kernel
def _pool(first: Floats, second: Floats, gap: Floats, weight: float, out: Floats) -> None:
    for i in range(len(gap)):
        for j in range(len(gap)):
            out[i, j] = first[i, j] + second[i, j] + weight * (gap[i] * gap[j])


@dataclass(frozen=True)
class Moments:
    """All that a fit needs to know about some rows. Adding two gives those of both sets."""

    weight: float
    mean: Floats
    scatter: Floats
    low: Floats
    high: Floats
    smallest: Floats  # Of the positive values.

    def __add__(self, other: "Moments") -> "Moments":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        scatter = np.empty_like(self.scatter)
        _pool(self.scatter, other.scatter, gap, self.weight * other.weight / weight, scatter)
        return Moments(
            weight,
            self.mean + gap * (other.weight / weight),
            scatter,
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            np.minimum(self.smallest, other.smallest),
        )


def moments_of(values: Rows, rows: Ints, weights: Floats) -> Moments:
    """The moments of some rows, whose weights must be positive."""

    def of_block(chosen: Ints) -> Moments:
        block, own = np.asfortranarray(values[chosen]), weights[chosen]
        mean, _, low, high, smallest = centre(block, own)
        return Moments(own.sum(), mean, block.T @ block, low, high, smallest)

    return reduce(Moments.__add__, map(of_block, blocks(rows, values.shape[1])))
