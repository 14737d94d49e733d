"""Tables from files and to files."""

from costructure.tables.reading import column_names, errors_naming, read_table
from costructure.tables.writing import csv_bytes

__all__ = ["column_names", "csv_bytes", "errors_naming", "read_table"]
