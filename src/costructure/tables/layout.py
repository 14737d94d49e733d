"""Find the header, and the rows around it that hold no sample, from a table's first rows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from costructure.errors import DataError, listing
from costructure.tables.cells import MISSING, NUMBER, TEXT, as_text, read_cell
from costructure.tables.limits import check_columns
from costructure.tables.names import folded, letters, match_name
from costructure.tables.notation import UNIT, kind_of, with_point
from costructure.tables.options import Options, row_list

Rows = dict[int, list[str]]  # By row number, counted from 1.

START_ROWS = 200
_FEWEST_ROWS, _START_CELLS = 12, 2000
_COLUMNS_JUDGED = 300
_UNIT = re.compile(rf"[(\[].*[)\]]|.*[%/°].*|{UNIT}(?:[ .·].*)?")
_UNIT_LABEL = re.compile(r"\W*(?:units?|unités?|einheit(?:en)?|unidad(?:es)?)\W*")
_THEME_LABEL = re.compile(r"th[eè]mes?|blocks?")
NO_ROWS = "there are column names but no rows. Add one row for each sample."


@dataclass
class Layout:
    header: int
    names: list[str]
    unnamed: set[str]
    start: Rows  # The first rows of the body.
    units: dict[str, str] = field(default_factory=dict)
    themes_above: list[str] = field(default_factory=list)


def first_rows(rows: Iterable[Sequence[Any]], options: Options) -> Rows:
    """Enough rows that are not empty to find the layout from."""
    start: Rows = {}
    cells = under = 0
    for number, row in enumerate(rows, 1):
        check_columns(len(row))
        texts = [as_text(cell) for cell in row]
        if any(texts) and number not in options.skip:
            start[number] = texts
            if number > (options.header or 0):
                cells, under = cells + len(row), under + (len(row) > 1 or len(start) > START_ROWS)
        if under >= START_ROWS or (cells > _START_CELLS and under >= _FEWEST_ROWS):
            break
    return start


def find_layout(start: Rows, options: Options, merged: Sequence[Any] = ()) -> Layout:
    """`merged` holds a sheet's merged ranges, as pairs of (row, column) counted from 0."""
    header = find_header(start, options)
    typed = start[header]
    width = max(len(typed), *(len(row) for number, row in start.items() if number >= header))
    typed = typed + [""] * (width - len(typed))
    names = [name or f"column {letters(at)}" for at, name in enumerate(typed)]
    body = {n: row + [""] * (width - len(row)) for n, row in start.items() if n > header}
    if not body:
        raise DataError(NO_ROWS)
    if options.header is None:
        _check_is_header(header, typed)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(
            f"there are several columns named {listing(repeated)} in row {header}. "
            "Give each its own name, or give header= if the names are in another row."
        )
    options.header = header
    unnamed = {name for name, cell in zip(names, typed, strict=True) if not cell}
    layout = Layout(header, names, unnamed, body)
    _read_above(layout, start, options, merged)
    _read_under(layout, options)
    return layout


def find_header(start: Rows, options: Options) -> int:
    if not start:
        raise DataError("it is empty. Save a table with column names and one row per sample.")
    if options.header is not None:
        if options.header not in start:
            raise DataError(f"row {options.header} is empty. Give the header's row number.")
        return options.header
    rows = {n: row for n, row in start.items() if n != options.theme_row} or start
    spans = {n: [at for at, cell in enumerate(row) if cell] for n, row in rows.items()}
    left = min(span[0] for span in spans.values())
    # The corner above the row labels is often empty.
    filled = {n: len(span) + (span[0] == left + 1) for n, span in spans.items()}
    full = max(filled.values())
    wide = [n for n in rows if filled[n] > full / 2 and not _is_comment(rows[n], filled[n], full)]
    header = wide[0]  # A row of groups or of export details gives way to a fuller row of names.
    last_with_number = next((n for n in reversed(wide) if _has_number(rows[n])), 0)
    for number in wide[1:]:
        if number >= last_with_number or filled[number] < filled[header]:
            continue
        if _has_number(rows[number]):
            break
        is_better = filled[number] > filled[header] or _repeats(rows[header])
        if is_better and _is_names(rows[number]) and not _is_units(rows[number]):
            header = number
    return header


def _is_comment(row: list[str], filled: int, full: int) -> bool:
    return row[0].startswith("#") and filled < full


def _has_number(row: list[str]) -> bool:
    return any(kind_of(cell) == NUMBER for cell in row[:_COLUMNS_JUDGED])


def _repeats(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return len(set(cells)) < len(cells)


def _is_names(row: list[str]) -> bool:
    words = [kind_of(cell) == TEXT for cell in row[:_COLUMNS_JUDGED] if cell]
    return sum(words) > len(words) / 2 and not _repeats(row)


def _is_units(row: list[str]) -> bool:
    words = [folded(cell) for cell in row if kind_of(cell) == TEXT]
    if words and _UNIT_LABEL.fullmatch(words[0]):
        return True
    return 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) >= max(len(words), 1)


