"""Write an analysis into a results folder: its summary, its tables and the saved model."""

from pathlib import Path

import pandas as pd

from costructure.estimator import THEME
from costructure.files import check_folder, replacing_files
from costructure.selection import BackwardSelection
from costructure.study import Analysis
from costructure.tables import csv_bytes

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
)


def check_results_folder(folder: Path) -> None:
    """Refuse a folder that `write_results` would refuse, before the long work starts."""
    check_folder(folder, RESULT_FILES)


def write_results(analysis: Analysis, folder: Path) -> None:
    """Replace the results in a folder: all of them, or none."""
    with replacing_files(folder, RESULT_FILES) as draft:
        (draft / "summary.txt").write_text(analysis.summary() + "\n", encoding="utf-8")
        analysis.model.save(draft / "model.costructure")
        for name, table in result_tables(analysis).items():
            (draft / f"{name}.csv").write_bytes(csv_bytes(table))


def result_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Every table of an analysis, by name."""
    tables = _model_tables(analysis.model)
    assessment = analysis.assessment
    if isinstance(assessment, BackwardSelection):
        return tables | {
            "selection": assessment.path,
            "selection_by_equation": assessment.by_equation,
            "selection_by_column": assessment.by_column,
        }
    return tables | {
        "validation": assessment.by_column.rename_axis("response"),
        "held_out_predictions": assessment.predictions,
    }


def _model_tables(model: THEME) -> dict[str, pd.DataFrame]:
    intercepts = pd.concat(model.intercept_, names=["equation", "response"])
    r2 = model.r2_[intercepts.index.get_level_values("response")].to_numpy()
    weights = _long(model.weights_, ["theme", "column", "component"], "weight")
    correlations = _long(model.correlations_, ["theme", "column", "component"], "correlation")
    return {
        "responses": intercepts.to_frame("intercept").assign(r2=r2),
        "coefficients": _long(model.coef_, ["equation", "predictor", "response"], "coefficient"),
        "component_coefficients": _long(
            model.component_coef_, ["equation", "component", "response"], "coefficient"
        ),
        "components": weights.join(correlations),
        "scores": pd.concat(model.scores_.values(), axis="columns"),
    }


def _long(tables: dict[str, pd.DataFrame], keys: list[str], value: str) -> pd.DataFrame:
    """Tables of unlike shapes as one, with a row for each cell."""
    cells = {name: table.stack() for name, table in tables.items()}
    return pd.concat(cells).rename_axis(keys).to_frame(value)
