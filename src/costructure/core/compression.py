"""Replace each theme by its principal coordinates, once for all candidate models.

A theme with more columns than rows goes through its rows' Gram matrix, and any other through its
columns' cross-products. So no n x n matrix is formed for tall data, nor a p x p one for wide.
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Rows, edges_of
from .jit import allocating, kernel
from .layout import CENTRE, INDICATOR, PARETO, ROUNDING, UNIT, Layout
from .moments import Moments, centre, moments_of
from .vectors import set_scaled

Span = tuple[int, int]

RANK = 1e-12  # Of the largest eigenvalue, so 1e-6 of the largest singular value.
STRIP_PRODUCTS = 500_000


class WideTheme(NamedTuple):
    """V = rows' mixing, which is too large to be worth forming."""

    rows: Floats  # (n, p): Z
    mixing: Floats  # (n, d): U / sigma


@dataclass(frozen=True)
class Compressed:
    """Training rows in D coordinates. Wide themes are first reduced, leaving P columns in all."""

    layout: Layout
    rows: int
    mean: Floats  # (p,)
    scale: Floats  # (p,), 0 for a constant
    inverse_scale: Floats  # (p,), 0 for a constant
    deviation: Floats  # (p,)
    low: Floats  # (p,)
    high: Floats  # (p,)
    smallest: Floats  # (p,) of the positive values
    wide: dict[int, WideTheme]
    reduced_edges: Ints  # (R + 1,)
    axes: Floats  # (P, D): each theme's V on the diagonal
    sigma: Floats  # (D,)
    edges: Ints  # (R + 1,)
    cross: Floats  # (D, D): U'U

    def coordinates(self, centred: Floats) -> Floats:
        """Centred rows (m, p) in coordinates (m, D), each of variance 1 over the training rows."""
        standard = centred * self.inverse_scale
        if self.wide:
            parts = _split(standard, self.layout.edges)
            for theme, (rows, mixing) in self.wide.items():
                parts[theme] = parts[theme] @ rows.T @ mixing
            standard = np.hstack(parts)
        return standard @ self.axes / self.sigma

    def weights(self, coordinates: Floats) -> Floats:
        """Components (..., D) as weights (..., p) on centred columns, where no theme is wide."""
        return coordinates / self.sigma @ self.axes.T * self.inverse_scale

    def own(self, theme: int) -> slice:
        """A theme's coordinates."""
        return slice(self.edges[theme], self.edges[theme + 1])

    def to_columns(self, theme: int, vectors: Floats) -> Floats:
        """V vectors: from combinations (d, k) of a theme's axes to those (p, k) of its columns."""
        if theme in self.wide:
            rows, mixing = self.wide[theme]
            return _in_strips(rows.T, mixing @ vectors)
        columns = slice(self.reduced_edges[theme], self.reduced_edges[theme + 1])
        return self.axes[columns, self.own(theme)] @ vectors

    def each_to_columns(self, theme: int, *groups: Floats) -> list[Floats]:
        together = self.to_columns(theme, np.concatenate(groups, axis=1))
        ends = accumulate((group.shape[1] for group in groups), initial=0)
        return [together[:, start:stop] for start, stop in pairwise(ends)]

    def to_all_columns(self, vectors: Floats) -> Floats:
        """The same for every theme at once: from (D, k) to (p, k)."""
        if not self.wide:
            return self.axes @ vectors
        themes = range(len(self.edges) - 1)
        return np.concatenate([self.to_columns(r, vectors[self.own(r)]) for r in themes])

    def loadings(self, theme: int) -> Floats:
        """V diag(sigma): the covariances of a theme's columns with its coordinates."""
        return self.to_columns(theme, np.diag(self.sigma[self.own(theme)]))


