"""Columns of several arrays read as one matrix, with no copy of the whole."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, Rows

SMALL = 1 << 20  # Up to this many cells, one copy costs less than gathering for each fold.
MOST_RUNS = 32


@dataclass(frozen=True)
class ColumnStack:
    shape: tuple[int, int]
    sources: list[tuple[np.ndarray, slice | Ints]]  # Views, and the columns that they fill.

    def __getitem__(self, rows: Ints, /) -> Floats:
        consecutive = len(rows) and (np.diff(rows) == 1).all()
        chosen = slice(rows[0], rows[-1] + 1) if consecutive else rows
        block = np.empty((len(rows), self.shape[1]))
        for source, columns in self.sources:
            block[:, columns] = source[chosen]
        return block


def runs(array: np.ndarray, positions: Ints, places: Ints) -> list[tuple[np.ndarray, slice | Ints]]:
    """Sources that send `array[:, positions]` to `places`, as views where that is possible."""
    breaks = np.flatnonzero((np.diff(positions) != 1) | (np.diff(places) != 1)) + 1
    if len(breaks) > MOST_RUNS and len(array) < 100 * len(breaks):
        return [(array[:, positions], places)]
    return [
        (array[:, positions[a] : positions[b - 1] + 1], slice(places[a], places[b - 1] + 1))
        for a, b in pairwise([0, *breaks.tolist(), len(places)])
    ]


def stack(shape: tuple[int, int], parts: list[tuple[np.ndarray, Ints, Ints]]) -> Rows:
    """A matrix from (array, its columns, their places) triples."""
    if shape[0] * shape[1] > SMALL:
        return ColumnStack(shape, [source for part in parts for source in runs(*part)])
    matrix = np.empty(shape)
    for array, positions, places in parts:
        matrix[:, places] = array[:, positions]
    return matrix
