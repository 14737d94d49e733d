"""Parquet files, which need the `parquet` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from costructure.errors import DataError, needs_extra
from costructure.tables import limits


class MissingExtra(DataError, ImportError):
    """An import error that the command line reports like any other fault in its input."""


def read_parquet(path: Path) -> pd.DataFrame:
    """The file's columns, with any stored row labels first."""
    with _opened(path) as stored:
        cells = stored.metadata.num_rows * stored.metadata.num_columns
        limits.check(cells, limits.MOST_PARQUET_CELLS, "cells", "Split it into smaller files.")
        return _labels_first(stored.read().to_pandas())


def parquet_batches(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    with _opened(path) as stored:
        # Labels that count evenly are stored as a rule, which Arrow applies only to the whole.
        indexes, done = (stored.schema_arrow.pandas_metadata or {}).get("index_columns", ()), 0
        rules = [own for own in indexes if isinstance(own, dict)]
        counts = [pd.RangeIndex(r["start"], r["stop"], r["step"], name=r["name"]) for r in rules]
        for batch in stored.iter_batches(rows, use_threads=False):
            table = batch.to_pandas(use_threads=False)
            if counts and len(counts[0]) == stored.metadata.num_rows:
                table.index = counts[0][done : done + len(table)]
            done += len(table)
            yield _labels_first(table)


def parquet_shape(path: Path) -> tuple[int, int]:
    with _opened(path) as stored:
        return stored.metadata.num_rows, stored.metadata.num_columns


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise MissingExtra(needs_extra("reading Parquet", "pyarrow", "parquet")) from error
    try:
        with open(path, "rb") as file:
            # Without a buffer size, a batch would load its whole row group.
            stored = ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            limits.check_columns(stored.metadata.num_columns)
            if nested := [f.name for f in stored.schema_arrow if pyarrow.types.is_nested(f.type)]:
                raise DataError(f"column '{nested[0]}' holds lists. Give each value a column.")
            yield stored
    except DataError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise DataError(
            f"it is damaged, or is no Parquet file ({error}). Save it again."
        ) from error


def _labels_first(table: pd.DataFrame) -> pd.DataFrame:
    has_labels = any(table.index.names) or table.index.dtype.kind != "i"
    return table.reset_index(drop=not has_labels, allow_duplicates=True)
