"""What the commands write: the results of an analysis or a screen."""

from pathlib import Path
from typing import TYPE_CHECKING

from costructure.files import check_folder, replacing_files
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