def _check_is_header(number: int, row: list[str]) -> None:
    """Refuse a first sample in the header's place. Wavelengths and times come in order."""
    cells = [cell for cell in row[:_COLUMNS_JUDGED] if cell]
    values = [read_cell(with_point(cell)[0])[0] for cell in cells if kind_of(cell) == NUMBER]
    ordered = sorted(set(values)) in (values, values[::-1])
    if len(values) == len(cells):
        is_sample = not ordered or (row[0] != "" and len(values) < 5)
    else:
        is_sample = not ordered and 2 * len(values) > len(cells) and any(v % 1 for v in values)
    if is_sample:
        raise DataError(
            f"row {number} holds numbers where column names should be. Add a row of names, "
            f"or give header={number} if these are the names."
        )


def _read_above(layout: Layout, start: Rows, options: Options, merged: Sequence[Any]) -> None:
    above = [number for number in start if number < layout.header]
    if not above:
        return
    last = above[-1]
    is_merged = any(first[0] == last - 1 and first[1] < end[1] for first, end in merged)
    has_groups = last == layout.header - 1 and sum(map(bool, start[last])) > 1
    if options.theme_row is None and is_merged and has_groups:
        options.theme_row = last
    for number in above:
        if number == options.theme_row or folded(start[number][0]) == _label(options):
            layout.themes_above = _spread(start[number], number, len(layout.names), merged)
            options.theme_row = number
    if titles := [number for number in above if number != options.theme_row]:
        options.notes.append(f"Names are in row {layout.header}; left out {row_list(titles)}.")
    if has_groups and options.theme_row is None:
        options.notes.append(f"If row {last} names themes, give theme_row={last}.")


def _label(options: Options) -> str | None:
    return folded(options.theme_row) if isinstance(options.theme_row, str) else None


def _spread(row: list[str], number: int, width: int, merged: Sequence[Any]) -> list[str]:
    """Give each column the name of the merged cell above it."""
    cells = (row + [""] * width)[:width]
    spans = [(first[1], end[1]) for first, end in merged if first[0] == number - 1]
    for first, end in spans:
        for at in range(first + 1, min(end + 1, width)):
            cells[at] = cells[first]
    if not spans and not _repeats(row):
        # Saved as text, a merged cell is a name followed by empty cells.
        for at in range(1, width):
            cells[at] = cells[at] or cells[at - 1]
    return cells


def _read_under(layout: Layout, options: Options) -> None:
    """Leave out the rows of units, classes and limits that come before the first sample."""
    id = match_name(options.id, layout.names) if options.id else None
    lefts = {n: next(at for at, cell in enumerate(row) if cell) for n, row in layout.start.items()}
    label = layout.names.index(id) if id else min(lefts.values())
    measured = _number_columns(layout, label, options)
    gaps = {folded(cell) for cell in options.missing}
    margin, notes = None, []
    for number, row in list(layout.start.items())[:-1]:
        name = folded(row[label])
        if number == options.theme_row or name == _label(options) or name.startswith("vba_"):
            continue
        cells = [row[at] for at in measured if folded(row[at]) not in gaps]
        words = [cell for cell in cells if kind_of(cell) != MISSING]
        is_words = bool(words) and all(map(_is_word, words))
        is_unlabelled = kind_of(name) == MISSING
        if is_words and _THEME_LABEL.fullmatch(name) and options.theme_row is None:
            options.theme_row = number
        elif (is_words or not words) and not layout.units and _is_units([row[label], *words]):
            pairs = zip(layout.names, row, strict=True)
            layout.units = {name: unit for name, unit in pairs if kind_of(unit) == TEXT}
            layout.units.pop(layout.names[label], None)
            options.leave_out([number], "units")
        elif is_unlabelled and is_words:
            notes.append(number)
            # An instrument's rows of limits share one column for their captions.
            margin = lefts[number] if lefts[number] not in measured else None
        elif is_unlabelled and lefts[number] == margin:
            notes.append(number)
        elif is_words and len(words) == len(measured) > 2:
            raise DataError(
                f"row {number} holds text such as '{words[0]}' above columns of numbers. Give "
                f"skip=[{number}] to leave it out, or theme_row={number} if it names themes."
            )
        else:
            break
    options.leave_out(notes, "unlabelled notes under the header")
    layout.start = {n: row for n, row in layout.start.items() if n not in options.skip}


def _is_word(cell: str) -> bool:
    return kind_of(cell) == TEXT and not re.match(r"\W*[0-9](?![0-9]*[/^])", cell)


def _number_columns(layout: Layout, label: int, options: Options) -> list[int]:
    later = list(layout.start.values())[1:][-30:]
    kept_as_text = {folded(name) for name in options.text}
    columns = []
    for at, name in enumerate(layout.names[:_COLUMNS_JUDGED]):
        kinds = [kind for row in later if (kind := kind_of(row[at])) != MISSING]
        if at != label and 2 * kinds.count(TEXT) < len(kinds) and folded(name) not in kept_as_text:
            columns.append(at)
    return columns
