"""A large file as a row of small ones, so that each is read exactly as a small file is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from costructure.arrays import edges_of
from costructure.errors import DataError
from costructure.tables import delimited
from costructure.tables.disk import DiskColumn, Spool
from costructure.tables.layout import find_layout
from costructure.tables.limits import MOST_LINE_LENGTH
from costructure.tables.options import Options
from costructure.tables.parquet import parquet_batches, parquet_shape
from costructure.tables.sources import Source, file_format, from_parquet, open_source

LARGE_BYTES = 200 * 10**6  # Of text, or of a Parquet file's numbers in memory.
PIECE_BYTES = 16 * 10**6
LONGEST_ROW = 50_000  # Bytes. The cross-products of a wider table take as much room as its rows.


def is_large(path: Path, options: Options) -> bool:
    """Whether a file is both worth reading in pieces, and fit for it."""
    kind = file_format(path, options.separator)
    if options.transpose or options.rows or options.sheet is not None or kind == "workbook":
        return False
    if kind == "parquet":
        rows, columns = parquet_shape(path)
        return 8 * rows * columns > LARGE_BYTES and 8 * columns < LONGEST_ROW
    with path.open("rb") as file:
        start = file.read(20 * LONGEST_ROW) if path.stat().st_size > LARGE_BYTES else b""
    return start.count(b"\n") > 20 and b"\0" not in start  # UTF-16 cannot be cut as bytes.


def pieces(path: Path, options: Options) -> Iterator[tuple[Source, Options, int]]:
    """Each piece, its own options, and how many of the file's rows came before it."""
    if file_format(path, options.separator) == "parquet":
        done = 0
        for table in parquet_batches(path, max(PIECE_BYTES // 8 // parquet_shape(path)[1], 1)):
            own = _shifted(options, 1, done)
            yield from_parquet(table, own), own, done
            done += len(table)
        return

    found = replace(options)
    top = min(find_layout(delimited.find_dialect(path, found), found).start) - 1
    options = replace(
        options, separator=found.separator, encoding=found.encoding, header=found.header
    )
    with path.open("rb") as file, TemporaryDirectory() as folder:
        heading, done = b"".join(file.readline(MOST_LINE_LENGTH) for _ in range(top)), 0
        while lines := file.read(PIECE_BYTES) + file.readline(MOST_LINE_LENGTH):
            # A cell in quotation marks may hold a line break, and a piece must not end there.
            while lines.count(b'"') % 2 and len(lines) < 2 * PIECE_BYTES and file.peek(1):
                lines += file.readline(MOST_LINE_LENGTH)
            if file.peek(1) and path.stat().st_size - file.tell() < PIECE_BYTES // 2:
                lines += file.read()  # A few last lines might be a footnote, and no table.
            piece, own = Path(folder, "piece.csv"), _shifted(options, top, done)
            piece.write_bytes(heading + lines)
            try:
                source = open_source(piece, own)
            except DataError as error:
                raise DataError(renumbered(str(error), top, done)) from error
            yield source, own, done
            options, done = replace(options, decimal=own.decimal), done + lines.count(b"\n")


def _shifted(options: Options, top: int, done: int) -> Options:
    skip = [n if n <= top else n - done for n in options.skip if n <= top or n > top + done]
    return replace(options, skip=skip)


def renumbered(message: str, top: int, done: int) -> str:
    """A message about a piece, with its rows numbered as in the whole file."""

    def moved(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2]) + done * (int(found[2]) > top)}"

    return re.sub(r"(\brows? |skip=\[)(\d+)", moved, message)


def spooled(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Pieces as one table, whose columns of plain numbers stay on disk."""
    spool, numeric, kept, indexes = None, list[str](), list[pd.DataFrame](), list[pd.Index]()
    for frame in frames:
        if spool is None:
            names = list(frame.columns)
            numeric = [name for name in names if frame[name].dtype.kind in "iuf"]
            spool = Spool(len(numeric))
        frame = frame.reindex(columns=names)  # A column without a name may be empty in a piece.
        plain = [name for name in numeric if frame[name].dtype.kind in "iuf"]
        spool.append(frame[plain].reindex(columns=numeric).to_numpy(dtype=float))
        kept.append(frame.drop(columns=plain).reset_index(drop=True).copy())
        indexes.append(frame.index)
    assert spool is not None

    columns = {name: DiskColumn(spool, j) for j, name in enumerate(numeric)}
    for name in dict.fromkeys(name for own in kept for name in own.columns):
        parts = [
            own[name]
            if name in own
            else pd.Series(np.asarray(columns[name][start : start + len(own)]))
            for own, start in zip(kept, edges_of(list(map(len, kept))).tolist(), strict=False)
        ]
        columns[name] = pd.concat(parts, ignore_index=True).array
    table = pd.DataFrame({name: columns[name] for name in names}, copy=False)
    if indexes[0].name is not None:
        alike = len({index.dtype for index in indexes}) == 1
        first, *others = (index if alike else index.astype(str) for index in indexes)
        table.index = first.append(others)
    return table
