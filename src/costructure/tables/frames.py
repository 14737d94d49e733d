"""From a table's raw cells to a DataFrame with typed columns and row labels."""

import pandas as pd

from costructure.errors import listing
from costructure.tables import columns
from costructure.tables.notation import Notation
from costructure.tables.options import Options
from costructure.tables.sources import Source

MOST_CELLS_TO_JOIN = 4_000_000


def blank_columns(source: Source, id: str | None = None) -> set[str]:
    """Those with neither a name nor a value."""
    unnamed = source.layout.unnamed.intersection(source.body.columns) - {id}
    return {name for name in unnamed if (columns.texts(source.body[name]) == "").all()}


def show_numbers(name: str, column: pd.Series, notation: Notation) -> tuple[pd.Series, str]:
    """Let `notation` see any numbers in text. Returns the column without its unit, and the unit."""
    if columns.is_numeric(column) or columns.is_words(column):
        return column, ""
    column, unit = columns.without_unit(column)
    notation.see(name, column.unique())
    return column, unit


def typed_frame(source: Source, options: Options) -> pd.DataFrame:
    body, as_typed = source.body, {options.id, *options.text}
    raw, units = dict(body.items()), {}
    for name, column in raw.items():
        if name not in as_typed:
            raw[name], unit = show_numbers(name, column, source.notation)
            if unit:
                units[name] = unit
    if units:
        source.layout.units.update(units)
        options.notes.append(f"The unit is taken off the cells of {listing(list(units))}.")
    decimal = source.notation.settle(options)
    index = None if options.id is None else columns.labels(raw.pop(options.id))
    typed = {
        name: columns.text_column(column, options.missing).array
        if name in as_typed
        else columns.typed_column(column, decimal, options.missing)
        for name, column in raw.items()
    }
    # A copy joins the columns in one block, which spares each later fit a step for every column.
    joined = body.size <= MOST_CELLS_TO_JOIN
    frame = pd.DataFrame(typed, index=pd.RangeIndex(len(body)), copy=False)
    frame = frame.copy() if joined else frame
    for name, column in typed.items():
        if isinstance(column.dtype, pd.StringDtype) and (alike := columns.alike_levels(column)):
            options.notes.append(f"In column '{name}', {listing(alike)} are kept apart.")
    if index is not None:
        frame.index = index.rename(options.id)
    return frame
