"""Set aside the rows of a table's body that are not samples, or are not wanted."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from costructure.errors import DataError, listing
from costructure.tables.cells import MISSING, NUMBER, as_text, read_cell
from costructure.tables.columns import is_numeric, texts
from costructure.tables.layout import Layout
from costructure.tables.names import find_name, folded
from costructure.tables.notation import kind_of, with_point
from costructure.tables.options import Options, as_list

_SUMMARIES = {"total", "totals", "grand total", "sum", "somme", "summe"}
_SUMMARIES |= {"mean", "average", "moyenne", "mittelwert"}
TO_FILTER = " to filter the rows by"
_DASHES = ["", "-", "NA"]

Earlier = Callable[[], Iterable[pd.DataFrame]]  # Reads again the pieces before a file's last.


def empty_rows(body: pd.DataFrame, but: str | None = None) -> pd.Index:
    """Rows with nothing in them, apart from one column."""
    found = None
    for name in reversed(body.columns):
        if name != but:
            cells = body[name] if found is None else body[name].loc[found]
            found = cells.index[cells.isna() if is_numeric(cells) else texts(cells).isin(_DASHES)]
            if found.empty:
                break
    return body.index[:0] if found is None else found


def samples_only(
    body: pd.DataFrame, options: Options, *, last: bool = True, earlier: Earlier = tuple
) -> pd.DataFrame:
    """Leave out empty rows, notes, repeats of the header and a last row of totals.

    Of a file in pieces, only the `last` can end with notes or totals.
    """
    first = body.columns[0]
    bare = texts(_cells(body[first], empty_rows(body, but=first)))
    is_empty = bare.isin(_DASHES) & ((bare != "NA") | (first != options.id))
    empty = bare.index[is_empty]
    if body.shape[1] == 1:
        empty = body.index[texts(body[first]) == ""]
    full = (row for row in body.index[::-1] if row not in bare.index)
    last_full = next(full, 0) if last else np.inf
    gap = empty[empty > last_full].min()
    notes = bare.index[~is_empty & ((bare.index > gap) | bare.str.startswith("#"))]
    options.leave_out(notes, "no values, only a note or a label")
    options.leave_out(empty[empty < last_full], "no values", skip=False)
    body = _without(body, empty.union(notes))
    if body.shape[1] > 1 and not any(dtype.kind in "iuf" for dtype in body.dtypes):
        is_name = [texts(body[name]) == name for name in body.columns[[0, -1]]]
        repeats = body.index[is_name[0] & is_name[1]]
        options.leave_out(repeats, "the header again")
        body = _without(body, repeats)
    while last and len(body) > 2 and _ends_with_summary(body, options, earlier):
        options.leave_out(body.index[-1:], "totals or means of the rows above")
        body = body.iloc[:-1]
    return body


def _cells(column: pd.Series, rows: pd.Index) -> pd.Series:
    # Picking even no cell from a long column of text would copy all of it.
    return column.loc[rows] if len(rows) else column.iloc[:0]


def _without(body: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    if rows.empty:
        return body
    at_end = body.index[-len(rows) :].equals(rows)
    return body.iloc[: -len(rows)] if at_end else body.drop(rows)


def _is_summary(cell: Any) -> bool:
    return isinstance(cell, str) and folded(cell).rstrip(":") in _SUMMARIES


def _ends_with_summary(body: pd.DataFrame, options: Options, earlier: Earlier) -> bool:
    captions = body[list(dict.fromkeys([*body.columns[:3], options.id or body.columns[0]]))]
    if not any(map(_is_summary, captions.iloc[-1])):
        return False
    is_sample = ~captions.iloc[-5:].map(_is_summary).any(axis=1)
    last = body.index[-1]
    above = body.iloc[:, :30].drop(is_sample.index[~is_sample])
    sums = [_sums(part.reindex(columns=above.columns)) for part in chain(earlier(), [above])]
    agree = [
        np.isclose(stated, [total, total / count], rtol=0.01).any()
        for name, (total, count) in zip(above.columns, np.sum(sums, axis=0), strict=True)
        if count and np.isfinite(stated := _number(body.at[last, name]))
    ]
    if 2 * sum(agree) > len(agree):
        return True
    options.notes.append(f"Row {last} is kept. If it is a summary, give skip=[{last}].")
    return False


def _sums(body: pd.DataFrame) -> list[tuple[float, int]]:
    """The sum and the count of each column's numbers."""
    numbers = (c if is_numeric(c) else c.astype(object).map(_number) for _, c in body.items())
    return [(column.sum(), column.count()) for column in numbers]


