"""Text files: `find_dialect` looks at the start, and `read_body` reads the rest."""

import csv
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from costructure.errors import DataError
from costructure.tables.cells import NUMBER, TEXT
from costructure.tables.layout import Layout, Rows, first_rows
from costructure.tables.limits import MOST_LINE_LENGTH
from costructure.tables.notation import kind_of
from costructure.tables.options import Options
from costructure.text import counted

_BLOCK, _SAMPLE = 1 << 17, 1 << 16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces"}
_NOT_TEXT = "it is not text in UTF-8, UTF-16 or cp1252. Save it as CSV in UTF-8, or give encoding=."


def find_dialect(path: Path, options: Options) -> Rows:
    """Set the encoding and the separator in `options`, and return the file's first rows."""
    options.encoding = options.encoding or _encoding(path)
    with _lines(path, options) as lines:
        sample = _first_lines(lines)
    if "".join(sample).count("\0") > sum(map(len, sample)) / 4:
        raise DataError(_NOT_TEXT)
    hint = sample[0].strip('"\r\n') if sample else ""
    if hint.lower().startswith("sep=") and len(hint) > 4 and hint[4].isascii():
        options.separator = options.separator or hint[4]
        options.skip = sorted({1, *options.skip})
    options.separator = options.separator or _separator(sample)
    if options.encoding != "utf-8":
        options.notes.append(f"The text is read as {options.encoding}.")
    if options.separator in _NAMES:
        options.notes.append(f"Cells are separated by {_NAMES[options.separator]}.")
    with _lines(path, options) as lines:
        return first_rows(_records(lines, options.separator), options)


def read_body(
    path: Path, options: Options, layout: Layout, decimal: str, as_text: Collection[str]
) -> pd.DataFrame:
    """The rows under the header, by row number. A column is numbers, or else text as typed."""
    width = max(at for at, name in enumerate(layout.names, 1) if name not in layout.unnamed)
    lines = _regular_lines(path, options, layout.header, width)
    if not lines:
        _check_rows(path, options, layout.header, width)
    names = layout.names[:width]
    skipped = [*range(1, layout.header), *options.skip]

    def read(columns: Iterable[int], **how: Any) -> pd.DataFrame:
        # Opened here, because pandas would fetch a path that looks like a URL. It miscounts
        # rows that end in a lone carriage return, which text mode turns into line feeds.
        mode = ("rb", -1, None) if lines else ("r", -1, options.encoding)
        with open(path, *mode) as file, _reading_text(options), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            return pd.read_csv(
                file,
                sep=r"\s+" if options.separator == " " else options.separator,
                encoding=options.encoding,
                skiprows={number - 1 for number in skipped} or None,
                usecols=list(columns),
                index_col=False,
                skip_blank_lines=False,
                skipinitialspace=not lines,
                keep_default_na=False,
                **how,
            )

    # pandas finds that words are text sooner than it obeys being told so.
    first = next(iter(layout.start.values()))
    texts = {at for at, name in enumerate(names) if name in as_text}
    told = {at: str for at in texts if kind_of(first[at]) != TEXT}
    gaps = {at: ["", "NA"] for at in range(width) if at not in texts}
    body = read(range(width), decimal=decimal, dtype=told or None, na_values=gaps)
    body.columns = names
    # A late word among numbers leaves a column half converted, so it is read again.
    if again := [
        at
        for at, dtype in enumerate(body.dtypes)
        if not (isinstance(dtype, pd.StringDtype) if at in texts else dtype.kind in "if")
    ]:
        typed = read(again, dtype=str, na_filter=False)
        for position, at in enumerate(again):
            body.isetitem(at, typed.iloc[:, position])
    numbers = pd.RangeIndex(layout.header + 1, layout.header + 1 + len(body) + len(options.skip))
    body.index = numbers.difference(np.array(options.skip, dtype=int))[: len(body)]
    # Separators also add up if a short row offsets a long one, or if quotes swallow some rows.
    last = body.iloc[:, -1]
    has_gaps = last.hasnans or (last.dtype.kind not in "if" and (last == "").any())
    if lines and (has_gaps or body.empty or body.index[-1] != layout.header + lines):
        _check_rows(path, options, layout.header, width)
    return body


def read_grid(path: Path, options: Options, header: int) -> list[list[str]]:
    """Every cell as text, in rows as wide as the header."""
    with _lines(path, options) as lines:
        rows = list(_records(lines, options.separator))
    width = max(at for at, cell in enumerate(rows[header - 1], 1) if cell.strip())
    _check_rows(path, options, header, width)
    return [(row + [""] * width)[:width] for row in rows]


def extent(path: Path, options: Options, most: int | None = None) -> tuple[int, int]:
    """How many rows a file has, up to `most`, and how many lines they take."""
    with _lines(path, options) as lines:
        records = _records(lines, options.separator)
        return sum(1 for _ in islice(records, most)), records.line_num


def _encoding(path: Path) -> str:
    with open(path, "rb") as file:
        sample = file.read(_SAMPLE)
        if b"\0" not in sample[:100]:
            # Only lines with accents tell encodings apart, and the first may come late.
            file.seek(0)
            sample = b""
            while len(sample) < _SAMPLE and (block := file.read(_BLOCK) + file.readline(_BLOCK)):
                if not block.isascii():
                    sample += b"".join(s for s in block.splitlines(True) if not s.isascii())
    # Tables look like noise to the library's ranking, which then takes good UTF-8 for cp1252.
    fits = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    if not fits:
        raise DataError(_NOT_TEXT)
    return min((fit.encoding for fit in fits), key=_ENCODINGS.index).replace("_", "-")


