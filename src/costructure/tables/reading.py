"""Read a text file, a workbook or a Parquet file into a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import DataError, InputError, listing
from costructure.tables import columns, rows
from costructure.tables.options import Options
from costructure.tables.pieces import is_large, pieces, renumbered, spooled
from costructure.tables.sources import Source, file_format, open_source
from costructure.tables.workbooks import sheets_with_data

MOST_CELLS_TO_JOIN = 4_000_000


@dataclass(frozen=True)
class Reading:
    """A table, and how it was read."""

    frame: pd.DataFrame
    options: dict[str, Any]  # Keywords of `read_table` that give this frame again.
    notes: list[str]
    themes: dict[str, list[str]]
    units: dict[str, str]
    sheets: list[str]  # The workbook's data sheets.


def read_table(
    path: str | PathLike[str],
    id: str | None = None,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip: Iterable[int] = (),
    missing: Iterable[str | float] = (),
    text: Iterable[str] = (),
    transpose: bool = False,
    rows: Mapping[str, Any] | None = None,
    theme_row: int | str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, text, xlsx, xls, ods or Parquet file.

    What is left open is decided from the file, and `attrs["notes"]` says how.

    Parameters
    ----------
    id
        The column of row labels. They stay as typed, so that `007` and `NA` survive; labels
        that are all plain whole numbers become integers.
    sheet, separator, decimal, thousands, encoding
        The workbook's sheet, and how the text is written.
    header, skip
        The row of column names, and rows to leave out, numbered as a spreadsheet shows them.
    missing
        More spellings of a missing value, such as -999.
    text
        Columns to keep as text.
    transpose
        Whether the variables are in rows.
    rows
        For each of some columns, the value or values of the rows to keep.
    theme_row
        The number or label of a row that names each column's theme.
    """
    return read_with_report(**locals()).frame


def read_with_report(
    path: str | PathLike[str], id: str | None = None, *, chunked: bool = False, **given: Any
) -> Reading:
    """Like `read_table`, with every decision and any themes and units that the file names.

    With `chunked`, a large file is read in pieces, and its columns of numbers stay on disk.
    """
    with errors_naming(path):
        options = Options(id, **given)
        if chunked and is_large(Path(path), options):
            reading = _in_pieces(Path(path), options)
        else:
            reading = _reading(open_source(Path(path), options), options)
    name = Path(path).name + (f", sheet '{options.sheet}'" if options.sheet else "")
    reading.frame.attrs = {"source": name, "notes": tuple(reading.notes)}
    return reading


def _reading(source: Source, options: Options) -> Reading:
    skip, noted = options.skip, len(options.notes)
    body = _named_or_filled(source, options.id)
    body, themes = rows.take_themes(body, source.layout, options)
    body = rows.samples_only(body, options)
    if options.transpose:
        # These rows are columns of the file, which `skip` cannot name.
        options.skip = skip
        options.notes[noted:] = [n.replace(" row ", " column ") for n in options.notes[noted:]]
    if len(body) == 0:
        raise DataError("there are column names but no rows. Add one row for each sample.")
    frame = _typed(body, source, options)
    units, sheets = source.layout.units, list(source.sheets)
    return Reading(frame, options.keywords(), options.notes, themes, units, sheets)


def _in_pieces(path: Path, options: Options) -> Reading:
    readings: list[Reading] = []

    def frames() -> Iterator[pd.DataFrame]:
        for source, own, done in pieces(path, options):
            top = min(source.layout.start, default=2) - 1
            try:
                reading = _reading(source, own)
            except DataError as error:
                raise DataError(renumbered(str(error), top, done)) from error
            notes = [renumbered(note, top, done) for note in reading.notes]
            readings.append(replace(reading, frame=pd.DataFrame(), notes=notes))
            yield reading.frame

    frame = spooled(frames())
    notes = dict.fromkeys(note for reading in readings for note in reading.notes)
    return replace(readings[0], frame=frame, notes=[*notes, "It is large, and is read in chunks."])


def data_sheets(path: str | PathLike[str]) -> list[str]:
    """The sheets of a workbook that hold a table. Other files have none."""
    with errors_naming(path):
        return sheets_with_data(Path(path)) if file_format(Path(path)) == "workbook" else []


def column_names(path: str | PathLike[str], **given: Any) -> list[str]:
    """The names of a file's columns. It takes the keywords of `read_table`."""
    with errors_naming(path):
        file, options = Path(path), Options(**given)
        large = is_large(file, options)
        source = next(pieces(file, options))[0] if large else open_source(file, options)
        return list(_named_or_filled(source).columns)


@contextmanager
def errors_naming(source: object, kind: type[InputError] = DataError) -> Iterator[None]:
    """Put a file's name before errors from code that sees only the file's contents."""
    try:
        yield
    except kind as error:
        raise type(error)(f"{source}: {error}") from error


def _named_or_filled(source: Source, id: str | None = None) -> pd.DataFrame:
    body = source.body
    unnamed = source.layout.unnamed.intersection(body.columns) - {id}
    empty = [name for name in unnamed if (columns.texts(body[name]) == "").all()]
    return body.drop(columns=empty) if empty else body


def _typed(body: pd.DataFrame, source: Source, options: Options) -> pd.DataFrame:
    notation, as_typed = source.notation, {options.id, *options.text}
    body = rows.filtered(body, options, options.decimal or notation.likeliest)
    raw, units = dict(body.items()), {}
    for name, column in raw.items():
        if name not in as_typed and not columns.is_numeric(column) and not columns.is_words(column):
            raw[name], unit = columns.without_unit(column)
            if unit:
                units[name] = unit
            notation.see(name, raw[name].unique())
    if units:
        source.layout.units.update(units)
        options.notes.append(f"The unit is taken off the cells of {listing(list(units))}.")
    decimal = notation.settle(options)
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
