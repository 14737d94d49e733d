"""Tables that judge a model must share nothing with those that made it."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from ..errors import ModelError, listing
from ..tables.cells import as_text


def refuse_shared_rows(tables: Mapping[str, pd.DataFrame], groups: str | None) -> None:
    """Refuse tables, given by role, of which two hold the same row or the same group."""
    for (role, seen), (key, new) in combinations(tables.items(), 2):
        if repeated := _repeated_rows(seen, new):
            shared = f"row {listing(repeated)}"
        elif common := sorted(_groups_in(seen, groups) & _groups_in(new, groups)):
            shared = f"group {listing(common)} of column '{groups}'"
        else:
            continue
        raise ModelError(
            f"'{key}' shares {shared} with the {role} rows, which would flatter the model. "
            "Keep each row and each group in one table only."
        )


def _repeated_rows(seen: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """Rows with the same label and values. Without labels, only a whole copy is beyond doubt."""
    columns = new.columns.intersection(seen.columns)

    def rows(table: pd.DataFrame, other: pd.DataFrame) -> list[tuple]:
        own = table.loc[table.index.astype(str).isin(other.index.astype(str)), columns]
        return list(
            own.astype(object).where(own.notna(), None).rename(index=str).itertuples(name=None)
        )

    known = set(rows(seen, new))
    repeated = [row[0] for row in rows(new, seen) if row in known]
    if seen.index.name is not None and new.index.name is not None:
        return repeated
    is_copy = len(seen) == len(new) and [row[1:] for row in rows(seen, seen)] == [
        row[1:] for row in rows(new, new)
    ]
    return [str(number + 1) for number in range(len(new))] if is_copy else []


def _groups_in(table: pd.DataFrame, groups: str | None) -> set[str]:
    if groups is None or groups not in (*table.columns, table.index.name):
        return set()
    values = table.get(groups, table.index)
    return set(map(as_text, values.dropna().unique()))
