"""Cut a large file into pieces of raw cells, whose rows are numbered as in the whole."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory

from costructure.errors import DataError
from costructure.tables import delimited
from costructure.tables.disk import needing_room
from costructure.tables.limits import MOST_LINE_LENGTH
from costructure.tables.options import Options
from costructure.tables.parquet import parquet_batches, parquet_shape
from costructure.tables.sources import Source, file_format, from_parquet, from_text, named_layout

LARGE_BYTES = 200 * 10**6  # Of text, or of a Parquet file's numbers in memory.
PIECE_BYTES = 16 * 10**6
LONGEST_ROW = 50_000  # Bytes. The cross-products of a wider table take as much room as its rows.


def is_large(path: Path, options: Options) -> bool:
    """Whether a file is both worth reading in pieces, and fit for it."""
    kind = file_format(path, options.separator)
    if options.transpose or options.sheet is not None or kind == "workbook":
        return False
    if kind == "parquet":
        rows, columns = parquet_shape(path)
        return 8 * rows * columns > LARGE_BYTES and 8 * columns < LONGEST_ROW
    with path.open("rb") as file:
        start = file.read(20 * LONGEST_ROW) if path.stat().st_size > LARGE_BYTES else b""
    return start.count(b"\n") > 20 and b"\0" not in start  # UTF-16 cannot be cut as bytes.


def pieces(
    path: Path, options: Options, raw: Collection[str] = ()
) -> Iterator[tuple[Source, bool]]:
    """Each piece, and whether it is the last. The columns in `raw` at the time stay text."""
    if file_format(path, options.separator) != "parquet":
        yield from _text_pieces(path, options, raw)
        return
    (rows, columns), done = parquet_shape(path), 0
    for table in parquet_batches(path, max(PIECE_BYTES // 8 // columns, 1)):
        yield from_parquet(table, options, first=done + 2), done + len(table) == rows
        done += len(table)


def _text_pieces(
    path: Path, options: Options, raw: Collection[str]
) -> Iterator[tuple[Source, bool]]:
    """Each piece becomes a small file with the large one's header."""
    layout, done = named_layout(delimited.find_dialect(path, options), options), 0
    top, heading_lines = delimited.extent(path, options, layout.header)
    with path.open("rb") as file, TemporaryDirectory() as folder:
        heading = b"".join(file.readline(MOST_LINE_LENGTH) for _ in range(heading_lines))
        piece = Path(folder, "piece.csv")
        while lines := _next_lines(file, path.stat().st_size):
            with needing_room():
                piece.write_bytes(heading + lines)
            later = [n - done for n in options.skip if n > top + done]
            own = replace(options, skip=[*(n for n in options.skip if n <= top), *later])
            try:
                source = from_text(piece, own, layout, raw)
            except DataError as error:
                raise DataError(_renumbered(str(error), top, done)) from error
            source.body.index += done
            done += delimited.extent(piece, own)[0] - top if later else len(source.body)
            yield source, not file.peek(1)


def _next_lines(file: BufferedReader, size: int) -> bytes:
    lines = [file.read(PIECE_BYTES) + file.readline(MOST_LINE_LENGTH)]
    quotes, end = lines[0].count(b'"'), min(file.tell() + PIECE_BYTES, size)
    # A cell in quotation marks may hold a line break, and a piece must not end there.
    while quotes % 2 and file.tell() < end:
        lines.append(file.readline(MOST_LINE_LENGTH))
        quotes += lines[-1].count(b'"')
    if size - file.tell() < PIECE_BYTES // 2:
        lines.append(file.read())  # A few last lines might be a footnote, and no table.
    return b"".join(lines)


def _renumbered(message: str, top: int, done: int) -> str:
    """A message about a piece, with its rows numbered as in the whole file."""

    def moved(found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2]) + done * (int(found[2]) > top)}"

    return re.sub(r"(\brows? |skip=\[)(\d+)", moved, message)
