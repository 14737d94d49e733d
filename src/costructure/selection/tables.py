"""A backward path as labelled tables."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..core.fitting import Candidates
from ..fitted.tuning import PathTables
from ..preprocessing.schema import Schema
from ..resampling.folds import Folds
from ..resampling.learning import Setup
from ..resampling.scoring import Yardstick
from ..resampling.splits import Splits
from .descent import Path


def counts_table(schema: Schema, counts: Ints) -> pd.DataFrame:
    """Counts (models, R) as a table by theme, indexed by the models' names."""
    table = pd.DataFrame(counts, columns=schema.structure.order)[schema.structure.with_components]
    names = ["_".join(map(str, row)) for row in table.to_numpy().tolist()]
    return table.set_axis(pd.Index(names, name="model"))


def settings_of(schema: Schema, model: Candidates) -> dict[str, Any]:
    """One model in the words that THEME takes."""
    structure = schema.structure
    counts = dict(zip(structure.order, model.counts[0].tolist(), strict=True))
    strength = dict(zip(structure.order, model.strength[0].tolist(), strict=True))
    return {
        "n_components": {
            theme: max(counts[theme], int(theme in structure.equations))
            for theme in structure.with_components
        },
        "strength": strength if len(set(strength.values())) > 1 else model.strength.item(0),
        "shrinkage": model.shrinkages.item(0),
        "balance": model.balanced.item(0),
    }


def path_tables(
    setup: Setup, rows: Ints, path: Path, method: str, most_judged: int | None = None
) -> PathTables:
    """`rows` are those that the models are fitted to."""
    schema, yardstick, held_out = setup.dataset.schema, path.yardstick, path.at_best
    whole = Folds(setup, Splits(rows, [rows], "", [rows], most_judged))
    [fits], errors = whole.fits_and_errors(path.models)
    residual = Yardstick.of(setup.dataset, whole.splits.judged_rows).unexplained(errors)
    measures = {
        "error": yardstick.unexplained(held_out),
        "r2": 1 - residual[np.arange(len(residual)), path.shrinkages],
        "relative_error": yardstick.relative(held_out),
        "rmse": yardstick.rmse(held_out),
    }
    counts = counts_table(schema, path.models.counts)
    overall: dict[str, Any] = {
        name: yardstick.overall(own) for name, own in measures.items() if name != "rmse"
    }
    overall["criterion"] = fits.criterion
    if len(path.models.shrinkages) > 1:
        overall["shrinkage"] = path.models.shrinkages[path.shrinkages]
        overall["balance"] = path.models.balanced[path.shrinkages]

    def long(level: str, labels: list[Any], values: dict[str, Floats]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([counts.index, labels], names=["model", level])
        return pd.DataFrame({name: own.ravel() for name, own in values.items()}, index)

    by_equation = {name: yardstick.by_equation(values) for name, values in measures.items()}
    by_column = {name: values[:, schema.shown] for name, values in measures.items()}
    return PathTables(
        pd.DataFrame(overall, counts.index).assign(chosen=np.arange(len(counts)) == path.best),
        counts,
        long("theme", list(schema.structure.equations), by_equation),
        long("column", schema.structure.responses, by_column),
        method,
    )
