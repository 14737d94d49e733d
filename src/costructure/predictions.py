"""The table that `predict` writes: predictions, the ends of their intervals, and flags."""

import warnings

import pandas as pd

from costructure.errors import DataWarning, ModelError
from costructure.fitted import FittedModel
from costructure.fitted.diagnosis import diagnose


def prediction_table(fitted: FittedModel, rows: pd.DataFrame, level: float) -> pd.DataFrame:
    """Predictions, the ends of their intervals where there are any, and each row's flags."""
    if not 0 < level < 1:
        raise ModelError(f"--level must lie between 0 and 1, such as 0.9, not {level:g}.")
    predictions, review = fitted.predict_and_review(rows)
    review.warn()
    ends = {}
    if fitted.intervals is None:
        warnings.warn(
            "Intervals are left out: this model was saved without the cross-validation that they "
            "need, as happens with too few rows or groups.",
            DataWarning,
            stacklevel=2,
        )
    else:
        ends = dict(zip(("lower", "upper"), fitted.predict_interval(rows, level), strict=True))
    taken = {*fitted.schema.sources, *rows.columns, *rows.index.names}
    columns = dict(predictions.items())

    def add(name: str, values: pd.Series) -> None:
        while name in taken or name in columns:
            name += "_"
        columns[name] = values

    for response in predictions:
        for side, table in ends.items():
            if table[response].notna().any():
                add(f"{response}_{side}", table[response])
    add("flags", _flags(fitted, rows, review.flags()))
    return pd.DataFrame({name: own.array for name, own in columns.items()}, predictions.index)


def _flags(fitted: FittedModel, rows: pd.DataFrame, remarks: pd.Series) -> pd.Series:
    """The remarks, and the alarms of the themes on which the predictions rest."""
    themes = [theme for theme in fitted.inputs_in(fitted.table(rows)) if theme in fitted.counts]
    if not themes:
        return remarks
    structure = fitted.structure
    parents = [own for t in themes if t in structure.products for own in structure.parents_of(t)]
    used = rows.columns.intersection(
        [name for theme in (*themes, *parents) for name in structure.themes[theme]]
    )
    alarms = diagnose(fitted, rows[used]).flags()
    joined = ["; ".join(filter(None, pair)) for pair in zip(remarks, alarms, strict=True)]
    return pd.Series(joined, remarks.index, dtype=str)
