"""Labelled columns and pairs of them, checked and turned into arrays."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import DataError, ModelError, listing
from ..preprocessing.columns import cells_of, where
from ..preprocessing.dataset import extremes, replace_censored
from ..preprocessing.table import aligned, as_piece, table_of
from ..tables.cells import NUMBER, TEXT

MOST_CELLS = 100_000_000  # Of product terms held at once, which is 800 MB.
_LABELLED = (pd.Series, pd.DataFrame)


def frame_of(data: Any, name: str) -> pd.DataFrame:
    """An array's columns are labelled by their positions."""
    piece = as_piece(data, name)
    frame = piece if isinstance(piece, pd.DataFrame) else pd.DataFrame(piece)
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()].unique().tolist()
        raise DataError(f"{name} has several columns named {listing(twice)}. Rename them.")
    return frame


def numbers_of(frame: pd.DataFrame, *, infinite: bool = False) -> Floats:
    """The cells as numbers, with NaN in gaps and a non-detect at half its limit."""
    values = frame.to_numpy()
    if values.dtype.kind in "biuf":
        values = values.astype(float, copy=False)
    else:
        values = np.column_stack([_column_numbers(column) for _, column in frame.items()])
    if not infinite and np.isinf(values).any():
        row, place = np.argwhere(np.isinf(values))[0]
        raise DataError(
            f"{where(frame.iloc[:, place], row)} is infinite. Correct it, or leave it empty. "
            "If it is the logarithm of 0, replace the 0 by half the detection limit first."
        )
    return values


def _column_numbers(column: pd.Series) -> Floats:
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    numbers, kinds = cells_of(column)
    for row in np.flatnonzero(kinds == TEXT)[:1]:
        raise DataError(
            f"{where(column, row)} holds text: '{column.iloc[row]}'. "
            "Make it a number, or leave the column out."
        )
    if len(numbers):
        replace_censored(numbers, kinds, *extremes(np.where(kinds == NUMBER, numbers, np.nan)))
    return numbers


class Pairs(NamedTuple):
    parents: list[Hashable]
    left: Ints  # Places among the parents.
    right: Ints
    names: list[str]


def pairs_of(pairs: Any, frame: pd.DataFrame) -> Pairs:
    listed = _listed(pairs)
    check_size(len(listed), len(frame))
    parents = list(dict.fromkeys(name for pair in listed for name in pair))
    places = table_of(frame).locate(parents, "A pair")
    own = {parent: j for j, parent in enumerate(parents)}
    left, right = np.array([(own[a], own[b]) for a, b in listed], dtype=np.int64).T
    parents = frame.columns[places].tolist()  # As the data spells them: 1, not 1.0.
    names = term_names(parents, left, right)
    _refuse_twins(listed, map(frozenset, listed), "are the same pair. Keep one")
    _refuse_twins(listed, names, "give their terms one name. Rename a column")
    if taken := sorted(set(names).intersection(frame.columns.tolist())):
        raise ModelError(f"Term {listing(taken)} is already a column. Rename or drop that column.")
    return Pairs(parents, left, right, names)


def term_names(parents: Sequence[Hashable], left: Ints, right: Ints) -> list[str]:
    places = zip(left.tolist(), right.tolist(), strict=True)
    return [f"{parents[a]}_x_{parents[b]}" for a, b in places]


def check_size(terms: int, rows: int) -> None:
    if terms * rows > MOST_CELLS:
        raise ModelError(
            f"{terms:,} terms on {rows:,} rows pass the limit of {MOST_CELLS:,} cells. "
            "Ask for fewer pairs."
        )


def _listed(pairs: Any) -> list[tuple[Any, ...]]:
    if isinstance(pairs, pd.DataFrame) and {"left", "right"} <= set(pairs.columns):
        pairs = zip(pairs["left"].tolist(), pairs["right"].tolist(), strict=True)
    example = "such as [('a', 'b')]"
    if isinstance(pairs, str | Mapping) or not isinstance(pairs, Iterable):
        raise ModelError(f"`pairs` must be a list of pairs of columns, {example}, not {pairs!r}.")
    listed = []
    for pair in pairs:
        ordered = isinstance(pair, tuple | list | np.ndarray | pd.Index)
        if not ordered or len(pair) != 2 or not all(isinstance(own, Hashable) for own in pair):
            raise ModelError(f"{pair!r} is not a pair of columns. Give a list of pairs, {example}.")
        listed.append(tuple(pair))
    if not listed:
        raise ModelError(f"`pairs` is empty. Give at least one pair of columns, {example}.")
    return listed


def _refuse_twins(pairs: Sequence[Any], keys: Iterable[Hashable], fault: str) -> None:
    first: dict[Hashable, int] = {}
    for number, key in enumerate(keys):
        if first.setdefault(key, number) != number:
            raise ModelError(f"{pairs[first[key]]!r} and {pairs[number]!r} {fault}.")


def rows_matched(y: Any, x: Any) -> Any:
    """`y` with its rows in the order of `x`: by label if both have labels, else as they come."""
    rows = len(as_piece(y, "`y`")) if not isinstance(y, _LABELLED) else len(y)
    if rows != len(x):
        raise DataError(f"`x` has {len(x)} rows, but `y` has {rows}. Give the same rows.")
    if not isinstance(y, _LABELLED):
        return np.asarray(y)
    return aligned(y, x.index, "`y`", "`x`") if isinstance(x, _LABELLED) else y
