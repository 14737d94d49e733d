"""The statistic of every pair, and its largest value in each bootstrap draw, a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .screen_additive import NOTHING_LEFT, Additive

BLOCK_CELLS = 1 << 18
LEAST_BLOCK = 16
LEAST_SHARE = 1e-4  # Of a product's sum of squares. With less left, it cannot be estimated.
# The draws are in single precision, in which a smaller share of a variance is rounding.
LEAST_VARIANCE = 1e-5


def block_size(rows: int, draws: int) -> int:
    return max(LEAST_BLOCK, BLOCK_CELLS // max(rows, draws))


class Products:
    """Products of columns, freed of an additive fit and of their parents and parents' squares."""

    def __init__(self, z: Floats, fit: Additive) -> None:
        self.fit, self.z = fit, np.ascontiguousarray(z.T)
        self.linear = _unit(fit.remove(self.z), len(z))
        self.curved = _unit(_without(fit.remove(self.z**2), self.linear), len(z))

    def directions(self, left: Ints, right: Ints) -> tuple[Floats, Floats]:
        """Unit vectors (pairs, n), and their former lengths. Both are 0 if nothing is left."""
        products = self.z[left] * self.z[right]
        least = LEAST_SHARE * _dots(products, products)
        parents = [self.linear[left], self.curved[left]]
        for vectors in (self.linear[right], self.curved[right]):
            parents.append(_unit(_without(vectors, *parents), 1))
        products = _without(self.fit.remove(products), *parents)
        squares = _dots(products, products)
        lengths = np.where(squares > least, np.sqrt(squares), 0.0)
        return products / np.where(lengths > 0, lengths, np.inf)[:, None], lengths


class Draws:
    """Bootstrap residuals, in units of the noise."""

    def __init__(self, fit: Additive, signs: np.ndarray) -> None:
        self.errors = (fit.remove(signs * fit.errors) / fit.noise).astype(np.float32).T
        self.squares = self.errors**2

    def estimates(self, directions: Floats) -> tuple[np.ndarray, np.ndarray]:
        """b = w'e and Σ w²(e − b w)², as (pairs, draws)."""
        w = directions.astype(np.float32)
        w2 = w * w
        b, plain, variance = w @ self.errors, w2 @ self.squares, (-2 * w2 * w) @ self.errors
        variance += b * _dots(w2, w2)[:, None]
        variance *= b
        variance += plain
        plain *= LEAST_VARIANCE
        plain += np.finfo(np.float32).tiny
        return b, np.maximum(variance, plain, out=variance)


@dataclass(frozen=True, eq=False)
class Scan:
    """One pass over one response's pairs."""

    statistics: Floats  # (pairs,)
    projections: Floats  # (pairs,) b
    lengths: Floats  # (pairs,) of what is left of each product
    maxima: Floats  # (draws,)


def scan(
    products: Products, left: Ints, right: Ints, signs: np.ndarray, advance: Callable[[], None]
) -> Scan:
    draws, residual = Draws(products.fit, signs), products.fit.residual
    found = Scan(
        np.zeros(len(left)), np.zeros(len(left)), np.zeros(len(left)), np.zeros(len(signs))
    )
    size = block_size(len(residual), len(signs))
    for start in range(0, len(left), size):
        block = slice(start, start + size)
        w, found.lengths[block] = products.directions(left[block], right[block])
        found.projections[block], found.statistics[block] = statistics_of(w, residual)
        drawn, variance = draws.estimates(w)
        drawn *= drawn
        drawn /= variance
        np.maximum(found.maxima, drawn.max(axis=0), out=found.maxima)
        advance()
    return found


def statistics_of(w: Floats, residual: Floats) -> tuple[Floats, Floats]:
    """b and T for some unit vectors (pairs, n)."""
    b = w @ residual
    scores = w * (residual - b[:, None] * w)
    least = LEAST_VARIANCE * (w**2 @ residual**2) + np.finfo(float).tiny
    return b, b**2 / np.maximum(_dots(scores, scores), least)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->i", a, b))


def _without(vectors: Floats, *directions: Floats) -> Floats:
    """Project, in place, each row off the same row of some orthonormal directions."""
    for direction in directions:
        vectors -= _dots(vectors, direction)[:, None] * direction
    return vectors


def _unit(vectors: Floats, former_squares: float) -> Floats:
    squares = _dots(vectors, vectors)
    vectors /= np.sqrt(np.where(squares > NOTHING_LEFT * former_squares, squares, np.inf))[:, None]
    return vectors
