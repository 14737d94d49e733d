"""What the commands write: the results of an analysis or a screen."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from costructure.errors import InputError
from costructure.files import check_folder, last_written, replacing_files
from costructure.report import report_html, screening_html, workbook_bytes
from costructure.report.glossary import MEANINGS
from costructure.report.workbook import csv_name, overflow
from costructure.study import Analysis, Screening
from costructure.tables import csv_bytes

REPORT, WORKBOOK, SUMMARY, MODEL = "report.html", "results.xlsx", "summary.txt", "model.costructure"
Results = TypeVar("Results", Analysis, Screening)

# The names are fixed, so that no name of a theme ever becomes part of a path.
_LARGE_TABLES = [csv_name(name) for name in MEANINGS]
_SCREENING_FILES = (REPORT, WORKBOOK, SUMMARY, *_LARGE_TABLES)
_RESULT_FILES = (*_SCREENING_FILES, MODEL)


def check_results_folder(folder: Path) -> None:
    """Refuse a folder that `write_results` would refuse, before the long work starts."""
    _spare(folder, "an interaction screen", MODEL not in last_written(folder))
    check_folder(folder, _RESULT_FILES)


def write_results(analysis: Analysis, folder: Path) -> None:
    """Replace the results in a folder: all of them, or none."""
    check_results_folder(folder)
    with replacing_files(folder, _RESULT_FILES) as draft:
        _write(analysis, report_html, draft)
        analysis.model.save(draft / MODEL)


def check_screening_folder(folder: Path) -> None:
    """Refuse a folder that `write_screening` would refuse, before the long work starts."""
    _spare(folder, "a fit", MODEL in last_written(folder))
    check_folder(folder, _SCREENING_FILES)


def write_screening(screening: Screening, folder: Path) -> None:
    """Replace the results of a screen in a folder: all of them, or none."""
    check_screening_folder(folder)
    with replacing_files(folder, _SCREENING_FILES) as draft:
        _write(screening, screening_html, draft)


def guide_to(folder: Path) -> str:
    """Which files were written, and what each is for."""
    uses = {
        REPORT: "the findings and figures: open it in a browser",
        WORKBOOK: "every table",
        MODEL: "the model, for costructure predict",
        SUMMARY: "the text above",
    } | dict.fromkeys(_LARGE_TABLES, "a table too large for the workbook")
    written = last_written(folder)
    paths = {str(folder / name): use for name, use in uses.items() if name in written}
    width = max(map(len, paths))
    return "\n".join(["Written", *(f"  {path:{width}}  {use}" for path, use in paths.items())])


def _spare(folder: Path, other: str, was_theirs: bool) -> None:
    """A fit and a screen give their files the same names, so each needs a folder of its own."""
    if was_theirs and any((folder / name).exists() for name in last_written(folder)):
        raise InputError(
            f"{folder} holds the results of {other}, which these would replace. "
            "Give --out another folder."
        )


def _write(results: Results, html_of: Callable[[Results], str], folder: Path) -> None:
    tables = results.tables()
    large = overflow(tables)
    for name, file in large.items():
        (folder / file).write_bytes(csv_bytes(tables[name]))
    (folder / WORKBOOK).write_bytes(workbook_bytes(tables, large))
    (folder / REPORT).write_bytes(html_of(results).encode())
    (folder / SUMMARY).write_text(results.summary() + "\n", encoding="utf-8")
