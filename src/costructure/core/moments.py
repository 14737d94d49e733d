"""Weighted means, ranges and cross-products of columns, gathered block by block."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Floats, Ints, Rows, blocks
from .jit import kernel


def centre(block: Floats, weights: Floats) -> Floats:
    """Centre the columns in place and multiply each row by the root of its weight.

    Returns five rows: the means, the sums of squares, and the lowest, highest and smallest
    positive values.
    """
    found = np.zeros((5, block.shape[1]))
    _centre(block, weights, found)
    return found


@kernel
def _centre(block: Floats, weights: Floats, found: Floats) -> None:
    n, p = block.shape
    mean, squares, low, high, least = found[0], found[1], found[2], found[3], found[4]
    # Sums about an actual row lose no digits to an offset, and are exactly 0 for a constant.
    origin, total = block[0].copy(), 0.0
    for j in range(p):
        low[j] = high[j] = origin[j]
        least[j] = np.inf
    for i in range(n):
        row, weight = block[i], weights[i]
        total += weight
        for j in range(p):
            low[j] = row[j] if row[j] < low[j] else low[j]
            high[j] = row[j] if row[j] > high[j] else high[j]
        for j in range(p):
            positive = row[j] if row[j] > 0.0 else np.inf
            least[j] = positive if positive < least[j] else least[j]
        for j in range(p):
            row[j] -= origin[j]
            mean[j] += weight * row[j]
    for j in range(p):
        mean[j] /= total
    for i in range(n):
        row, root = block[i], np.sqrt(weights[i])
        for j in range(p):
            row[j] = root * (row[j] - mean[j])
            squares[j] += row[j] * row[j]
    for j in range(p):
        mean[j] += origin[j]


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
        scatter = np.outer(gap, gap * (self.weight * other.weight / weight))
        scatter += self.scatter
        scatter += other.scatter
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
        block, own = np.ascontiguousarray(values[chosen]), weights[chosen]
        mean, _, low, high, smallest = centre(block, own)
        return Moments(own.sum(), mean, block.T @ block, low, high, smallest)

    return reduce(Moments.__add__, map(of_block, blocks(rows, values.shape[1])))
