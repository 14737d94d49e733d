"""The user's data, in whatever pieces it came, as one set of labelled rows and columns."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress, count, repeat
from operator import is_not, itemgetter
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..errors import DataError, listing, suggestion
from ..structure import Columns, Structure

Piece: TypeAlias = pd.DataFrame | np.ndarray


@dataclass(frozen=True)
class Table:
    """Pieces side by side, with their rows in one order. They are not joined, which would copy."""

    pieces: list[Piece]
    index: pd.Index
    places: dict[Hashable, int]  # Columns are numbered through all the pieces.
    repeated: frozenset[Hashable]
    leading: Sequence[Hashable]  # The names of the first piece's columns.

    def __len__(self) -> int:
        return len(self.index)

    @property
    def is_labelled(self) -> bool:
        return any(isinstance(piece, pd.DataFrame) for piece in self.pieces)

    @cached_property
    def edges(self) -> list[int]:
        """Where each piece's columns start."""
        return [0, *accumulate(piece.shape[1] for piece in self.pieces)]

    @cached_property
    def not_numeric(self) -> set[int]:
        """The places of the columns whose type is not one of numbers."""
        found = set()
        for piece, start in zip(self.pieces, self.edges, strict=False):
            if isinstance(piece, np.ndarray):
                types = np.full(piece.shape[1], piece.dtype)
            else:
                types = piece.dtypes.to_numpy()
            # Comparing types is slow, and nearly all of them are one and the same object.
            others = compress(count(), map(is_not, types.tolist(), repeat(np.dtype(float))))
            found |= {start + j for j in others if types[j].kind not in "biuf"}
        return found

    def holds(self, structure: Structure, theme: str) -> bool:
        """Whether a theme is given, if only in part; for products, whether their parents are."""
        if theme in structure.products:
            return all(self.holds(structure, parent) for parent in structure.parents_of(theme))
        return not self.places.keys().isdisjoint(structure.themes[theme])

    def locate(self, columns: Sequence[Hashable], owner: str) -> list[int]:
        if self.repeated and (twice := [name for name in columns if name in self.repeated]):
            raise DataError(f"The data has several columns named {listing(twice)}. Rename them.")
        try:
            if len(columns) > 1:  # Twice as fast as a loop, for thousands of columns.
                return list(itemgetter(*columns)(self.places))
            return [self.places[name] for name in columns]
        except KeyError:
            absent = [name for name in columns if name not in self.places]
            others = set(self.places).difference(columns)
            raise DataError(
                f"{owner} needs column {listing(absent)}, which the data does not have."
                + suggestion(absent[0], sorted(others, key=str))
            ) from None

    def column(self, name: Hashable, owner: str) -> pd.Series:
        [place] = self.locate([name], owner)
        number = bisect_right(self.edges, place) - 1
        piece, position = self.pieces[number], place - self.edges[number]
        if isinstance(piece, pd.DataFrame):
            column = piece.iloc[:, position]
            column.name = name
            return column
        return pd.Series(piece[:, position], index=self.index, name=name)

    def per_row(self, given: Any, setting: str) -> np.ndarray:
        """One value for each row, from a column's name, a labelled Series or a plain sequence."""
        if isinstance(given, str):
            if given in self.index.names and given not in self.places:
                return self.index.get_level_values(given).to_numpy()
            return self.column(given, f"`{setting}`").to_numpy()
        if isinstance(given, pd.Series) and self.is_labelled:
            given = aligned(given, self.index, f"`{setting}`", "the data")
        # NumPy would turn a gap in a list of text into the text "nan".
        values = pd.Series(given).to_numpy() if isinstance(given, list) else np.asarray(given)
        if values.shape != (len(self),):
            raise DataError(
                f"`{setting}` must hold one value for each of the {len(self)} rows, "
                f"but its shape is {values.shape}."
            )
        return values


