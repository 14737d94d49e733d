"""Read a large file piece by piece, into the table that reading it whole would give.

A column of plain numbers is typed in each piece, and goes to disk. What any other column holds
depends on all its cells, so it is kept raw and typed at the end. If a late piece overturns what
the first one suggested, the file is read again.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from costructure.errors import DataError
from costructure.tables import columns, rows
from costructure.tables.disk import Gathering
from costructure.tables.frames import blank_columns, show_numbers, typed_frame
from costructure.tables.layout import NO_ROWS
from costructure.tables.names import find_name
from costructure.tables.notation import Notation
from costructure.tables.options import Options
from costructure.tables.pieces import pieces
from costructure.tables.sources import Source, needs_every_cell


class Large(NamedTuple):
    frame: pd.DataFrame
    options: Options
    themes: dict[str, list[str]]
    units: dict[str, str]


def read_large(path: Path, options: Options) -> Large:
    reader = _Reader(path, options)
    if options.rows:
        reader.choose_rows()
    while (found := reader.attempt()) is None:
        pass
    return found


@dataclass
class _Reader:
    """Holds what one pass over the file has learnt for the next."""

    path: Path
    given: Options
    raw: set[str] = field(default_factory=set)  # Columns to read as text.
    whole: set[str] = field(default_factory=set)  # Those of them to type at the end.
    filled: set[str] = field(default_factory=set)  # Columns with no name, but some value.
    every_cell: bool = False  # Whether all cells have a say in the decimal mark.
    decimal: str | None = None
    chosen: pd.Index | None = None  # The rows that pass the filter.
    filter_notes: list[str] = field(default_factory=list)
    overturned: bool = False

    def choose_rows(self) -> None:
        """A pass of its own, since a filter's value depends on how all its cells are spelt."""
        options, parts = replace(self.given), []
        for source, _ in self._samples(options):
            body = source.body
            names = {
                find_name(n, body.columns, "column", rows.TO_FILTER) for n in options.rows or ()
            }
            parts.append(body[list(names)].copy())
        options.notes = self.filter_notes
        decimal = options.decimal or source.notation.likeliest
        self.chosen = rows.filtered(pd.concat(parts), options, decimal).index

    def attempt(self) -> Large | None:
        """The table, or None if it has to be read again."""
        options, numbers, self.overturned = replace(self.given), Gathering(), False
        notation, theme_rows, raw_parts = None, [], list[pd.DataFrame]()
        for source, allocations in self._samples(options):
            notation = notation or (Notation() if self.every_cell else source.notation)
            theme_rows.append(allocations)
            body = source.body
            body = body if self.chosen is None else body[body.index.isin(self.chosen)]
            if len(body) == 0:
                continue
            typed = self._numbers(body, notation, options)
            if found := set(body.columns) - typed.keys() - self.whole:
                self.whole |= found
                self.raw |= found
                self.overturned |= bool(raw_parts)
            raw_parts.append(body.drop(columns=list(typed)).copy())
            if not self.overturned:
                numbers.append(typed)
        if notation is None or not raw_parts:
            raise DataError(NO_ROWS)
        if self.overturned:
            self.decimal = options.decimal or notation.likeliest
            return None

        themes = rows.take_themes(pd.concat(theme_rows), source.layout, options)[1]
        options.notes += self.filter_notes
        rest = typed_frame(Source(source.layout, pd.concat(raw_parts), notation), options)
        if options.decimal != self.decimal:
            self.decimal = options.decimal
            return None
        found_columns = numbers.columns() | {name: own.array for name, own in rest.items()}
        in_order = {name: found_columns[name] for name in body.columns if name != options.id}
        frame = pd.DataFrame(in_order, pd.RangeIndex(len(rest)), copy=False).set_axis(rest.index)
        return Large(frame, options, themes, source.layout.units)

    def _samples(self, options: Options) -> Iterator[tuple[Source, pd.DataFrame]]:
        """Each piece with only its samples, and those of its rows that may name themes."""
        for number, (source, last) in enumerate(pieces(self.path, options, self.raw)):
            if not self.every_cell and needs_every_cell(source, options):
                self.every_cell = self.overturned = True
                self.raw.update(source.layout.names)
            blank = blank_columns(source, options.id) - self.filled
            if filled := source.layout.unnamed.intersection(source.body) - blank - self.filled:
                self.filled |= filled
                self.overturned |= number > 0
            body = source.body.drop(columns=list(blank))
            allocations = body.loc[rows.theme_rows(body, options)]
            body = body.drop(allocations.index) if len(allocations) else body
            body = rows.samples_only(body, options, last=last, earlier=self._all_but_last)
            yield source._replace(body=body), allocations

    def _all_but_last(self) -> Iterator[pd.DataFrame]:
        return (source.body for source, last in pieces(self.path, replace(self.given)) if not last)

    def _numbers(self, body: pd.DataFrame, notation: Notation, options: Options) -> dict[str, Any]:
        """The columns of a piece that hold numbers or non-detects, whatever other pieces hold."""
        shown, apart = {}, {options.id, *options.text, *self.whole}
        for name, column in body.items():
            if name not in apart and not _has_per_cents(column):
                column, unit = show_numbers(name, column, notation)
                if not unit:
                    shown[name] = column
        self.decimal = decimal = self.decimal or options.decimal or notation.likeliest
        typed = {n: columns.typed_column(own, decimal, options.missing) for n, own in shown.items()}
        return {n: own for n, own in typed.items() if not isinstance(own.dtype, pd.StringDtype)}


def _has_per_cents(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype) and column.str.contains("%", regex=False).any()
