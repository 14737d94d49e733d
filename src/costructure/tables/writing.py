"""Turn a DataFrame into CSV that is safe to open in a spreadsheet."""

import csv
import re

import pandas as pd

_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r" *[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def csv_bytes(table: pd.DataFrame, *, names: bool = True) -> bytes:
    """The table as UTF-8 CSV. Row labels are written if the index has a name.

    Text that a spreadsheet would run as a formula gets an apostrophe before it.
    """
    if any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)
    header = [_as_text(name) for name in table.columns]
    cells = table.set_axis(range(len(header)), axis="columns")
    text = cells.select_dtypes(exclude=["number", "bool"]).astype(object).map(_as_text)
    cells[text.columns] = text
    # Python 3.11 leaves a lone carriage return unquoted, and a spreadsheet starts a row there.
    has_return = any("\r" in str(cell) for cell in [*header, *text.to_numpy().flat])
    quoting = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    options = {"header": names and header, "lineterminator": "\n", "quoting": quoting}
    return cells.to_csv(index=False, **options).encode()


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
