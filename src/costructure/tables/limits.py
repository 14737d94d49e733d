"""Refuse a file that would fill the memory, before it is loaded."""

import re
from pathlib import Path
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from costructure.errors import DataError

MOST_FILE_BYTES = 4 * 10**9
MOST_UNPACKED_BYTES = 10**9
MOST_SHEET_CELLS = 20_000_000
MOST_PARQUET_CELLS = 500_000_000
MOST_COLUMNS = 200_000
MOST_LINE_LENGTH = 20_000_000

PROTECTED = "it is protected by a password. Save a copy without one."

_MANIFEST = "META-INF/manifest.xml"
_BLOCK = 1 << 22
# Cells that are formatted but empty close themselves, and take no memory.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")


def check(count: int, most: int, what: str, advice: str) -> None:
    if count > most:
        raise DataError(f"it has {count:,} {what}, and the limit is {most:,}. {advice}")


def check_columns(count: int) -> None:
    check(count, MOST_COLUMNS, "columns", "Keep only the columns that the model uses.")


def check_packed_workbook(path: Path) -> None:
    """Check an xlsx or ods file. A sheet is loaded as a full rectangle, however empty it is."""
    with ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check(size, MOST_UNPACKED_BYTES, "bytes when unpacked", "Save the data sheet as CSV.")
        names = archive.namelist()
        if _MANIFEST in names and b"encryption-data" in archive.read(_MANIFEST):
            raise DataError(PROTECTED)
        for name in names:
            with archive.open(name) as part:
                if name == "content.xml":
                    _OdsExtent().check(part)
                elif name.endswith(".xml"):
                    _check_xlsx_extent(part)


def _check_extent(rows: int, columns: int) -> None:
    what = f"cells in a sheet that reaches row {rows:,} and column {columns:,}"
    advice = "Delete any stray cell far from the table, or save the data sheet as CSV."
    check(rows * columns, MOST_SHEET_CELLS, what, advice)


def _check_xlsx_extent(part: IO[bytes]) -> None:
    rows, columns, tail = 0, 0, b""
    while block := part.read(_BLOCK):
        if cells := _FILLED_CELL.findall(tail + block):
            headings, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, headings))
            _check_extent(rows, columns)
        tail = block[-1000:]


def _column_number(heading: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(heading.upper()[:-9:-1]))


class _OdsExtent:
    """An ods file has no cell addresses. It counts repeated rows and cells."""

    row = column = last_column = 0

    def check(self, part: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(part)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.row = self.last_column = 0
        elif tag == "table:table-row":
            self.row += int(attributes.get("table:number-rows-repeated", 1))
            self.column = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes or "table:formula" in attributes:
                self.last_column = max(self.last_column, self.column)
                if self.row * self.last_column > MOST_SHEET_CELLS:
                    _check_extent(self.row, self.last_column)
