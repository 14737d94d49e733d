"""Tables that judge a model must share nothing with those that made it."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import ModelError, listing
from ..tables.cells import as_text
from ..tables.disk import in_parts


def refuse_shared_rows(tables: Mapping[str, Any], groups: Any) -> None:
    """Refuse tables, given by role, of which two hold the same row or the same group."""
    frames = {role: own for role, own in tables.items() if isinstance(own, pd.DataFrame)}
    for (role, seen), (key, new) in combinations(frames.items(), 2):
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
    if new.columns.intersection(seen.columns).empty:
        return []
    if seen.index.name is not None and new.index.name is not None:
        ours, theirs = seen.index.astype(str), new.index.astype(str)
        before, after = np.flatnonzero(ours.isin(theirs)), np.flatnonzero(theirs.isin(ours))
        known = set(zip(ours[before], _digests(seen, new, before), strict=True))
        rows = zip(theirs[after], _digests(new, seen, after), strict=True)
        return [row[0] for row in rows if row in known]
    every = np.arange(len(new))
    is_copy = len(seen) == len(new) and _digests(seen, new, every) == _digests(new, seen, every)
    return [str(number + 1) for number in every] if is_copy else []


def _digests(table: pd.DataFrame, other: pd.DataFrame, rows: Ints) -> list[int]:
    """A number for each of some rows, from its cells in the columns that both tables have."""
    if len(rows) == 0:
        return []
    table = table.loc[:, ~table.columns.duplicated()]
    types = dict(zip(other.columns, other.dtypes, strict=True))
    names = sorted((name for name in table.columns if name in types), key=str)

    def comparable(column: pd.Series) -> np.ndarray:
        if column.dtype.kind in "biuf" and types[column.name].kind in "biuf":
            return column.to_numpy(dtype=float, na_value=np.inf) + 0.0  # -0.0 has other bits.
        return np.array(list(map(as_text, column)), dtype=object)

    found: list[int] = []
    for part in in_parts(table[names], rows):
        cells = pd.DataFrame(dict(enumerate(comparable(column) for _, column in part.items())))
        found += pd.util.hash_pandas_object(cells, index=False).tolist()
    return found


def _groups_in(table: pd.DataFrame, groups: Any) -> set[str]:
    if not isinstance(groups, str) or groups not in (*table.columns, table.index.name):
        return set()
    values = table.get(groups, table.index)
    return set(map(as_text, pd.Series(values.to_numpy()).dropna().unique()))
