"""Columns of numbers kept in a temporary file, inside an ordinary DataFrame.

pandas sees an extension array that is read when it is indexed. A fit reads many columns at once,
in blocks of rows.
"""

import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import IO, Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype

from costructure.arrays import Floats, Ints, blocks
from costructure.errors import DataError

WINDOW_CELLS = 1 << 22  # The file is mapped a window at a time, since a memory cap counts a map.
MOST_LABEL_COLUMNS = 5  # Large counts are often distinct too, and must go to disk.


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"its numbers cannot be kept in the temporary folder {gettempdir()} "
            f"({error.strerror}). Make room there, or name another folder in TMPDIR."
        ) from error


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk refused.
        file.close()


class Spool:
    """A matrix on disk, row after row."""

    def __init__(self, width: int) -> None:
        self.width, self.rows = width, 0
        self._file, self._turn = TemporaryFile(), Lock()  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)

    def append(self, values: Floats) -> None:
        with needing_room():
            self._file.seek(8 * self.rows * self.width)
            self._file.write(np.ascontiguousarray(values, dtype=float).data)
            self._file.flush()
        self.rows += len(values)

    def read(self, rows: Ints, columns: Ints) -> Floats:
        if (np.diff(rows) < 0).any():  # Rows out of order would each need a window of their own.
            distinct, places = np.unique(rows, return_inverse=True)
            return self.read(distinct, columns)[places]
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


class Gathering:
    """Collects a table's columns piece by piece. Those that are always plain numbers go to disk."""

    def __init__(self) -> None:
        self._spool: Spool | None = None
        self._spooled: list[str] = []
        self._kept: list[tuple[Ints, dict[str, pd.Series]]] = []  # Each piece's rows, and the rest.

    def append(self, piece: dict[str, Any]) -> None:
        if not piece:
            return
        if self._spool is None:
            labels = [name for name, own in piece.items() if _labels(own)][:MOST_LABEL_COLUMNS]
            self._spooled = [n for n, own in piece.items() if _is_plain(own) and n not in labels]
            self._spool = Spool(len(self._spooled))
        rest, count = dict(piece), len(next(iter(piece.values())))
        values = np.full((count, self._spool.width), np.nan, order="F")
        for j, name in enumerate(self._spooled):
            if _is_plain(piece[name]):
                values[:, j] = rest.pop(name)
        kept = {name: pd.Series(own, copy=True) for name, own in rest.items()}
        self._kept.append((np.arange(count) + self._spool.rows, kept))
        self._spool.append(values)

    def columns(self) -> dict[str, Any]:
        if self._spool is None:
            return {}
        places = {name: j for j, name in enumerate(self._spooled)}
        parts: dict[str, list[pd.Series]] = {name: [] for _, own in self._kept for name in own}
        for rows, kept in self._kept:
            if names := [name for name in parts if name not in kept]:
                read = self._spool.read(rows, np.array([places[name] for name in names]))
                kept = kept | dict(zip(names, map(pd.Series, read.T), strict=True))
            for name, column in kept.items():
                parts[name].append(column)
        on_disk = {name: DiskColumn(self._spool, j) for name, j in places.items()}
        return on_disk | {name: pd.concat(own).array for name, own in parts.items()}


def _is_plain(values: Any) -> bool:
    """Whether floats hold a column exactly."""
    kind = values.dtype.kind
    return kind == "f" or (kind in "iu" and bool(np.abs(values).max() < 2**53))


def _labels(values: np.ndarray) -> bool:
    """Distinct whole numbers may be the rows' labels, and so keep their type."""
    return values.dtype.kind in "iu" and pd.Index(values).is_unique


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


def in_parts(frame: pd.DataFrame, rows: Ints | None = None) -> Iterator[pd.DataFrame]:
    """The rows at some positions, a part at a time, in memory. A frame in memory comes whole."""
    spooled, rest = _apart(frame)
    if not spooled:
        yield frame if rows is None else frame.iloc[rows]
        return
    for part in _runs(np.arange(len(frame)) if rows is None else rows, frame.shape[1]):
        read = [pd.DataFrame(own[part], frame.index[part], names) for own, names in spooled]
        yield pd.concat([rest.iloc[part], *read], axis="columns")[frame.columns]


def with_loaded(frame: pd.DataFrame, *names: str | None) -> pd.DataFrame:
    """The frame with some columns in memory, where each use would take a pass over the disk."""
    on_disk = [name for name in names if name in frame and isinstance(frame[name].dtype, OnDisk)]
    loaded = frame.copy(deep=False) if on_disk else frame
    for name in on_disk:
        loaded[name] = np.asarray(frame[name])
    return loaded


def reindexed(frame: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """`frame.reindex(index)`, in which columns on disk stay there."""
    spooled, rest = _apart(frame)
    if not spooled or frame.index.equals(index):
        return frame.reindex(index)
    moved, rows = dict[str, DiskColumn](), frame.index.get_indexer(index)
    for own, names in spooled:
        spool = Spool(len(names))
        for part in _runs(rows, len(names)):
            spool.append(np.where(part[:, None] < 0, np.nan, own[np.maximum(part, 0)]))
        moved |= {name: DiskColumn(spool, j) for j, name in enumerate(names)}
    on_disk = pd.DataFrame(moved, index, copy=False)
    return pd.concat([rest.reindex(index), on_disk], axis="columns")[frame.columns]


def _apart(frame: pd.DataFrame) -> tuple[list[tuple[SpooledColumns, pd.Index]], pd.DataFrame]:
    """The columns on disk, with their names, and the others."""
    spooled = [(own, frame.columns[at]) for own, at in by_spool(frame, np.arange(frame.shape[1]))]
    return spooled, frame.drop(columns=[name for _, names in spooled for name in names])


def _runs(rows: Ints, width: int) -> list[Ints]:
    size = max(WINDOW_CELLS // width, 1)
    return np.split(rows, range(size, len(rows), size))
