"""Join tables from several files or sheets on their ids."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import pandas as pd

from costructure.errors import DataError, listing
from costructure.tables.disk import reindexed
from costructure.text import counted


@dataclass(frozen=True)
class Part:
    """One table, the name that messages give it, and whether a filter chose its rows."""

    name: str
    frame: pd.DataFrame
    filtered: bool = False


def join(parts: Sequence[Part], unmatched: str = "refuse") -> tuple[pd.DataFrame, list[str]]:
    """The tables side by side, and sentences on the rows that only some of them have."""
    if len(parts) == 1:
        return parts[0].frame, []
    frames = _comparable(parts)
    index, notes = _shared_rows(parts, [frame.index for frame in frames], unmatched)
    index = index.rename(frames[0].index.name)
    joined = pd.concat([reindexed(frame, index) for frame in frames], axis="columns")
    joined = joined.loc[:, ~joined.columns.duplicated()]
    joined.attrs = {"source": " or ".join(dict.fromkeys(part.name for part in parts))}
    return joined, notes


def clashing_columns(parts: Sequence[Part]) -> set[str]:
    """The names under which the tables hold different values for the same id."""
    if len(parts) == 1:
        return set()
    holders = defaultdict(list)
    for frame in _comparable(parts):
        for name in frame.columns:
            holders[name].append(frame)
    return {
        name
        for name, (first, *others) in holders.items()
        if not all(_agree(first[name], other[name]) for other in others)
    }


def _agree(left: pd.Series, right: pd.Series) -> bool:
    left, right = left.astype(object).align(right.astype(object), join="inner")
    return bool(((left == right) | (left.isna() & right.isna())).all())


def _comparable(parts: Sequence[Part]) -> list[pd.DataFrame]:
    """The tables, with ids that are present, distinct and of one type."""
    for part in parts:
        ids = part.frame.index
        if ids.name is None:
            raise DataError(
                f"{part.name} has no id to match its rows with those of the other tables. "
                "Give every table a column of row labels, and name it as the id."
            )
        if blank := int((ids.isna() | (ids == "")).sum()):
            raise DataError(
                f"{part.name} has {counted(blank, 'row')} with no id in column '{ids.name}'. "
                "Tables are joined on the id, so label or remove such rows."
            )
        if not ids.is_unique:
            raise DataError(
                f"{part.name} repeats the id {listing(list(ids[ids.duplicated()].unique()))}, so "
                "its rows cannot be matched with those of the other tables. Give each row its "
                "own id, or keep one of each."
            )
    frames = [part.frame for part in parts]
    if len({frame.index.dtype for frame in frames}) == 1:
        return frames
    # One id such as "QC" makes text of a table's 1, 2 and 3.
    return [frame.set_axis(frame.index.astype(str)) for frame in frames]


def _shared_rows(
    parts: Sequence[Part], indexes: list[pd.Index], unmatched: str
) -> tuple[pd.Index, list[str]]:
    rows = reduce(pd.Index.append, indexes).unique()
    notes = []
    for part, ids in zip(parts, indexes, strict=True):
        if part.filtered and len(out := rows[~rows.isin(ids)]):
            notes.append(f"Left out, as not among the rows kept from {part.name}: {_rows(out)}.")
            rows = rows[rows.isin(ids)]
    lacks = [
        f"{part.name} lacks {_rows(absent)}"
        for part, ids in zip(parts, indexes, strict=True)
        if len(absent := rows[~rows.isin(ids)])
    ]
    complete = reduce(lambda kept, ids: kept[kept.isin(ids)], indexes, rows)
    if len(rows if unmatched == "keep" else complete) == 0:
        starts = [
            f"{part.name} has {listing(list(ids), 3)}"
            for part, ids in zip(parts, indexes, strict=True)
        ]
        raise DataError(f"No id is in every table: {'; '.join(starts)}. Label the rows alike.")
    if lacks and unmatched == "refuse":
        raise DataError(
            f"The tables have different ids: {'; '.join(lacks)}. Correct the ids, or set "
            'unmatched to "keep" for rows that lack a theme, or to "drop" to leave them out.'
        )
    if unmatched == "drop":
        return complete, notes + [f"Left out, because {lack}." for lack in lacks]
    return rows, notes + [f"Kept, although {lack}." for lack in lacks]


def _rows(ids: pd.Index) -> str:
    return f"{counted(len(ids), 'row')} ({listing(list(ids))})"
