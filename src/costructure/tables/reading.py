"""Read a text file, a workbook or a Parquet file into a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import DataError, InputError
from costructure.tables import rows
from costructure.tables.frames import blank_columns, typed_frame
from costructure.tables.large import read_large
from costructure.tables.layout import NO_ROWS
from costructure.tables.options import Options
from costructure.tables.pieces import is_large, pieces
from costructure.tables.sources import Source, file_format, open_source
from costructure.tables.workbooks import sheets_with_data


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
            reading = _read_large(Path(path), options)
        else:
            reading = _read_whole(open_source(Path(path), options), options)
    name = Path(path).name + (f", sheet '{options.sheet}'" if options.sheet else "")
    reading.frame.attrs = {"source": name, "notes": tuple(reading.notes)}
    return reading


def _read_whole(source: Source, options: Options) -> Reading:
    skip, noted = options.skip, len(options.notes)
    body, themes = rows.take_themes(_named_or_filled(source, options.id), source.layout, options)
    body = rows.samples_only(body, options)
    if options.transpose:
        # These rows are columns of the file, which `skip` cannot name.
        options.skip = skip
        options.notes[noted:] = [n.replace(" row ", " column ") for n in options.notes[noted:]]
    if len(body) == 0:
        raise DataError(NO_ROWS)
    body = rows.filtered(body, options, options.decimal or source.notation.likeliest)
    frame = typed_frame(source._replace(body=body), options)
    units, sheets = source.layout.units, list(source.sheets)
    return Reading(frame, options.keywords(), options.notes, themes, units, sheets)


def _read_large(path: Path, options: Options) -> Reading:
    frame, found, themes, units = read_large(path, options)
    notes = [*found.notes, "It is large, and is read in chunks."]
    return Reading(frame, found.keywords(), notes, themes, units, [])


def _named_or_filled(source: Source, id: str | None = None) -> pd.DataFrame:
    blank = blank_columns(source, id)
    return source.body.drop(columns=list(blank)) if blank else source.body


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