def aligned(piece: Any, index: pd.Index, name: str, other: str) -> Any:
    """A DataFrame or Series with its rows in the order of `index`, matched by label."""
    if piece.index.equals(index):
        return piece
    for labels, owner in ((index, other), (piece.index, name)):
        if not labels.is_unique:
            raise DataError(
                f"The rows of {name} and {other} cannot be matched, because {owner} repeats the "
                f"labels {listing(list(labels[labels.duplicated()].unique()))}."
            )
    faults = [
        f"only {owner} has {listing(list(extra))}"
        for owner, extra in (
            (other, index.difference(piece.index, sort=False)),
            (name, piece.index.difference(index, sort=False)),
        )
        if len(extra)
    ]
    if faults:
        raise DataError(
            f"The rows of {name} and {other} cannot be matched by label: {'; '.join(faults)}."
        )
    return piece.reindex(index)


def side_by_side(pieces: Mapping[str, Piece], names: Sequence[Sequence[Hashable]]) -> Table:
    """Labelled pieces are matched by label, and arrays by position."""
    labelled = [(key, piece) for key, piece in pieces.items() if isinstance(piece, pd.DataFrame)]
    leader, first = labelled[0] if labelled else next(iter(pieces.items()))
    index = first.index if isinstance(first, pd.DataFrame) else pd.RangeIndex(len(first))
    matched: list[Piece] = []
    places: dict[Hashable, int] = {}
    for number, (key, piece) in enumerate(pieces.items()):
        if isinstance(piece, pd.DataFrame):
            piece = piece if piece is first else aligned(piece, index, key, leader)
        elif len(piece) != len(index):
            raise DataError(f"{key} has {len(piece)} rows, but {leader} has {len(index)}.")
        places.update(zip(names[number], count(sum(own.shape[1] for own in matched))))
        matched.append(piece)
    repeated: frozenset[Hashable] = frozenset()
    if len(places) < sum(map(len, names)):
        counts = Counter(name for own in names for name in own)
        repeated = frozenset(name for name, times in counts.items() if times > 1)
    return Table(matched, index, places, repeated, names[0])


def as_piece(data: Any, name: str) -> Piece:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame()
    array = np.asarray(data)
    if array.ndim not in (1, 2):
        raise DataError(f"{name} must be a table of rows and columns, not {type(data).__name__}.")
    return array[:, None] if array.ndim == 1 else array


def names_in(piece: Piece) -> list[Hashable]:
    if isinstance(piece, pd.DataFrame):
        return piece.columns.tolist()
    return list(range(piece.shape[1]))


def table_of(data: Any) -> Table:
    """One table, or a dict of tables by theme."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return tables_by_theme(data)[0]
    piece = as_piece(data, "The data")
    return side_by_side({"the data": piece}, [names_in(piece)])


def tables_by_theme(tables: Mapping[str, Any]) -> tuple[Table, dict[str, Columns]]:
    """Each table's columns make a theme. A name that several use becomes `theme.name`."""
    if not tables:
        raise DataError("The dict of tables is empty.")
    pieces = {f"table '{theme}'": as_piece(data, f"'{theme}'") for theme, data in tables.items()}
    plain = [names_in(piece) for piece in pieces.values()]
    table = side_by_side(pieces, plain)
    uses = Counter(name for names in plain for name in set(names))
    themes, owners = {}, dict[Hashable, tuple[str, np.ndarray]]()
    for number, (theme, names) in enumerate(zip(tables, plain, strict=True)):
        # Both spellings are known, so that new data may hold fewer of the tables.
        table.places.update(
            (f"{theme}.{name}", j) for j, name in enumerate(names, table.edges[number])
        )
        themes[theme] = tuple(f"{theme}.{name}" if uses[name] > 1 else name for name in names)
        for name in (name for name in names if uses[name] > 1 and isinstance(name, str)):
            values = table.column(f"{theme}.{name}", theme).to_numpy()
            owner, seen = owners.setdefault(name, (theme, values))
            if owner != theme and len(table) > 2 and pd.Series(seen).equals(pd.Series(values)):
                raise DataError(
                    f"Column '{name}' is in two themes, '{owner}' and '{theme}'. Keep it in one."
                )
    return table, themes
