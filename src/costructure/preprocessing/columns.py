"""Columns that are not plainly numbers: factors, and numbers among non-detects or in text."""

from collections import Counter
from collections.abc import Hashable
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import DataError, listing
from ..tables.cells import MISSING, NUMBER, TEXT, Cells, read_cells, read_distinct

MOST_LEVELS = 1000
NO_LEVEL, UNSEEN = -1, -2


def where(column: pd.Series, position: int) -> str:
    """A cell's place, to open a message."""
    source = f"{column.attrs['source']}: row" if "source" in column.attrs else "Row"
    label = column.index[position]
    shown = f"'{label}'"
    if isinstance(column.index, pd.RangeIndex) and "source" in column.attrs:
        shown = f"{position + 1} of the data"
    return f"{source} {shown}, column '{column.name}'"


def cells_of(column: pd.Series) -> Cells:
    if column.dtype.kind in "mMc":
        raise DataError(
            f"Column '{column.name}' holds {column.dtype} values. Convert them to plain numbers, "
            "or leave the column out of its theme."
        )
    try:
        return read_cells(column)
    except TypeError as error:
        raise TypeError(
            f"In column '{column.name}', each argument must be a string or a number."
        ) from error


def numbers_in(column: pd.Series) -> Cells:
    """The cells of a column that must hold numbers."""
    cells = cells_of(column)
    if len(text := np.flatnonzero(cells.kinds == TEXT)):
        others = f" (as do {len(text) - 1} more cells)" if len(text) > 1 else ""
        raise DataError(
            f"{where(column, text[0])} holds text{others}: '{column.iloc[text[0]]}'. Make it a "
            "number or leave it empty. If the column is a factor, list it under `factors` in "
            "`preprocess`."
        )
    return cells


def levels_in(column: pd.Series, declared: bool) -> tuple[str, ...] | None:
    """A factor's levels, or None for a column of numbers."""
    declared = declared or isinstance(column.dtype, pd.CategoricalDtype)
    if not declared:
        kinds = cells_of(column).kinds
        if (kinds == NUMBER).any() or not (kinds == TEXT).any():
            return None
    levels = sorted({name for name in _level_names(column)[1] if name is not None})
    if len(levels) > MOST_LEVELS:
        raise DataError(
            f"Column '{column.name}' has {len(levels):,} levels, and a factor may have "
            f"{MOST_LEVELS:,}. Leave it out of its theme."
        )
    if not declared:
        _refuse_doubtful(column, levels)
    return tuple(levels) or None


def _refuse_doubtful(column: pd.Series, levels: list[str]) -> None:
    """Text that may be mistyped numbers, or mistyped levels, is never taken as a factor unasked."""
    advice = "If it is a factor as it stands, list it under `factors` in `preprocess`."
    numeric = sum(level.lstrip("+-$€£ ")[:1].isdigit() for level in levels)
    if numeric > max(len(column) / 2, 4) or 8 < len(levels) == column.count():
        raise DataError(
            f"{where(column, int(column.notna().argmax()))} holds text, and nearly every row its "
            f"own: {listing(levels, 3)}. Make them plain numbers, or leave the column out. {advice}"
        )
    spellings = Counter(map(_folded, levels))
    if alike := [level for level in levels if spellings[_folded(level)] > 1]:
        raise DataError(
            f"Column '{column.name}' has levels that differ only in letter case or a stray mark: "
            f"{listing(alike)}. Spell each level one way. {advice}"
        )


def level_codes(column: pd.Series, levels: tuple[str, ...]) -> Ints:
    """Each row's level, or NO_LEVEL where the cell is empty, or UNSEEN."""
    codes, names = _level_names(column)
    exact = {level: code for code, level in enumerate(levels)}
    folded = {_folded(level): code for level, code in exact.items()}
    if len(folded) < len(exact):
        folded = {}
    found = [
        NO_LEVEL if name is None else exact.get(name, folded.get(_folded(name), UNSEEN))
        for name in names
    ]
    return np.array([*found, NO_LEVEL])[codes]


def indicators(codes: Ints, count: int) -> Floats:
    """An unseen level has no indicator on, which scores as the average level does."""
    coded = (codes[:, None] == np.arange(count)).astype(float)
    coded[codes == NO_LEVEL] = np.nan
    return coded


def indicator_name(column: Hashable, level: str) -> str:
    return f"{column}={level}"


def _level_names(column: pd.Series) -> tuple[Ints, list[str | None]]:
    codes, distinct = pd.factorize(column)
    distinct = distinct.tolist()
    empty = read_distinct(distinct).kinds[:-1] == MISSING
    # A dash or a dot stands for a gap among numbers, but "-" and "+" are common levels.
    return codes, [
        None if gap and str(value).strip() != "-" else _level_name(value)
        for value, gap in zip(distinct, empty, strict=True)
    ]


def _folded(level: str) -> str:
    return normalize("NFKC", level).casefold().rstrip(".,;") or level


def _level_name(value: Any) -> str:
    if isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer():
        return str(int(float(value)))  # One gap turns a column's 1 into 1.0.
    return " ".join(str(value).split())
