"""From a table to a data set. Columns of plain numbers pass through without being looked at."""

from collections.abc import Hashable
from itertools import filterfalse, pairwise
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, Rows, blocks
from ..errors import DataError, listing
from ..structure import Structure
from ..tables.cells import ABOVE, BELOW
from .columns import UNSEEN, indicators, level_codes, levels_in, numbers_in, where
from .dataset import Dataset
from .recipe import Recipe
from .schema import Schema
from .stack import SMALL, Part, column_sums, parts_of, stack
from .table import Table


def schema_of(table: Table, structure: Structure, recipe: Recipe) -> Schema:
    """Find which columns are factors.

    Their levels come from all rows. That tells a fold nothing: a level that it does not train on
    is a constant column, which gets no weight.
    """
    levels = {}
    for theme, columns in structure.themes.items():
        if theme in structure.products:
            continue
        for name in _not_plain(table, columns, recipe.factors):
            column = table.column(name, f"Theme '{theme}'")
            if found := levels_in(column, name in recipe.factors):
                if theme in structure.equations:
                    raise DataError(
                        f"Column '{name}' is a factor, with levels {listing(found, 3)}, but theme "
                        f"'{theme}' is dependent and can hold only numbers. Move the column to a "
                        "predictor theme, or code it as numbers."
                    )
                levels[name] = found
    if factors := [name for pair in structure.pairs for name in pair if name in levels]:
        raise DataError(f"Column '{factors[0]}' is a factor, and products take only numbers.")
    return Schema(structure, recipe, levels)


def _not_plain(table: Table, columns: Any, factors: Any) -> list[Hashable]:
    odd = table.not_numeric
    if not factors and (not odd or odd.isdisjoint(map(table.places.get, columns))):
        return []
    return [name for name in columns if name in factors or table.places.get(name) in odd]


def encode(
    table: Table, schema: Schema, sample_weight: Any = None, only: list[str] | None = None
) -> Dataset:
    """Read a table's cells. With `only`, the other themes are left as gaps."""
    shape = len(table), len(schema.labels)
    parts: list[Part] = []
    plain: list[int] = []
    is_plain = np.zeros(shape[1], dtype=bool)
    censored: dict[int, np.ndarray] = {}
    unseen: dict[Hashable, Ints] = {}
    structure = schema.structure
    for theme in structure.products.keys() & (only or ()):
        parents = structure.parents_of(theme)
        held = [t for t in parents if t not in structure.equations or table.holds(structure, t)]
        only = [*(only or ()), *held]
    for theme, span in schema.spans.items():
        # Product terms are built later, from their parents as each fold prepares them.
        if theme in structure.products or (only is not None and theme not in only):
            blank = 0.0 if theme in structure.products else np.nan
            gaps = np.broadcast_to(blank, (len(table), span.stop - span.start))
            parts.append(_whole(gaps, span.start))
            continue
        columns = schema.structure.themes[theme]
        found = table.locate(columns, f"Theme '{theme}'")
        is_plain[span] = True
        if odd := _not_plain(table, columns, schema.levels):
            start, j = span.start, 0
            for name in odd:
                j = columns.index(name, j)
                coded = _read(table.column(name, theme), schema, start + j, censored, unseen)
                parts.append(_whole(coded, start + j))
                is_plain[start + j : start + j + coded.shape[1]] = False
                start += coded.shape[1] - 1
            found = list(filterfalse({table.places[name] for name in odd}.__contains__, found))
        plain += found

    sources, places = np.array(plain, dtype=np.int64), np.flatnonzero(is_plain)
    for piece, (start, stop) in zip(table.pieces, pairwise(table.edges), strict=True):
        if (own := (sources >= start) & (sources < stop)).any():
            clean, large = not table.not_numeric, shape[0] * shape[1] > SMALL
            parts += parts_of(
                piece, sources[own] - start, places[own], all_numeric=clean, large=large
            )
    values = stack(shape, parts)
    gappy = _find_gaps(table, schema, values)
    weights = row_weights(table, sample_weight)
    return Dataset(schema, values, weights, table.index, gappy, censored, unseen)


def _whole(values: np.ndarray, start: int) -> Part:
    positions = np.arange(values.shape[1])
    return Part(values, positions, positions + start)


def _read(
    column: pd.Series, schema: Schema, start: int,
    censored: dict[int, np.ndarray], unseen: dict[Hashable, Ints],
) -> Floats:  # fmt: skip
    """One column's values, adding what is special about it to `censored` or `unseen`."""
    if levels := schema.levels.get(column.name):
        codes = level_codes(column, levels)
        if (codes == UNSEEN).any():
            unseen[column.name] = np.flatnonzero(codes == UNSEEN)
        return indicators(codes, len(levels))
    numbers, kinds = numbers_in(column)
    if np.isin(kinds, (BELOW, ABOVE)).any():
        censored[start] = kinds
    return numbers[:, None]


def _find_gaps(table: Table, schema: Schema, values: Rows) -> Bools:
    """Which columns hold NaN. An infinite cell is refused."""
    with np.errstate(invalid="ignore", over="ignore"):
        suspect = ~np.isfinite(column_sums(values))
    if suspect.any():
        for rows in blocks(np.arange(len(table)), len(suspect)):
            for row, place in np.argwhere(np.isinf(values[rows]))[:1]:
                column = table.column(schema.labels[place], "The model")
                raise DataError(
                    f"{where(column, rows[row])} is infinite (inf). Correct it, or leave it empty."
                )
    return suspect


def check_for_fitting(table: Table, dataset: Dataset) -> None:
    """Refuse what new rows may hold but training rows may not."""
    schema = dataset.schema
    if dataset.gappy[schema.responses].any():
        for j in np.flatnonzero(np.isnan(dataset.measured).all(axis=0))[:1]:
            raise DataError(
                f"Response '{schema.labels[schema.responses[j]]}' has no values, only gaps (NaN). "
                "Leave it out of its theme."
            )
    logged = [theme for theme, name in schema.recipe.transform.items() if name == "log"]
    places = schema.places(*logged)
    for rows in blocks(dataset.rows, len(schema.labels)) if logged else ():
        for row, j in np.argwhere(dataset.values[rows][:, places] < 0)[:1]:
            column = table.column(schema.labels[places[j]], "The model")
            raise DataError(
                f"{where(column, rows[row])} is negative, so it has no logarithm. "
                'Use the transform "yeo-johnson" or "auto" for its theme.'
            )


def row_weights(table: Table, sample_weight: Any) -> Floats:
    if sample_weight is None:
        return np.ones(len(table))
    if np.isscalar(sample_weight) and not isinstance(sample_weight, str):
        sample_weight = np.full(len(table), sample_weight)
    given = table.per_row(sample_weight, "sample_weight")
    weights = np.array(pd.to_numeric(given, errors="coerce"), dtype=float)
    if (faulty := ~(np.isfinite(weights) & (weights >= 0))).any():
        raise DataError(
            "A row's weight must be a number of at least 0, "
            f"which it is not in row {listing(list(table.index[faulty]))}."
        )
    if not weights.any():
        raise DataError("Every row's weight is zero, so there is nothing to fit.")
    return weights
