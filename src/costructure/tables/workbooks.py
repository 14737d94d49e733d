"""Workbooks: xlsx, xls and ods."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, is_zipfile
from zlib import error as ZlibError

from python_calamine import (
    CalamineError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
    load_workbook,
)

from costructure.errors import DataError, listing
from costructure.tables.cells import MISSING, TEXT
from costructure.tables.layout import find_header, first_rows
from costructure.tables.limits import PROTECTED, check_packed_workbook
from costructure.tables.names import find_name, folded
from costructure.tables.notation import kind_of
from costructure.tables.options import Options

_DAMAGE = (CalamineError, BadZipFile, ZlibError, ExpatError, EOFError, OSError, RuntimeError)


class Sheet(NamedTuple):
    rows: list[list[Any]]
    merged: list[Any]
    data_sheets: list[str]


def read_sheet(path: Path, options: Options) -> Sheet:
    """The sheet that is named, or else the only one that holds a table."""
    with _opened(path) as book:
        tables = _data_sheets(book)
        names = book.sheet_names
        if options.sheet is None:
            if len(tables) > 1:
                raise DataError(
                    f"there are several data sheets: {listing(tables, 20)}. Choose one with sheet=."
                )
            options.sheet = (tables or names)[0]
            if len(names) > 1:
                options.notes.append(f"The table is on sheet '{options.sheet}'.")
        options.sheet = find_name(options.sheet, names, "sheet")
        has_merges = path.suffix.lower() != ".ods"
        sheet = book.get_sheet_by_name(options.sheet, load_merged_cells=has_merges)
        merged = sheet.merged_cell_ranges if has_merges else []
        return Sheet(sheet.to_python(skip_empty_area=False), merged, tables)


def sheets_with_data(path: Path) -> list[str]:
    with _opened(path) as book:
        return _data_sheets(book)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        # An xls file is not packed, and its format bounds the size of a sheet.
        if is_zipfile(path):
            check_packed_workbook(path)
        with load_workbook(path) as book:
            yield book
    except PasswordError as error:
        raise DataError(PROTECTED) from error
    except BaseException as error:
        # Some damage makes the Rust library panic, and that class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"it is damaged, or is no {path.suffix} workbook ({error}). "
            "Open it in a spreadsheet and save it again."
        ) from error


def _data_sheets(book: Any) -> list[str]:
    """Sheets with a column of numbers, and tables of text whose first column is in one."""
    headers, with_numbers = {}, []
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        start = first_rows(sheet.to_python(nrows=300), Options())
        if not start:
            continue
        header = find_header(start, Options())
        body = [row for number, row in start.items() if number > header]
        headers[about.name] = [folded(name) for name in start[header] if name]
        if any(map(_is_numbers, zip(*body, strict=True))):
            with_numbers.append(about.name)
    shared = set().union(*(headers[name] for name in with_numbers))
    factors = [name for name, names in headers.items() if len(names) > 1 and names[0] in shared]
    return [name for name in headers if name in with_numbers + factors] or list(headers)


def _is_numbers(column: tuple[str, ...]) -> bool:
    measured = sum(kind_of(cell) not in (MISSING, TEXT) for cell in column)
    return 2 * measured > len(column)
