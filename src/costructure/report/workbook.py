"""Tables as an Excel workbook, in which text stays text."""

import io
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from costructure import __version__
from costructure.text import row_labels

from .glossary import MEANINGS

# Excel takes ten times the rows, but writing them would take minutes and opening them too.
MOST_ROWS = 100_000
MOST_CELLS = 1_000_000
MOST_CELLS_IN_CSV = 10_000_000  # More would take minutes to write.
CELLS_OF_A_PART = 20_000
MOST_COLUMNS = 16_384  # Excel's limits.
MOST_CHARACTERS = 32_767
LONGEST_SHEET_NAME = 31
PART = " (part)"

_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "header": {"bold": True, "bg_color": "#E8EEF4", "bottom": 1},
    "text": {"num_format": "@"},  # So that editing the cell does not make a formula of it either.
    "whole": {"num_format": "0"},
    "decimal": {"num_format": "0.000"},
    "scientific": {"num_format": "0.00E+00"},
    "link": {"font_color": "#1F5A8C", "underline": 1, "valign": "top"},
    "count": {"num_format": "#,##0", "valign": "top", "align": "right", "indent": 1},
    "prose": {"text_wrap": True, "valign": "top"},
}


def fits_a_sheet(table: pd.DataFrame) -> bool:
    """Whether the workbook holds all of a table."""
    width = table.shape[1] + table.index.nlevels
    return len(table) <= MOST_ROWS and width <= MOST_COLUMNS and len(table) * width <= MOST_CELLS


def csv_name(table_name: str) -> str:
    return f"results-{table_name}.csv"


def overflow(tables: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """The tables that go whole into CSV files beside the workbook, and the names of those."""
    return {
        name: csv_name(name)
        for name, table in tables.items()
        if not fits_a_sheet(table) and table.size <= MOST_CELLS_IN_CSV
    }


def workbook_bytes(
    tables: Mapping[str, pd.DataFrame], elsewhere: Mapping[str, str] | None = None
) -> bytes:
    """A sheet of contents, and a sheet for each table.

    Of a table that is too large there is only the start, on a sheet whose name says so.
    `elsewhere` names the files that hold such tables whole.
    """
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        contents, lines = book.add_worksheet("contents"), []
        for name, table in tables.items():
            whole, meaning = fits_a_sheet(table), MEANINGS.get(name, "")
            shown = _flat(table) if whole else _start_of(table)
            sheet = book.add_worksheet(_sheet_name(book, name, "" if whole else PART))
            _write_table(sheet, shown, table.index.nlevels, styles)
            if not whole:
                meaning = f"{_cut(name, table, shown, (elsewhere or {}).get(name))} {meaning}"
            lines.append((sheet.name, len(table), meaning))
        _write_contents(contents, lines, styles)
    return content.getvalue()


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Row labels become columns. Mere positions are counted from 1, as in the summary."""
    table = table.set_axis(row_labels(table.index))
    names = ["row" if name is None else name for name in table.index.names]
    return table.rename_axis(names).reset_index(allow_duplicates=True)


def _start_of(table: pd.DataFrame) -> pd.DataFrame:
    width = min(table.shape[1] + table.index.nlevels, MOST_COLUMNS)
    return _flat(table.iloc[: max(CELLS_OF_A_PART // width, 1), :width]).iloc[:, :width]


def _cut(name: str, table: pd.DataFrame, shown: pd.DataFrame, file: str | None) -> str:
    width = table.shape[1] + table.index.nlevels
    columns = f" and {shown.shape[1]:,} of {width:,} columns" if shown.shape[1] < width else ""
    where = f"in {file}" if file else f'in Python, as tables()["{name}"] of the analysis'
    return (
        f"TOO LARGE FOR A SHEET: only the first {len(shown):,} of {len(table):,} rows{columns} "
        f"are here. The whole table is {where}."
    )


def _sheet_name(book: Any, name: str, ending: str) -> str:
    stem = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", str(name)) or "table"
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    endings = [ending, *(f" {number}{ending}" for number in range(2, len(taken) + 2))]
    names = (stem[: LONGEST_SHEET_NAME - len(own)] + own for own in endings)
    return next(own for own in names if own.lower() not in taken)


def _write_table(sheet: Any, table: pd.DataFrame, labels: int, styles: dict[str, Any]) -> None:
    for column, (name, values) in enumerate(table.items()):
        _write_text(sheet, 0, column, str(name), styles["header"])
        for row, value in enumerate(values.tolist(), 1):
            _write_cell(sheet, row, column, value, styles)
        lengths = [8] if values.dtype.kind in "fb" else [len(str(own)) for own in values[:1000]]
        sheet.set_column(column, column, min(max([len(str(name)) + 2, *lengths]) + 2, 60))
    sheet.freeze_panes(1, labels)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    sheet.repeat_rows(0)


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: dict[str, Any]) -> None:
    if isinstance(value, str):
        _write_text(sheet, row, column, value, styles["text"])
    elif isinstance(value, (float, np.floating)):
        if math.isfinite(value):
            plain = value == 0 or 1e-3 <= math.fabs(value) < 1e7
            sheet.write_number(row, column, value, styles["decimal" if plain else "scientific"])
    elif isinstance(value, (bool, np.bool_)):
        sheet.write_boolean(row, column, bool(value))
    elif isinstance(value, (int, np.integer)) and abs(int(value)) < 10**15:  # Excel has 15 digits.
        sheet.write_number(row, column, value, styles["whole"])
    elif not any(value is gap for gap in (None, pd.NA, pd.NaT)):
        _write_text(sheet, row, column, str(value), styles["text"])


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if len(text) > MOST_CHARACTERS // 2:  # Excel counts some characters twice.
        text = text[: MOST_CHARACTERS // 2 - 1] + "…"
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup, but escapes it if it comes in pieces.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def _write_contents(sheet: Any, lines: list[tuple[str, int, str]], styles: dict[str, Any]) -> None:
    sheet.write_string(0, 0, f"Results from costructure {__version__}", styles["title"])
    sheet.write_string(1, 0, "An empty cell is a value that is not known, or not finite.")
    sheet.write_row(3, 0, ["sheet", "rows", "what it holds"], styles["header"])
    for row, (name, count, meaning) in enumerate(lines, 4):
        sheet.write_url(row, 0, f"internal:'{name}'!A1", styles["link"], name)
        sheet.write_number(row, 1, count, styles["count"])
        sheet.write_string(row, 2, meaning, styles["prose"])
        sheet.set_row(row, 15 * (len(meaning) // 100 + 1) + 4)
    for column, width in enumerate((32, 11, 100)):
        sheet.set_column(column, column, width)
    sheet.freeze_panes(4, 0)
    sheet.hide_gridlines(2)
