"""The forms that `fit` takes: one table, tables by theme, or scikit-learn's X and y."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..errors import DataError, ModelError, listing
from ..structure import Columns, Structure, check_structure, match_patterns
from .table import Table, as_piece, names_in, side_by_side, table_of, tables_by_theme


@dataclass(frozen=True)
class Target:
    """The y that was given, so that predictions can take its shape."""

    columns: Columns
    flat: bool


def interpret(
    X: Any, y: Any, themes: Any, equations: Any, covariates: Any, products: Any, reserved: list[str]
) -> tuple[Table, Structure, Target | None]:
    """`reserved` names the columns of groups and weights, which no pattern or default takes."""
    if isinstance(X, Mapping):
        table, found = tables_by_theme(X)
        themes = found if themes is None else themes
    else:
        table = table_of(X)
    if isinstance(themes, Mapping):
        themes = match_patterns(themes, table.places, reserved)
    if y is None:
        if themes is None:
            raise ModelError(
                "With no `themes`, the model requires y to be passed, but the target y is None."
            )
        return table, check_structure(themes, equations, covariates, products), None

    if themes is None:
        themes = {"X": tuple(name for name in table.places if name not in reserved)}
    if not isinstance(themes, Mapping) or not isinstance(equations, Mapping | None):
        check_structure(themes, equations)
    piece = as_piece(y, "y")
    names = _names_of_y(y, piece, table, themes)
    table = _with_y(table, piece, names)
    themes, equations = _place_y(
        names, match_patterns(themes, table.places, reserved), equations, products
    )
    structure = check_structure(themes, equations, covariates, products)
    if idle := set(names).difference(structure.responses):
        raise ModelError(f"y's column {listing(sorted(idle, key=str))} is in no dependent theme.")
    return table, structure, Target(names, flat=len(getattr(y, "shape", (0,))) == 1)


def _names_of_y(y: Any, piece: Any, table: Table, themes: dict[str, Columns]) -> Columns:
    """y's own names; else those of the themes that X lacks; else new ones."""
    own = names_in(piece)
    unnamed = y.name is None if isinstance(y, pd.Series) else own == list(range(len(own)))
    if not unnamed:
        return tuple(own)
    lacking = [
        name for columns in themes.values() if table.places.keys().isdisjoint(columns)
        for name in columns
    ]  # fmt: skip
    if len(lacking) == len(own):
        return tuple(lacking)
    if list(table.places) == list(range(len(table.places))):
        return tuple(range(len(table.places), len(table.places) + len(own)))
    stem = "y"
    while any(str(name).rstrip("0123456789") == stem for name in table.places):
        stem += "_"
    return (stem,) if len(own) == 1 else tuple(f"{stem}{j}" for j in range(len(own)))


def _with_y(table: Table, piece: Any, names: Columns) -> Table:
    if shared := [name for name in names if name in table.places]:
        raise DataError(f"Column {listing(shared)} is in both X and y. Keep it in one.")
    leader = pd.DataFrame(index=table.index) if table.is_labelled else table.pieces[0]
    pair = side_by_side({"X": leader, "y": piece}, [[], names])
    places = table.places | {name: j for j, name in enumerate(names, table.edges[-1])}
    pieces = [*table.pieces, pair.pieces[1]]
    return Table(pieces, pair.index, places, table.repeated | pair.repeated, table.leading)


def _place_y(
    names: Columns, themes: dict[str, Columns], equations: Any, products: Any
) -> tuple[Any, Any]:
    """Unless the themes hold y already, it is the theme that the equations name and they lack."""
    own: set[Hashable] = set(names)
    holders = [theme for theme, columns in themes.items() if not own.isdisjoint(columns)]
    if not holders:
        unknown = [theme for theme in equations or () if theme not in themes]
        holders = unknown[:1] or ["y_" if "y" in themes else "y"]
        themes = {**themes, holders[0]: names}
    if equations is None:
        equations = dict.fromkeys(
            holders, [t for t in (*themes, *(products or ())) if t not in holders]
        )
    return themes, equations
