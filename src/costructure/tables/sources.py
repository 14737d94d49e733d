"""From a file of any format to its layout and its raw cells."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from costructure.errors import DataError, listing
from costructure.tables import delimited, limits
from costructure.tables.cells import TEXT, as_text
from costructure.tables.layout import Layout, Rows, find_header, find_layout, first_rows
from costructure.tables.names import find_name, match_name
from costructure.tables.notation import Notation, kind_of
from costructure.tables.options import Options
from costructure.tables.parquet import read_parquet
from costructure.tables.workbooks import read_sheet

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ".dat", ".asc", ".prn", ""], "text"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}
_SIGNATURES = {b"PK\3\4": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1\x15": "parquet"}
_LOOKS = {
    "text": "text. If it is, rename it to end in .csv",
    "workbook": "a workbook. If it is, rename it to end in .xlsx, .xls or .ods",
    "parquet": "Parquet. If it is, rename it to end in .parquet",
}


class Source(NamedTuple):
    layout: Layout
    body: pd.DataFrame  # Indexed by row number.
    notation: Notation
    sheets: Sequence[str] = ()


def file_format(path: Path, separator: str | None = None) -> str:
    try:
        with open(path, "rb") as file:
            start = file.read(8)
    except OSError as error:
        raise DataError(f"it cannot be opened ({error.strerror}). Check the path.") from error
    if not start:
        raise DataError("it is empty. Save a table with column names and one row per sample.")
    named = _FORMATS.get(path.suffix.lower(), "text" if separator else None)
    if named is None:
        raise DataError(
            f"'{path.suffix}' files are not read. Save the table as CSV, xlsx, ods or Parquet."
        )
    found = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "text")
    if found != named:
        raise DataError(f"it is damaged or has the wrong extension: it looks like {_LOOKS[found]}.")
    return named


def open_source(path: Path, options: Options) -> Source:
    kind = file_format(path, options.separator)
    limits.check(path.stat().st_size, limits.MOST_FILE_BYTES, "bytes", "Split it.")
    if kind == "workbook":
        sheet = read_sheet(path, options)
        return _from_grid(sheet.rows, options, sheet.merged)._replace(sheets=sheet.data_sheets)
    if options.sheet is not None:
        raise DataError("only a workbook has sheets. Leave out sheet=.")
    if kind == "parquet":
        return from_parquet(read_parquet(path), options)
    start = delimited.find_dialect(path, options)
    if options.transpose:
        return _from_grid(delimited.read_grid(path, options, find_header(start, options)), options)
    source = from_text(path, options, named_layout(start, options))
    if needs_every_cell(source, options):
        source = from_text(path, options, source.layout, source.layout.names)
        return source._replace(notation=Notation())
    return source


def from_text(path: Path, options: Options, layout: Layout, raw: Collection[str] = ()) -> Source:
    """The columns in `raw` stay text, whatever they hold."""
    notation, as_typed = Notation(), {options.id or "", *options.text}
    for name, cells in zip(layout.names, zip(*layout.start.values(), strict=True), strict=True):
        if name not in as_typed and _is_text(cells):
            as_typed.add(name)
        elif name not in as_typed:
            notation.see(name, cells)
    decimal = options.decimal or notation.likeliest
    body = delimited.read_body(path, options, layout, decimal, as_typed.union(raw))
    return Source(layout, body, notation)


def needs_every_cell(source: Source, options: Options) -> bool:
    """Whether a text file's first rows left its decimal mark open, so that every cell has a say."""
    layout, body, notation, _ = source
    is_open = not (notation.shown or options.decimal) and 0 < len(layout.start) < len(body)
    return is_open and (_has_commas(body) or bool(notation.doubts and options.separator == ";"))


def named_layout(start: Rows, options: Options, merged: Sequence[Any] = ()) -> Layout:
    """The layout. The columns that `options` names are then spelt as the file spells them."""
    layout = find_layout(start, options, merged)
    _match_names(layout, options)
    return layout


def _is_text(cells: Sequence[str]) -> bool:
    return kind_of(cells[0]) == TEXT and kind_of(cells[-1]) == TEXT


def _has_commas(body: pd.DataFrame) -> bool:
    words = body.select_dtypes(exclude="number")
    return any(column.str.contains("[0-9],[0-9]").any() for _, column in words.items())


def _match_names(layout: Layout, options: Options) -> None:
    if options.id == "":
        options.id = layout.names[0]
    if options.id is not None:
        options.id = find_name(options.id, layout.names, "column", " to label the rows with")
    options.text = [find_name(n, layout.names, "column", " to keep as text") for n in options.text]


def _from_grid(rows: list[list[Any]], options: Options, merged: Sequence[Any] = ()) -> Source:
    if options.transpose:
        return _transposed(rows, options)
    layout = named_layout(first_rows(rows, options), options, merged)
    numbers = range(layout.header + 1, len(rows) + 1)
    body = pd.DataFrame(rows[layout.header :], numbers, layout.names, dtype=object)
    return Source(layout, body.drop(options.skip, errors="ignore"), Notation())


def _transposed(rows: list[list[Any]], options: Options) -> Source:
    """`header` and `skip` count the file's rows. All else applies to the turned table."""
    header = options.header = find_header(first_rows(rows, options), options)
    kept = [row for n, row in enumerate(rows, 1) if n >= header and n not in options.skip]
    limits.check_columns(len(kept))
    turned = [list(column) for column in zip(*kept, strict=True)]
    left = next(at for at, row in enumerate(turned) if any(map(as_text, row)))
    if options.id and match_name(options.id, [as_text(cell) for cell in turned[left]]) is None:
        turned[left][0] = options.id
    inner = Options(
        options.id,
        header=left + 1,
        missing=options.missing,
        text=options.text,
        theme_row=options.theme_row,
    )
    source = _from_grid(turned, inner)
    options.id, options.text, options.theme_row = inner.id, inner.text, inner.theme_row
    options.notes.append("Variables are in rows, so rows and columns are exchanged.")
    options.notes += [note.replace("row", "column") for note in inner.notes]
    return source


def from_parquet(table: pd.DataFrame, options: Options, first: int = 2) -> Source:
    names = [as_text(name) for name in table.columns]
    if options.transpose:
        return _from_grid([names, *table.to_numpy(dtype=object).tolist()], options)
    table = table.set_axis(names, axis="columns").set_axis(range(first, first + len(table)))
    if repeated := table.columns[table.columns.duplicated()].unique().tolist():
        raise DataError(f"there are several columns named {listing(repeated)}. Rename them.")
    layout = Layout(1, names, set(), {})
    _match_names(layout, options)
    for name, dtype in table.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            options.text = list(dict.fromkeys([*options.text, name]))
        if dtype.kind not in "iuf" and not isinstance(dtype, pd.StringDtype):
            table[name] = table[name].astype(object)
    return Source(layout, table.drop(options.skip, errors="ignore"), Notation())
