"""What the commands write: the results of an analysis or a screen, and the predictions."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from costructure.errors import DataWarning, ModelError
from costructure.files import check_folder, replacing_files
from costructure.fitted import FittedModel
from costructure.fitted.diagnosis import diagnose
from costructure.tables import csv_bytes

if TYPE_CHECKING:  # `predict` must not load scikit-learn.
    from costructure.study import Analysis, Screening

# The names are fixed, so that no name of a theme ever becomes part of a path.
RESULT_FILES = (
    "summary.txt",
    "model.costructure",
    "responses.csv",
    "coefficients.csv",
    "component_coefficients.csv",
    "components.csv",
    "scores.csv",
    "selection.csv",
    "selection_by_equation.csv",
    "selection_by_column.csv",
    "validation.csv",
    "held_out_predictions.csv",
    "equations.csv",
    "themes.csv",
    "importance.csv",
    "stability.csv",
    "effects.csv",
    "theme_effects.csv",
    "diagnosis.csv",
    "diagnosis_limits.csv",
    "alarms.csv",
)
SCREENING_FILES = ("summary.txt", "findings.csv", "closest.csv", "detectable.csv")


def check_results_folder(folder: Path) -> None:
    """Refuse a folder that `write_results` would refuse, before the long work starts."""
    check_folder(folder, RESULT_FILES)


def write_results(analysis: "Analysis", folder: Path) -> None:
    """Replace the results in a folder: all of them, or none."""
    with replacing_files(folder, RESULT_FILES) as draft:
        _write_summary_and_tables(analysis, draft)
        analysis.model.save(draft / "model.costructure")


def screening_folder(results: Path) -> Path:
    """A screen has a folder of its own within the results, so that each is replaced alone."""
    return results / "interactions"


def check_screening_folder(folder: Path) -> None:
    """Refuse a folder that `write_screening` would refuse, before the long work starts."""
    check_folder(folder, SCREENING_FILES)


def write_screening(screening: "Screening", folder: Path) -> None:
    """Replace the results of a screen in a folder: all of them, or none."""
    with replacing_files(folder, SCREENING_FILES) as draft:
        _write_summary_and_tables(screening, draft)


def _write_summary_and_tables(results: "Analysis | Screening", folder: Path) -> None:
    (folder / "summary.txt").write_text(results.summary() + "\n", encoding="utf-8")
    for name, table in results.tables().items():
        (folder / f"{name}.csv").write_bytes(csv_bytes(table))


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
