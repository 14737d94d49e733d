"""Tables from files and to files."""

from costructure.tables.names import match_name
from costructure.tables.reading import (
    Reading,
    column_names,
    data_sheets,
    errors_naming,
    read_table,
    read_with_report,
)
from costructure.tables.writing import csv_bytes

__all__ = [
    "Reading",
    "column_names",
    "csv_bytes",
    "data_sheets",
    "errors_naming",
    "match_name",
    "read_table",
    "read_with_report",
]
