"""Columns of numbers kept in a temporary file, inside an ordinary DataFrame.

pandas sees an extension array that is read when it is indexed. A fit reads many columns at once,
in blocks of rows.
"""

import weakref
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from threading import Lock
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype

from costructure.arrays import Floats, Ints, blocks

WINDOW_CELLS = 1 << 22  # The file is mapped a window at a time, since a memory cap counts a map.


class Spool:
    """A matrix on disk, row after row."""

    def __init__(self, width: int) -> None:
        self.width, self.rows = width, 0
        self._file, self._turn = TemporaryFile(), Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, values: Floats) -> None:
        self._file.seek(8 * self.rows * self.width)
        self._file.write(np.ascontiguousarray(values, dtype=float).data)
        self._file.flush()
        self.rows += len(values)

    def read(self, rows: Ints, columns: Ints) -> Floats:
        found, size = np.empty((len(rows), len(columns))), max(WINDOW_CELLS // self.width, 1)
        whole = np.array_equal(columns, np.arange(self.width))
        ends = np.flatnonzero(np.diff(rows // size)) + 1
        for own, out in zip(np.split(rows, ends), np.split(found, ends), strict=True):
            if len(own):
                start, shape = int(own.min()), (int(np.ptp(own)) + 1, self.width)
                with self._turn:
                    window = np.memmap(self._file, float, "r", 8 * start * self.width, shape)
                if whole:  # Under the mode "raise", NumPy would copy twice.
                    window.take(own - start, axis=0, out=out, mode="clip")
                else:
                    out[:] = window[own[:, None] - start, columns]
        return found


@dataclass(frozen=True, eq=False)
class SpooledColumns:
    """As much of an array as a fit needs."""

    spool: Spool
    columns: Ints

    def __getitem__(self, rows: Ints | slice) -> Floats:
        chosen = np.arange(*rows.indices(self.spool.rows)) if isinstance(rows, slice) else rows
        return self.spool.read(chosen, self.columns)

    def sum(self, axis: int, dtype: type) -> Floats:
        parts = blocks(np.arange(self.spool.rows), len(self.columns))
        return np.sum([self[rows].sum(axis=axis, dtype=dtype) for rows in parts], axis=0)

    def __reduce__(self) -> Any:
        return np.asarray, (self[:],)  # Another machine cannot see the file.


class OnDisk(ExtensionDtype):
    name, type, kind, _is_numeric = "float64 on disk", np.float64, "f", True

    @classmethod
    def construct_array_type(cls) -> Any:
        return DiskColumn


class DiskColumn(ExtensionArray):
    """It cannot be changed, and any part of it is an array in memory."""

    dtype, nbytes = OnDisk(), 0

    def __init__(self, spool: Spool, column: int) -> None:
        self.spool, self.column = spool, column

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Any:
        return pd.array(np.asarray(scalars, dtype=float), dtype=float)

    def __len__(self) -> int:
        return self.spool.rows

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1):
            return self.copy()
        chosen = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else None
        chosen = np.arange(len(self))[rows] if chosen is None else chosen
        values = self.spool.read(np.atleast_1d(chosen), np.array([self.column]))[:, 0]
        return self._from_sequence(values) if np.ndim(chosen) else values[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        values = self.spool.read(np.arange(len(self)), np.array([self.column]))
        return np.asarray(values[:, 0], dtype=dtype)

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Any:
        taken = self[np.asarray(indices)]
        if allow_fill:
            taken[np.asarray(indices) < 0] = np.nan
        return taken

    def isna(self) -> np.ndarray:
        return np.isnan(np.asarray(self))

    def copy(self) -> "DiskColumn":
        return DiskColumn(self.spool, self.column)


def by_spool(frame: pd.DataFrame, positions: Ints) -> Iterator[tuple[SpooledColumns, Ints]]:
    """Those of some columns that are on disk, file by file, and their places in `positions`."""
    found: dict[Spool, list[tuple[int, int]]] = defaultdict(list)
    types = frame.dtypes.to_numpy()
    for place, position in enumerate(positions.tolist()):
        if isinstance(types[position], OnDisk):
            column = frame.iloc[:, position].array
            found[column.spool].append((column.column, place))
    for spool, pairs in found.items():
        columns, places = np.array(sorted(pairs)).T
        yield SpooledColumns(spool, columns), places


def in_parts(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A frame's rows, some at a time, in memory. One that is in memory already comes whole."""
    spooled = [(own, frame.columns[at]) for own, at in by_spool(frame, np.arange(frame.shape[1]))]
    if not spooled:
        yield frame
        return
    rest = frame.drop(columns=[name for _, names in spooled for name in names])
    size = max(WINDOW_CELLS // frame.shape[1], 1)
    for start in range(0, len(frame), size):
        rows = slice(start, start + size)
        read = [pd.DataFrame(own[rows], frame.index[rows], names) for own, names in spooled]
        yield pd.concat([rest.iloc[rows], *read], axis="columns")