@contextmanager
def _reading_text(options: Options) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise DataError(
            f"some of it is not {options.encoding} text. Save it as CSV in UTF-8, "
            "or give the right encoding=."
        ) from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise DataError(
            f"it is not a regular table ({str(error).rpartition('C error: ')[2].strip()}). "
            "Look for a quotation mark that is never closed."
        ) from error


@contextmanager
def _lines(path: Path, options: Options) -> Iterator[Iterator[str]]:
    def bounded(file: Any) -> Iterator[str]:
        while line := file.readline(MOST_LINE_LENGTH):
            if len(line) == MOST_LINE_LENGTH:
                raise DataError(
                    f"a line reaches the limit of {MOST_LINE_LENGTH:,} characters. "
                    "Save the table with one row on each line."
                )
            yield line.removeprefix("\ufeff")

    with open(path, encoding=options.encoding, newline="") as file, _reading_text(options):
        yield bounded(file)


def _records(lines: Iterable[str], separator: str | None) -> Any:
    return csv.reader(lines, delimiter=separator or ",", skipinitialspace=True)


def _first_lines(lines: Iterator[str]) -> list[str]:
    # The start of a long line shows its separator as well as the whole would.
    return [line[:2000] for line in islice(filter(str.strip, lines), 100)]


def _separator(lines: list[str]) -> str:
    """Commas come last, because decimal commas also split every row."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    # Each line is split alone, so that a cut or unclosed quotation spoils no other.
    split = {mark: [next(_records([line], mark)) for line in lines] for mark in "\t;|, "}
    widths = {mark: [len(row) for row in rows] for mark, rows in split.items()}
    commas = widths[","]
    for mark in "\t;|":
        hits = [at for at, width in enumerate(widths[mark]) if width > 1]
        if not hits or 2 * len(hits) <= len(lines) - hits[0]:
            continue
        if not _is_inside_cells(widths[mark], commas, hits[0]):
            return mark
    if lines and commas[0] == 1 and len({len([*filter(None, row)]) for row in split[" "]}) <= 2:
        last = [kind_of(cell) == NUMBER for cell in split[" "][-1] if cell]
        names = len([*filter(None, split[" "][0])])
        if names > 1 and len(last) - names in (0, 1) and 2 * sum(last) >= len(last):
            return " "
    return ","


def _is_inside_cells(widths: list[int], commas: list[int], first: int) -> bool:
    """In a file with commas, a column of lists has the mark in its cells but not in its name."""
    if first == 0 or commas[first - 1] == 1:
        return False
    if min(commas[first - 1 : first + 1]) > widths[first]:
        return True
    is_table = len(set(widths[first:])) == 1 and widths[first] > commas[first]
    return len(set(commas[first - 1 :])) == 1 and not is_table


def _regular_lines(path: Path, options: Options, header: int, width: int) -> int:
    """The lines under the header, if they hold just enough separators; or else 0."""
    mark, count = ord(str(options.separator)), 0
    if options.encoding not in ("utf-8", "cp1252") or options.separator == " ":
        return 0
    with open(path, "rb") as file:
        top = b"".join(file.readline(MOST_LINE_LENGTH).rstrip() for _ in range(header))
        if b"\r" in top or b' "' in top:
            return 0
        while block := file.read(_BLOCK):
            block += file.readline(MOST_LINE_LENGTH)
            if b'"' in block and b' "' in block:  # The first search is far quicker.
                return 0
            codes = np.frombuffer(block, np.uint8)
            lines = np.count_nonzero(codes[:-1] == ord("\n")) + 1
            if np.count_nonzero(codes == mark) != lines * (width - 1):
                return 0
            count += int(lines)
    return count


def _check_rows(path: Path, options: Options, header: int, width: int) -> None:
    """Refuse a row whose cells may have slipped into other columns."""
    skipped, mark, after_gap = set(options.skip), str(options.separator), False
    with _lines(path, options) as lines:
        records, line = _records(lines, mark), 0
        for number, row in enumerate(records, 1):
            spans_lines, line = records.line_num > line + 1, records.line_num
            if number <= header or number in skipped:
                continue
            if spans_lines and any("\n" in cell and cell.count(mark) >= width for cell in row):
                raise DataError(f"row {number} opens a quotation mark and does not close it.")
            if not any(map(str.strip, row)):
                after_gap = True
                continue
            is_note = len(row) == 1 and after_gap or row[0].startswith("#")
            after_gap = after_gap and is_note
            if len(row) < width and not is_note or any(map(str.strip, row[width:])):
                from_r = number == header + 1 and len(row) == width + 1
                raise DataError(
                    f"row {number} has {counted(len(row), 'cell')}, but row {header} names {width} "
                    f"columns. Give every column a name and every row a cell for each, quote "
                    f"any cell that holds {mark!r}, or give skip=[{number}]."
                    + " In R, write.csv names the column of row labels."
                    * from_r
                )
