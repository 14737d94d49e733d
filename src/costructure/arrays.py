"""Names for array types, and the one way in which rows are read."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# A block of rows fits the processor's cache, yet is long enough for fast matrix products.
BLOCK_CELLS = 1 << 18
LEAST_BLOCK_ROWS = 1024


class Rows(Protocol):
    """A matrix that hands out copies of its rows. An array is one; a file on disk is another."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Ints, /) -> Floats: ...


def blocks(rows: Ints, width: int) -> Iterator[Ints]:
    """Cut row numbers into runs, so that a tall table is never copied whole."""
    size = max(LEAST_BLOCK_ROWS, BLOCK_CELLS // max(width, 1))
    return (rows[start : start + size] for start in range(0, len(rows), size))


def spread_sample(rows: Ints, most: int = 20_000) -> Ints:
    """Evenly spaced rows, enough to learn the shape of a column."""
    return rows[:: max(-(-len(rows) // most), 1)]


def edges_of(sizes: "list[int] | Ints") -> Ints:
    """Where each of some consecutive runs starts, and where the last one ends."""
    edges = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.add.accumulate(sizes, out=edges[1:])
    return edges
