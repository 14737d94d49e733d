"""The screen's labelled arguments, as arrays with their rows in one order."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import DataError, ModelError, listing, suggestion
from ..preprocessing.cleaning import learn_cleaner
from ..preprocessing.encoding import check_for_fitting, encode, schema_of
from ..preprocessing.recipe import recipe_of
from ..preprocessing.table import Table, as_piece, names_in, side_by_side, table_of, tables_by_theme
from ..resampling.splits import labelled_groups
from ..structure import Columns, Structure, as_names, match_patterns

ThemePairs = list[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Block:
    """Columns as numbers, in the order of their themes. A factor has become indicators."""

    values: Floats
    below: Bools
    labels: list[Hashable]
    themes: dict[str, slice]
    factors: list[Hashable]
    transformed: list[Hashable]


def read_block(table: Table, themes: dict[str, Columns], transform: Any = "none") -> Block:
    structure = Structure(themes, {}, (), (), {})
    schema = schema_of(table, structure, recipe_of(structure, {"transform": transform}))
    dataset = encode(table, schema)
    check_for_fitting(table, dataset)
    cleaner = learn_cleaner(dataset, dataset.rows)
    below = dataset.non_detects(dataset.rows)
    if len(cleaner.logged):
        below[:, cleaner.logged] |= dataset.values[dataset.rows][:, cleaner.logged] == 0
    order, spans, start = schema.places(*themes), {}, 0
    for theme in themes:
        spans[theme] = slice(start, start := start + len(schema.names[theme]))
    return Block(
        cleaner.apply(dataset, dataset.rows)[:, order],
        below[:, order],
        [schema.labels[j] for j in order],
        spans,
        list(schema.levels),
        [schema.labels[j] for j in np.union1d(cleaner.logged, cleaner.powered)],
    )


def names_a_column(given: Any) -> bool:
    """Whether an argument names columns of x, in place of holding values."""
    return isinstance(given, str) or (
        isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)
    )


def read_beside(table: Table, given: Any, name: str) -> Block:
    """Responses or covariates: names of x's columns, or a table of their own."""
    if names_a_column(given):
        columns, own = as_names(given), table
        table.locate(columns, f"`{name}`")
    else:
        piece = as_piece(pd.DataFrame(given) if isinstance(given, Mapping) else given, name)
        columns = tuple(names_in(piece))
        if np.ndim(given) == 1 and getattr(given, "name", None) is None:
            columns = (name,)
        pair = side_by_side({"x": table.pieces[0], name: piece}, [[], columns])
        own = side_by_side({name: pair.pieces[1]}, [columns])
    if not columns:
        raise DataError(f"`{name}` has no columns.")
    return read_block(own, {name: columns})


def read_themes(x: Any, themes: Any, taken: list[Hashable]) -> dict[str, Columns]:
    """Without themes, every column that has no other role is screened."""
    table = table_of(x)
    if themes is None and isinstance(x, Mapping):
        themes = tables_by_theme(x)[1]
    elif themes is None:
        themes = {"x": [name for name in table.places if name not in taken]}
    if not isinstance(themes, Mapping) or not themes:
        raise ModelError("`themes` must map each theme's name to its columns.")
    matched = match_patterns(themes, table.places)
    if empty := [theme for theme, columns in matched.items() if not columns]:
        raise ModelError(f"Theme {listing(empty)} has no columns.")
    columns = pd.Index([name for names in matched.values() for name in names], tupleize_cols=False)
    if len(twice := columns[columns.duplicated() | columns.isin(taken)]):
        raise ModelError(
            f"Column {listing(list(twice))} is listed twice among the themes, responses, "
            "covariates and groups. Keep it in one."
        )
    return matched


def read_groups(table: Table, groups: Any) -> tuple[Ints, pd.Index]:
    """Each row's code, and the labels of the averaged rows."""
    if groups is None:
        return np.arange(len(table)), table.index
    codes, labels = labelled_groups(table, groups, sort=False)
    name = groups if isinstance(groups, str) else getattr(groups, "name", None)
    return codes, pd.Index(labels, name=name)


def theme_pairs(pairs: Any, themes: list[str]) -> ThemePairs:
    """The pairs of themes whose columns are to be multiplied, each once."""
    choices = {
        "all": list(combinations_with_replacement(themes, 2)),
        "within": [(theme, theme) for theme in themes],
        "across": list(combinations(themes, 2)),
    }
    if isinstance(pairs, str) and pairs in choices:
        if not choices[pairs]:
            raise ModelError('`pairs="across"` needs `themes`, with at least two of them.')
        return choices[pairs]
    given = as_names(pairs)
    if not given or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in given):
        raise ModelError(
            f"`pairs` must be {listing(list(choices))} or a list of pairs of themes, such as "
            f'[("sugars", "esters")], not {pairs!r}.'
        )
    listed = [as_names(pair) for pair in given]
    for theme in (theme for pair in listed for theme in pair if theme not in themes):
        hint = suggestion(theme, themes) or f" The themes are {listing(themes, 12)}."
        raise ModelError(f"`pairs` names '{theme}', which is not a theme.{hint}")
    return [(a, b) for a, b in choices["all"] if (a, b) in listed or (b, a) in listed]


def count_pairs(pairs: ThemePairs, themes: dict[str, Columns]) -> int:
    sizes = [(len(themes[a]), len(themes[b]), a == b) for a, b in pairs]
    return sum(a * (a - 1) // 2 if same else a * b for a, b, same in sizes)


def allowed_pairs(pairs: ThemePairs, block: Block) -> Bools:
    allowed = np.zeros((len(block.labels),) * 2, dtype=bool)
    for a, b in pairs:
        allowed[block.themes[a], block.themes[b]] = True
    return allowed
