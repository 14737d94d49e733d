"""Set aside the rows of a table's body that are not samples, or are not wanted."""

from typing import Any

import numpy as np
import pandas as pd

from costructure.errors import DataError, listing
from costructure.tables.cells import MISSING, NUMBER, as_text, read_cell
from costructure.tables.columns import is_numeric, texts
from costructure.tables.layout import Layout
from costructure.tables.names import find_name, folded
from costructure.tables.notation import kind_of, with_point
from costructure.tables.options import Options, as_list, row_list

_SUMMARIES = {"total", "totals", "grand total", "sum", "somme", "summe"}
_SUMMARIES |= {"mean", "average", "moyenne", "mittelwert"}
_DASHES = ["", "-", "NA"]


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


def samples_only(body: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Leave out empty rows, notes, repeats of the header and a last row of totals."""
    first = body.columns[0]
    bare = texts(_cells(body[first], empty_rows(body, but=first)))
    is_empty = bare.isin(_DASHES) & ((bare != "NA") | (first != options.id))
    empty = bare.index[is_empty]
    if body.shape[1] == 1:
        empty = body.index[texts(body[first]) == ""]
    last_full = next((row for row in body.index[::-1] if row not in bare.index), 0)
    gap = empty[empty > last_full].min()
    notes = bare.index[~is_empty & ((bare.index > gap) | bare.str.startswith("#"))]
    options.leave_out(notes, "no values, only a note or a label")
    if inside := empty[empty < last_full].tolist():
        options.notes.append(f"Left out {row_list(inside)}: no values.")
    body = _without(body, empty.union(notes))
    if body.shape[1] > 1 and not any(dtype.kind in "iuf" for dtype in body.dtypes):
        is_name = [texts(body[name]) == name for name in body.columns[[0, -1]]]
        repeats = body.index[is_name[0] & is_name[1]]
        options.leave_out(repeats, "the header again")
        body = _without(body, repeats)
    while len(body) > 2 and _ends_with_summary(body, options):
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


def _ends_with_summary(body: pd.DataFrame, options: Options) -> bool:
    captions = body[list(dict.fromkeys([*body.columns[:3], options.id or body.columns[0]]))]
    if not any(map(_is_summary, captions.iloc[-1])):
        return False
    is_sample = ~captions.iloc[-5:].map(_is_summary).any(axis=1)
    last = body.index[-1]
    above = body.iloc[:, :30].drop(is_sample.index[~is_sample])
    agree = []
    for name, column in above.items():
        stated = _number(body.at[last, name])
        values = (column if is_numeric(column) else column.astype(object).map(_number)).dropna()
        if np.isfinite(stated) and len(values):
            agree.append(np.isclose(stated, [values.sum(), values.mean()], rtol=0.01).any())
    if 2 * sum(agree) > len(agree):
        return True
    options.notes.append(f"Row {last} is kept. If it is a summary, give skip=[{last}].")
    return False


def _number(cell: Any, decimal: str = ".") -> float:
    number, kind = read_cell(with_point(cell, decimal)[0] if isinstance(cell, str) else cell)
    return number if kind == NUMBER else np.nan


def take_themes(
    body: pd.DataFrame, layout: Layout, options: Options
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The body without its theme rows, and the themes that the chosen one names."""
    label, wanted = options.id or body.columns[0], options.theme_row
    ids = body[label]
    if not isinstance(ids.dtype, pd.StringDtype):
        ids = texts(ids[:0] if is_numeric(ids) else ids)
    allocations = texts(_cells(ids, ids.index[ids.str.startswith("VBA_")]))
    chosen = None
    if layout.themes_above:
        cells = dict(zip(layout.names, layout.themes_above, strict=True))
    elif wanted is None and allocations.empty:
        return body, {}
    else:
        if wanted is None:
            chosen, options.theme_row = allocations.index[0], allocations.iloc[0]
        elif isinstance(wanted, str):
            fits = ids.index[ids.map(folded).isin([folded(wanted), folded(f"VBA_{wanted}")])]
            chosen = fits[0] if len(fits) == 1 else None
        elif wanted in body.index:
            chosen = wanted
        if chosen is None:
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
        name = find_name(column, body.columns, "column", " to filter the rows by")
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
