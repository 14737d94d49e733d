"""A table as numbers, with its rows' labels and weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, Rows, blocks
from ..errors import DataError, listing
from .schema import Schema
from .stack import stack
from .table import Table


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    values: Rows  # (n, p)
    weights: Floats  # (n,)
    index: pd.Index

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self))

    @cached_property
    def measured(self) -> Floats:
        """The responses (n, q) in their own units."""
        columns = self.schema.responses
        parts = blocks(self.rows, self.values.shape[1])
        return np.concatenate([self.values[rows][:, columns] for rows in parts])

    def followed_by(self, other: "Dataset") -> "Dataset":
        return Dataset(
            self.schema,
            np.concatenate([self.values[self.rows], other.values[other.rows]]),
            np.concatenate([self.weights, other.weights]),
            self.index.append(other.index),
        )


def encode(
    table: Table, schema: Schema, sample_weight: Any = None, only: list[str] | None = None
) -> Dataset:
    """Read a table's numbers. With `only`, the other themes are left as gaps."""
    found: list[tuple[int, int]] = []
    present = []
    for theme, names in schema.names.items():
        if only is None or theme in only:
            found += table.locate(names, f"Theme '{theme}'")
            present.append(theme)
    pieces, positions = np.array(found, dtype=np.int64).reshape(-1, 2).T
    places = schema.places(*present) if present else positions
    parts = []
    for number, piece in enumerate(table.pieces):
        own = pieces == number
        if own.any():
            parts.append((*_numbers(piece, positions[own], table.index), places[own]))
    for theme in schema.names.keys() - present:
        gaps = schema.places(theme)
        parts.append((np.broadcast_to(np.nan, (len(table), len(gaps))), gaps - gaps[0], gaps))
    values = stack((len(table), len(schema.labels)), parts)
    return Dataset(schema, values, row_weights(table, sample_weight), table.index)


def _numbers(piece: Any, positions: Ints, index: pd.Index) -> tuple[np.ndarray, Ints]:
    frame = pd.DataFrame(piece, copy=False).iloc[:, positions]
    try:
        array = frame.to_numpy(dtype=float)
    except ValueError:
        array = frame.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise DataError(
            f"Row '{index[row]}', column '{frame.columns[column]}' holds "
            f"'{frame.iat[row, column]}', but must be a number other than NaN or inf."
        )
    return array, np.arange(len(positions))


def row_weights(table: Table, sample_weight: Any) -> Floats:
    if sample_weight is None:
        return np.ones(len(table))
    if np.isscalar(sample_weight) and not isinstance(sample_weight, str):
        sample_weight = np.full(len(table), sample_weight)
    given = table.per_row(sample_weight, "sample_weight")
    weights = np.array(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (faulty := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise DataError(
            "A row's weight must be a number of at least 0, "
            f"which it is not in row {listing(list(table.index[faulty]))}."
        )
    if not weights.any():
        raise DataError("Every row's weight is zero, so there is nothing to fit.")
    return weights
