"""The long work: an analysis, another model from its path, a screen, and new predictions."""

import io
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd

from costructure.errors import listing
from costructure.fitted import FittedModel, read_model
from costructure.model_file import Interactions
from costructure.new_rows import expected_by, read_new_rows
from costructure.predictions import prediction_table
from costructure.report.workbook import overflow
from costructure.selection import THEMECV
from costructure.sources import errors_naming_tables
from costructure.study import Analysis, Screening, Study, analyse, screen_study
from costructure.tables import csv_bytes

from .request import Request
from .uploads import Upload


@dataclass(frozen=True, eq=False)
class Result:
    request: Request
    analysis: Analysis
    tables: dict[str, pd.DataFrame]
    saved: bytes
    reloaded: FittedModel  # From `saved`, as `costructure predict` would have it.


@dataclass(frozen=True, eq=False)
class Screened:
    request: Request  # Without the screen's own options.
    options: Interactions
    screening: Screening

    def text(self) -> str:
        return self.request.changing(interactions=self.options).text("interactions")


@dataclass(frozen=True, eq=False)
class Prediction:
    result: Result
    upload: Upload
    level: float
    table: pd.DataFrame
    notes: list[str]


def run(request: Request) -> Result:
    analysis = analyse(request.study())
    if request.caveat:
        analysis = _with_caveat(analysis, request.caveat)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.costructure")
        analysis.model.save(path)
        return Result(request, analysis, analysis.tables(), path.read_bytes(), read_model(path))


def large_tables(result: Result) -> bytes:
    """A zip of the CSV files that `costructure fit` writes beside the workbook."""
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, file in overflow(result.tables).items():
            archive.writestr(file, csv_bytes(result.tables[name]))
    return content.getvalue()


def by_eye(tuned: Result, name: str) -> Request:
    """The request that fixes every setting at those of one model on the backward path."""
    model = tuned.analysis.model
    assert model.selection_ is not None
    step, counts = model.selection_.path.loc[name], model.selection_.counts.loc[name]
    best, equations = model.best_params_, tuned.request.described.equations
    fixed = {
        "n_components": {t: max(int(own), int(t in equations)) for t, own in counts.items()},
        "max_components": None,
        "strength": best["strength"],
        "shrinkage": float(step.get("shrinkage", best["shrinkage"])),
        "balance": bool(step.get("balance", best["balance"])),
        "preprocess": best["preprocess"],
    }
    caveat = (
        f"Model {name} was picked by eye from the backward path, after its held-out errors were "
        "seen. Cross-validation cannot repeat that choice, so this model's Q², p-values and "
        "intervals are optimistic. The automatic choice has the honest figures."
    )
    settings = tuned.request.described.settings.model_copy(update=fixed)
    return replace(tuned.request.changing(settings=settings), caveat=caveat)


def fitted_only(study: Study, request: Request) -> THEMECV:
    """A quick look at a model from `by_eye`, with no validation and no tests."""
    model = replace(study, settings=request.described.settings).model()
    return model.fit(study.data, groups=study.groups, sample_weight=study.weights)


def screen(request: Request, options: Interactions) -> Screened:
    return Screened(request, options, screen_study(request.changing(interactions=options).study()))


def predict(result: Result, upload: Upload, level: float) -> Prediction:
    fitted, folder = result.reloaded, upload.path.parent
    with upload.explaining():
        rows, notes = read_new_rows(upload.sources(), folder, expected_by(fitted), upload.unmatched)
        with errors_naming_tables([rows]):
            table = prediction_table(fitted, rows, level)
    if fitted.intervals is None:
        notes.append("There are no intervals, as the model has too few rows or groups for them.")
    elif short := [
        fitted.schema.labels[column]
        for place, column in enumerate(fitted.schema.responses)
        if not fitted.intervals.reaches(place, level)
    ]:
        notes.append(
            f"There is no {level:.0%} interval for {listing(short)}: that takes more training rows "
            "or groups. A lower share may do."
        )
    return Prediction(result, upload, level, table, notes)


def _with_caveat(analysis: Analysis, caveat: str) -> Analysis:
    """The saved model carries the verdict, and the report the notices."""
    verdict = replace(
        analysis.verdict,
        method=f"{analysis.verdict.method}, apart from the choice by eye",
        notices=[caveat, *analysis.verdict.notices],
        optimistic=True,
    )
    analysis.model.adopt(replace(analysis.model.model_, verdict=verdict))
    return replace(analysis, verdict=verdict, notices=[caveat, *analysis.notices])
