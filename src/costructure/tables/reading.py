"""Read a CSV file into a DataFrame."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import pandas as pd

from costructure.errors import DataError, InputError, listing, suggestion

_ADVICE = "Save the table as CSV in UTF-8, with commas between cells and names in the first row."


def read_table(path: str | PathLike[str], id: str | None = None) -> pd.DataFrame:
    """Read a comma-separated UTF-8 file whose first row names the columns.

    The column `id` becomes the row labels. They stay as typed, so that `007` and `NA` survive;
    labels that are all plain whole numbers become integers.
    """
    names = column_names(path)
    if id is None:
        table = _read_csv(path)
    elif id in names:
        table = _read_csv(path, dtype={id: str}).set_index(id)
        if table.index.hasnans:
            # pandas took a label such as NA for a gap, and cannot spare one column that.
            table.index = pd.Index(_read_csv(path, usecols=[id], dtype=str, na_filter=False)[id])
        if table.index.str.fullmatch(r"0|[1-9][0-9]{0,17}").all():
            table.index = table.index.astype("int64")
    else:
        advice = suggestion(id, names) or f" Its columns are {listing(names)}."
        raise DataError(f"{path} has no column '{id}' to label the rows with.{advice}")
    if len(table) == 0:
        raise DataError(f"{path} has column names but no rows. Add one row for each sample.")
    return table


def column_names(path: str | PathLike[str]) -> list[str]:
    """The names in a file's first row."""
    # Without a header, pandas neither renames repeated names nor takes the surplus cells of
    # the second row for row labels, which would shift every column.
    names = list(_read_csv(path, header=None, nrows=2, dtype=str, na_filter=False).iloc[0])
    if len(names) == 1 and any(separator in names[0] for separator in ";\t"):
        raise DataError(f"{path} separates its cells with semicolons or tabs. {_ADVICE}")
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if repeated:
        raise DataError(
            f"{path} has several columns named {listing(repeated)}. Give each its own name."
        )
    return names


@contextmanager
def errors_naming(source: object, kind: type[InputError] = DataError) -> Iterator[None]:
    """Put a file's name before errors from code that sees only the file's contents."""
    try:
        yield
    except kind as error:
        raise type(error)(f"{source}: {error}") from error


def _read_csv(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    try:
        # Opened here, because pandas would fetch a path that looks like a URL.
        with open(path, "rb") as file:
            return pd.read_csv(file, low_memory=False, **options)
    except pd.errors.EmptyDataError as error:
        raise DataError(f"{path} is empty. {_ADVICE}") from error
    except UnicodeDecodeError as error:
        raise DataError(f"{path} is not UTF-8 text. {_ADVICE}") from error
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise DataError(f"{path} is not a regular table ({cause}). {_ADVICE}") from error
