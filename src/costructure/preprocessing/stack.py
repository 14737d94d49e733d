"""Columns of several arrays read as one matrix, with no copy of the whole."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Rows
from ..tables.disk import SpooledColumns, by_spool

SMALL = 1 << 20  # Up to this many cells, one copy costs less than gathering for each fold.
MOST_RUNS = 32


@dataclass(frozen=True)
class ColumnStack:
    shape: tuple[int, int]
    sources: list[tuple[np.ndarray, slice | Ints]]  # Views, and the columns that they fill.
    # A shallow copy of each DataFrame that is viewed. While it lives, pandas copies before it lets
    # the user write, so the views keep their values. An array has no such rule: it is None.
    owners: list[Any]

    def __getitem__(self, rows: Ints, /) -> Floats:
        consecutive = len(rows) and (np.diff(rows) == 1).all()
        chosen = slice(rows[0], rows[-1] + 1) if consecutive else rows
        block = np.empty((len(rows), self.shape[1]), order="F")
        for source, columns in self.sources:
            if not consecutive and isinstance(columns, slice) and _is_column_major(source):
                # Indexing would go row by row, across the grain. The mode "raise" copies twice.
                source.T.take(rows, axis=1, out=block.T[columns], mode="clip")
            else:
                block[:, columns] = source[chosen]
        return block


def _is_column_major(source: Any) -> bool:
    return isinstance(source, np.ndarray) and source.flags.f_contiguous and source.dtype == float


class Part(NamedTuple):
    """`array[:, positions]` goes to the matrix's columns at `places`."""

    array: Any
    positions: Ints
    places: Ints
    owner: Any = ()


def parts_of(
    piece: Any, positions: Ints, places: Ints, *, all_numeric: bool, large: bool
) -> list[Part]:
    """Some numeric columns of an array or a DataFrame, as views where the piece is large."""
    if isinstance(piece, np.ndarray):
        return [Part(piece, positions, places, None)]
    tall = large and len(piece) > piece.shape[1]
    if tall and (spooled := list(by_spool(piece, positions))):
        rest = np.delete(np.arange(len(places)), np.concatenate([own for _, own in spooled]))
        return [
            *(Part(columns, positions[own], places[own]) for columns, own in spooled),
            *parts_of(piece, positions[rest], places[rest], all_numeric=False, large=True),
        ]
    owner = piece.copy(deep=False) if large else None
    if tall and not _is_one_block(piece):
        return [
            Part(
                _floats(piece.iloc[:, position])[:, None], np.zeros(1, np.int64), places[[j]], owner
            )
            for j, position in enumerate(positions.tolist())
        ]
    if all_numeric:
        return [Part(_floats(piece), positions, places, owner)]
    return [Part(_floats(piece.iloc[:, positions]), np.arange(len(places)), places, owner)]


def _is_one_block(frame: Any) -> bool:
    head = frame.iloc[:1]
    if head.dtypes.nunique() > 1:
        return False
    return np.may_share_memory(head.to_numpy(), head.to_numpy())


def _floats(labelled: Any) -> np.ndarray:
    values: np.ndarray = labelled.to_numpy()
    if values.dtype == object:  # Mixed or nullable types.
        values = labelled.to_numpy(dtype=float, na_value=np.nan)
    return values


def _runs(array: Any, positions: Ints, places: Ints) -> list[tuple[Any, Any]]:
    if isinstance(array, SpooledColumns):
        return [(array, places)]
    breaks = np.flatnonzero((np.diff(positions) != 1) | (np.diff(places) != 1)) + 1
    if len(breaks) > MOST_RUNS and len(array) < 100 * len(breaks):
        return [(array[:, positions], places)]
    return [
        (array[:, positions[a] : positions[b - 1] + 1], slice(places[a], places[b - 1] + 1))
        for a, b in pairwise([0, *breaks.tolist(), len(places)])
    ]


def stack(shape: tuple[int, int], parts: list[Part]) -> Rows:
    if shape[0] * shape[1] > SMALL:
        sources = [source for part in parts for source in _runs(*part[:3])]
        return ColumnStack(shape, sources, [part.owner for part in parts])
    matrix = np.empty(shape)
    for array, positions, places, _ in parts:
        matrix[:, places] = array[:, positions]
    return matrix


def can_change(values: Rows) -> bool:
    """Whether the user could still alter these values."""
    if isinstance(values, ColumnStack):
        return any(owner is None for owner in values.owners)
    return not isinstance(values, np.ndarray)


def is_spooled(values: Rows) -> bool:
    sources = values.sources if isinstance(values, ColumnStack) else []
    return any(isinstance(source, SpooledColumns) for source, _ in sources)


def narrowed(values: Rows, places: Ints) -> Rows:
    """The same matrix for a reader of some columns only. The others may hold anything."""
    if not isinstance(values, ColumnStack):
        return values
    sources = []
    for source, columns in values.sources:
        if isinstance(columns, slice):
            start, stop = max(columns.start, places.min()), min(columns.stop, places.max() + 1)
            if start >= stop:
                continue
            source = source[:, start - columns.start : stop - columns.start]
            columns = slice(start, stop)
        sources.append((source, columns))
    return replace(values, sources=sources)


def column_sums(values: Any) -> Floats:
    sources = values.sources if isinstance(values, ColumnStack) else [(values, slice(None))]
    sums = np.empty(values.shape[1])
    for source, columns in sources:
        sums[columns] = source.sum(axis=0, dtype=float)
    return sums
