"""Parquet files, which need the `parquet` extra."""

from pathlib import Path

import pandas as pd

from costructure.errors import DataError
from costructure.tables import limits


class MissingExtra(DataError, ImportError):
    """An import error that the command line reports like any other fault in its input."""


def read_parquet(path: Path) -> pd.DataFrame:
    """The file's columns, with any stored row labels first."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise MissingExtra(
            "reading Parquet needs pyarrow. Run: pip install 'costructure[parquet]'"
        ) from error
    try:
        with open(path, "rb") as file:
            stored = ParquetFile(file)
            limits.check_columns(stored.metadata.num_columns)
            cells = stored.metadata.num_rows * stored.metadata.num_columns
            limits.check(cells, limits.MOST_PARQUET_CELLS, "cells", "Split it into smaller files.")
            if nested := [f.name for f in stored.schema_arrow if pyarrow.types.is_nested(f.type)]:
                raise DataError(f"column '{nested[0]}' holds lists. Give each value a column.")
            table = stored.read().to_pandas()
    except DataError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"it is damaged, or is no Parquet file ({error}). Save it again."
        ) from error
    has_labels = any(table.index.names) or table.index.dtype.kind != "i"
    return table.reset_index(drop=not has_labels, allow_duplicates=True)