def _in_strips(long: Floats, thin: Floats) -> Floats:
    """long @ thin. BLAS spends more on repacking a large operand than on so few products."""
    size = max(STRIP_PRODUCTS // max(thin.size, 1), 32)
    if thin.shape[1] > 48 or len(long) <= size:
        return long @ thin
    product = np.empty((len(long), thin.shape[1]))
    for start in range(0, len(long), size):
        np.matmul(long[start : start + size], thin, out=product[start : start + size])
    return product


def _split(matrix: Floats, edges: Ints) -> list[Floats]:
    return [matrix[:, start:stop] for start, stop in pairwise(edges.tolist())]


def scales(mean: Floats, variance: Floats, edges: Ints, scaling: Ints) -> Floats:
    """Three rows: each column's divisor, its inverse, and the standard deviation.

    Under Pareto scaling or centring alone, a theme's numbers share one more divisor that makes
    their mean variance 1. It changes no component, and keeps `shrinkage` free of units.
    """
    found = np.zeros((3, len(mean)))
    _scales(mean, variance, edges, scaling, found)
    return found


@kernel
def _scales(mean: Floats, variance: Floats, edges: Ints, scaling: Ints, found: Floats) -> None:
    for theme in range(len(edges) - 1):
        total, count = 0.0, 0
        for j in range(edges[theme], edges[theme + 1]):
            deviation = np.sqrt(variance[j])
            if deviation <= ROUNDING * abs(mean[j]):
                continue
            found[0, j] = found[2, j] = deviation
            if scaling[j] == INDICATOR:
                found[0, j] = np.sqrt(abs(mean[j]))
            elif scaling[j] != UNIT:
                found[0, j] = np.sqrt(deviation) if scaling[j] == PARETO else 1.0
                total, count = total + variance[j] / found[0, j] ** 2, count + 1
        for j in range(edges[theme], edges[theme + 1]):
            if found[0, j] > 0.0:
                if scaling[j] in (PARETO, CENTRE):
                    found[0, j] *= np.sqrt(total / count)
                found[1, j] = 1.0 / found[0, j]


@allocating
def scaled_block(product: Floats, scale: Floats, rows: Span, columns: Span) -> Floats:
    block = np.empty((rows[1] - rows[0], columns[1] - columns[0]))
    across = scale[columns[0] : columns[1]]
    for i in range(len(block)):
        source, down = product[rows[0] + i, columns[0] : columns[1]], scale[rows[0] + i]
        for j in range(len(across)):
            block[i, j] = source[j] * down * across[j]
    return block


@allocating
def principal_axes(product: Floats) -> tuple[Floats, Floats]:
    """The roots of the eigenvalues that count, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(product)
    n, rank = len(values), 0
    while rank < n and values[n - 1 - rank] > RANK * values[n - 1]:
        rank += 1
    sigma, axes = np.zeros(rank), np.zeros((n, rank))
    for k in range(rank):
        sigma[k] = np.sqrt(values[n - 1 - k])
    for j in range(n):
        if product[j, j] > 0.0:
            for k in range(rank):
                axes[j, k] = vectors[j, n - 1 - k]
    return sigma, axes


def gram_axes(gram: Floats) -> tuple[Floats, Floats]:
    """U and sigma, from the cross-products of a wide theme's rows."""
    axes, sigma, _, _ = whiten(gram, np.ones(len(gram)), edges_of([len(gram)]), np.zeros(1, bool))
    return axes, sigma


def whiten(
    product: Floats, scale: Floats, columns: Ints, principal: Bools
) -> tuple[Floats, Floats, Ints, Floats]:
    """From the cross-products of columns that `scale` standardises: axes, sigma, edges and U'U.

    A theme marked `principal` is in principal components already.
    """
    size, themes = len(product), len(principal)
    axes, sigma = np.zeros((size, size)), np.empty(size)
    edges, cross = np.zeros(themes + 1, np.int64), np.empty(size * size)
    _whiten(product, scale, columns, principal, axes, sigma, edges, cross)
    rank = int(edges[-1])
    return axes[:, :rank], sigma[:rank], edges, cross[: rank * rank].reshape(rank, rank)


@kernel
def _whiten(
    product: Floats, scale: Floats, columns: Ints, principal: Bools,
    axes: Floats, sigma: Floats, edges: Ints, flat_cross: Floats,
) -> None:  # fmt: skip
    themes, own_axes = len(principal), []
    for theme in range(themes):
        left, right, start = columns[theme], columns[theme + 1], edges[theme]
        if principal[theme]:
            roots, own = np.empty(right - left), np.empty((0, 0))
            for k in range(right - left):
                roots[k] = scale[left + k] * np.sqrt(product[left + k, left + k])
                axes[left + k, start + k] = 1.0
        else:
            roots, own = principal_axes(scaled_block(product, scale, (left, right), (left, right)))
            for j in range(right - left):
                set_scaled(axes[left + j, start : start + len(roots)], 1.0, own[j])
        edges[theme + 1] = start + len(roots)
        set_scaled(sigma[start : edges[theme + 1]], 1.0, roots)
        own_axes.append(own)

    rank = edges[themes]
    cross = flat_cross[: rank * rank].reshape((rank, rank))
    for a in range(themes):
        for i in range(edges[a], edges[a + 1]):
            cross[i, edges[a] : edges[a + 1]] = 0.0
            cross[i, i] = 1.0
        for b in range(a + 1, themes):
            spans = (columns[a], columns[a + 1]), (columns[b], columns[b + 1])
            block = scaled_block(product, scale, *spans)
            if not principal[a]:
                block = own_axes[a].T @ block
            if not principal[b]:
                block = block @ own_axes[b]
            for i in range(edges[a], edges[a + 1]):
                for k in range(edges[b], edges[b + 1]):
                    found = block[i - edges[a], k - edges[b]] / (sigma[i] * sigma[k])
                    cross[i, k] = cross[k, i] = found


def has_wide_theme(layout: Layout, rows: int) -> bool:
    return any(stop - start > rows for start, stop in pairwise(layout.edges.tolist()))


def compress(values: Rows, rows: Ints, weights: Floats, layout: Layout) -> Compressed:
    """Compress some complete rows, whose weights must be positive."""
    if not has_wide_theme(layout, len(rows)):
        return compress_moments(moments_of(values, rows, weights), layout, len(rows))

    block, own = np.asfortranarray(values[rows]), weights[rows]
    mean, variance, low, high, smallest = centre(block, own / own.sum(), unit=True)
    scale, inverse, deviation = scales(mean, variance, *layout)
    if (other := (scale != deviation) | (scale == 0)).any():  # Most need no second pass.
        block[:, other] *= (deviation * inverse)[other]
    parts, wide = _split(block, layout.edges), {}
    for theme, part in enumerate(parts):
        if part.shape[1] > len(rows):
            left, roots = gram_axes(part @ part.T)
            parts[theme], wide[theme] = left * roots, WideTheme(part, left / roots)
    reduced, edges = np.hstack(parts), edges_of([part.shape[1] for part in parts])
    principal = np.array([theme in wide for theme in range(len(parts))])
    whitened = whiten(reduced.T @ reduced, np.ones(edges[-1]), edges, principal)
    return Compressed(
        layout, len(rows), mean, scale, inverse, deviation, low, high, smallest,
        wide, edges, *whitened,
    )  # fmt: skip


def compress_moments(moments: Moments, layout: Layout, rows: int) -> Compressed:
    variance = moments.scatter.diagonal() / moments.weight
    scale, inverse, deviation = scales(moments.mean, variance, *layout)
    principal = np.zeros(len(layout.edges) - 1, dtype=bool)
    whitened = whiten(moments.scatter, inverse / moments.weight**0.5, layout.edges, principal)
    return Compressed(
        layout, rows, moments.mean, scale, inverse, deviation,
        moments.low, moments.high, moments.smallest, {}, layout.edges, *whitened,
    )  # fmt: skip
