"""The table that `predict` writes: predictions, the ends of their intervals, and flags."""

import warnings
from collections.abc import Iterator

import pandas as pd

from costructure.errors import DataWarning, ModelError
from costructure.fitted import FittedModel
from costructure.fitted.diagnosis import diagnose
from costructure.tables import csv_bytes
from costructure.tables.disk import in_parts

MOST_WARNINGS = 12


def prediction_csv(fitted: FittedModel, rows: pd.DataFrame, level: float) -> Iterator[bytes]:
    """`prediction_table` as CSV, in chunks where the rows are on disk."""
    said: dict[str, type[Warning]] = {}
    for number, part in enumerate(in_parts(rows)):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            table = prediction_table(fitted, part, level)
        said |= {str(own.message): own.category for own in caught}
        yield csv_bytes(table, names=number == 0)
    for message, category in list(said.items())[:MOST_WARNINGS]:
        warnings.warn(message, category, stacklevel=2)
    if len(said) > MOST_WARNINGS:
        warnings.warn("There is more of the kind. See the flags.", DataWarning, stacklevel=2)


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
        ends["lower"], ends["upper"] = fitted.predict_interval(rows, level, warn=False)
    taken = {*fitted.schema.sources, *rows.columns, *rows.index.names}
    columns = dict(predictions.items())

    def add(name: str, values: pd.Series) -> None:
        while name in taken or name in columns:
            name += "_"
        columns[name] = values

    for response, place in zip(predictions, fitted.schema.shown, strict=True):
        for side, table in ends.items():
            if fitted.intervals is not None and fitted.intervals.reaches(place, level):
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