def _number(cell: Any, decimal: str = ".") -> float:
    number, kind = read_cell(with_point(cell, decimal)[0] if isinstance(cell, str) else cell)
    return number if kind == NUMBER else np.nan


def theme_rows(body: pd.DataFrame, options: Options) -> pd.Index:
    """The rows that `take_themes` may take."""
    ids = _labels(body, options)
    return _allocations(ids).index.union(_wanted_rows(body, ids, options.theme_row))


def _labels(body: pd.DataFrame, options: Options) -> pd.Series:
    ids = body[options.id or body.columns[0]]
    if isinstance(ids.dtype, pd.StringDtype):
        return ids
    return texts(ids[:0] if is_numeric(ids) else ids)


def _allocations(ids: pd.Series) -> pd.Series:
    """The labels of the rows in which R's THEME package allocates columns to themes."""
    return texts(_cells(ids, ids.index[ids.str.startswith("VBA_")]))


def _wanted_rows(body: pd.DataFrame, ids: pd.Series, wanted: int | str | None) -> pd.Index:
    if isinstance(wanted, str):
        return ids.index[ids.map(folded).isin([folded(wanted), folded(f"VBA_{wanted}")])]
    return body.index[body.index == wanted] if wanted else body.index[:0]


def take_themes(
    body: pd.DataFrame, layout: Layout, options: Options
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The body without its theme rows, and the themes that the chosen one names."""
    label, wanted = options.id or body.columns[0], options.theme_row
    ids = _labels(body, options)
    allocations, chosen = _allocations(ids), None
    if layout.themes_above:
        cells = dict(zip(layout.names, layout.themes_above, strict=True))
    elif wanted is None and allocations.empty:
        return body, {}
    else:
        if wanted is None:
            chosen, options.theme_row = allocations.index[0], allocations.iloc[0]
        elif len(fits := _wanted_rows(body, ids, wanted)) == 1:
            chosen = fits[0]
        else:
            raise DataError(
                f"theme_row={wanted!r} does not point to one row. Give the row's number, "
                f"or its label in column '{label}'."
            )
        cells = {name: as_text(cell) for name, cell in body.loc[chosen].items()}
    # Without an id, the first cell is the row's caption unless it repeats a theme's name.
    caption = cells.pop(label) if options.id or chosen in allocations.index else cells[label]
    if chosen is not None and label in cells and list(cells.values()).count(caption) == 1:
        del cells[label]
    themes: dict[str, list[str]] = {}
    for name, theme in cells.items():
        if name in body.columns and kind_of(theme) != MISSING:
            number = _number(theme)
            themes.setdefault(as_text(number) if number % 1 == 0 else theme, []).append(name)
    options.notes.append(f"Themes come from row {chosen or options.theme_row}.")
    if others := allocations[allocations.index != chosen].tolist():
        options.notes.append(f"Left out {listing(others)}: choose one with theme_row=.")
    return _without(body, allocations.index.union([chosen] if chosen else [])), themes


def filtered(body: pd.DataFrame, options: Options, decimal: str) -> pd.DataFrame:
    """The rows whose cells have the wanted values."""

    def key(cell: Any) -> Any:
        number = _number(as_text(cell), decimal) if isinstance(cell, str | bool) else cell
        return number if isinstance(number, int | float) and number == number else folded(cell)

    count = len(body)
    for column, values in (options.rows or {}).items():
        name = find_name(column, body.columns, "column", TO_FILTER)
        cells, wanted = body[name].astype(object), as_list(values)
        exact = {as_text(value) for value in wanted}
        present = {as_text(cell): cell for cell in cells.unique()}
        # Where 007 and 7 both occur, a value means the one that is typed like it.
        loose = {key(value) for value in wanted if as_text(value) not in present}
        loose |= {folded(value) for value in wanted}
        kept = exact | {t for t, cell in present.items() if {key(cell), folded(cell)} & loose}
        body = body[texts(cells).isin(kept)]
        if body.empty:
            raise DataError(
                f"no row is left with {listing(wanted)} in column '{name}'. "
                f"Choose among {listing(list(present))}."
            )
    if options.rows:
        options.notes.append(f"The filter keeps {len(body):,} of {count:,} rows.")
    return body
