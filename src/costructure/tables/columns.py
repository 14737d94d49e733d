"""Give a column of raw cells its type."""

import re
from typing import Any

import numpy as np
import pandas as pd

from costructure.tables.cells import (
    MISSING,
    NUMBER,
    TEXT,
    as_text,
    gap_words,
    read_cell,
    read_cells,
)
from costructure.tables.names import folded
from costructure.tables.notation import UNIT, kind_of, with_point

_STARTS_AS_NUMBER = r"\s*[-+−–(~<>≤≥=$€£]*\s*[.,]?[0-9０-９]"
_WITH_UNIT = re.compile(rf"([<>≤≥]? ?[-+−]?[0-9][0-9.,]*)\s?({UNIT}(?:/{UNIT})?)", re.IGNORECASE)


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def texts(column: pd.Series) -> pd.Series:
    """Every cell as typed, less stray spaces. An empty cell is an empty string."""
    if isinstance(column.dtype, pd.StringDtype):
        words = column.fillna("").str.strip()
        if words.str.isascii().all():
            return words
    return pd.Series([as_text(cell) for cell in column], index=column.index, dtype="str")


def labels(column: pd.Series) -> pd.Index:
    """Row labels as typed. Labels that are all plain whole numbers become integers."""
    words = texts(column)
    whole = all(part.str.fullmatch("0|[1-9][0-9]{0,17}").all() for part in (words[:9], words))
    return pd.Index(words.astype("int64") if whole else words)


def text_column(column: pd.Series, missing: list[Any]) -> pd.Series:
    words = texts(column)
    gaps = gap_words(words.dropna().unique().tolist())
    return words.mask(words.isin(gaps) | words.str.lower().isin(map(folded, missing)))


def alike_levels(column: Any) -> list[str]:
    """Levels that differ only by letter case or spaces, which may be slips of the hand."""
    levels = pd.Series(column[:10_000].unique()).dropna()
    return levels[levels.map(folded).duplicated(keep=False)].tolist()


def is_words(column: pd.Series) -> bool:
    """A quick test that spares a long text column the reading of each cell."""
    return (
        isinstance(column.dtype, pd.StringDtype)
        and not column.str.match(_STARTS_AS_NUMBER).any()
        and any(read_cell(cell)[1] == TEXT for cell in column[:20])
    )


def without_unit(column: pd.Series) -> tuple[pd.Series, str]:
    """Take off a unit that every cell of a column carries."""
    numbers, units = {}, set()
    for cell in column.unique():
        if kind_of(cell) in (NUMBER, TEXT):
            found = _WITH_UNIT.fullmatch(str(cell).strip())
            # Codes such as 1L and 2L are no volumes.
            if not found or found[2] == "%" or (found[0].isalnum() and len(found[2]) == 1):
                return column, ""
            numbers[cell] = found[1]
            units.add(found[2])
    if len(units) != 1:
        return column, ""
    return column.map(lambda cell: numbers.get(cell, cell)), units.pop()


def typed_column(column: pd.Series, decimal: str, missing: list[Any]) -> Any:
    """Numbers; or text; or objects, where non-detects or stray text lie among numbers."""
    codes = [read_cell(with_point(as_text(cell), decimal)[0])[0] for cell in missing]
    if is_numeric(column):
        return _numbers(column.to_numpy(), codes)
    if is_words(column):
        return text_column(column, missing).array
    gaps = {folded(cell) for cell in missing}
    positions, distinct = pd.factorize(column)
    cells = np.array([*(_pointed(cell, decimal, gaps) for cell in distinct), ""], dtype=object)
    numbers, kinds = read_cells(pd.Series(cells, dtype=object))
    counts = np.bincount(positions % len(cells), minlength=len(cells))
    is_text = kinds == TEXT
    if is_text.any():
        is_word = is_text & [not re.match(_STARTS_AS_NUMBER, str(cell)) for cell in cells]
        measured = counts[~is_text & (kinds != MISSING)].sum()
        if NUMBER not in kinds or counts[is_word].sum() > measured:
            return text_column(column, missing).array
    is_number = np.isin(kinds, (NUMBER, MISSING))
    if is_number.all():
        return _numbers(numbers[positions], codes)
    cells[is_number] = np.where(np.isin(numbers, codes), np.nan, numbers)[is_number]
    return pd.Series(cells[positions], dtype=object)


def _pointed(cell: Any, decimal: str, gaps: set[str]) -> Any:
    if isinstance(cell, float):
        return cell
    text = as_text(cell)
    return "" if gaps and folded(text) in gaps else with_point(text, decimal)[0]


def _numbers(values: Any, missing: list[float]) -> Any:
    """Integers if all are whole, so that the type does not depend on the file's format."""
    if missing:
        values = np.where(np.isin(values, missing), np.nan, values)
    if values.dtype.kind != "f":
        return values
    if float(values[0]).is_integer() and all(map(_are_whole, (values[:50], values))):
        return values.astype(np.int64)
    return values.astype(np.float64, copy=False)


def _are_whole(values: Any) -> bool:
    return bool(((values == np.rint(values)) & (np.abs(values) < 2**53)).all())
