"""Tune, fit, judge and test a study's model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from costructure.base import Request
from costructure.checks import whole_number
from costructure.errors import DataError, ModelError, listing, suggestion
from costructure.examples import Example
from costructure.fitted.diagnosis import Diagnosis
from costructure.fitted.effects import Effects
from costructure.fitted.summary import summarise
from costructure.fitted.tuning import LEVEL, Verdict
from costructure.inference import Bootstrap, PermutationTest, bootstrap, permutation_test
from costructure.model_file import Settings
from costructure.resampling.workers import count_workers
from costructure.selection import THEMECV, Validation
from costructure.selection.overlap import refuse_shared_rows
from costructure.selection.requests import job_of, kept_job
from costructure.selection.validation import allowance, validation_on
from costructure.text import Summary, bullets, counted, row_labels, summary_of, table_text

from .description import Study, opened
from .tables import cells, diagnosis_tables, effect_tables, model_tables

MOST_RESPONSES_SHOWN = 12
STABLE = 0.9
Result = TypeVar("Result")


@dataclass(frozen=True)
class Analysis:
    """A tuned model and all that was found about it. For a part that is None, see `notices`."""

    study: Study
    model: THEMECV
    verdict: Verdict
    validation: Validation | None  # On the validation table, or else nested cross-validation.
    permutation: PermutationTest | None
    bootstrap: Bootstrap | None
    effects: Effects
    diagnosis: Diagnosis | None  # Of the training rows.
    notices: list[str]

    def summary(self) -> Summary:
        """The findings, and then the model and what was done to the data."""
        verdict, fitted = self.verdict, self.model.model_
        sentences = map(verdict.sentence, self.study.equations)
        how = ": see the notices" if self.validation is None else f", by {verdict.method}"
        parts = [bullets(f"{verdict.kind.capitalize()} error{how}", sentences), self.study.heading]
        if self.validation is not None:
            parts.append(f"Held-out Q², beside PLS and ridge\n{table_text(verdict.table)}")
            responses = self.held_out_errors(self.validation)
            if self.study.limits:
                responses = responses.loc[list(self.study.limits)]
            parts.append(table_text(responses, MOST_RESPONSES_SHOWN))
        if self.permutation is not None:
            parts.append(
                f"What each theme adds to the others (p at most {LEVEL} is evidence; unique and "
                f"shared are parts of R²)\n{table_text(self.permutation.contributions)}"
            )
        notices = list(dict.fromkeys([*fitted.notices, *self.notices]))
        return summary_of(
            *parts,
            bullets("Be wary", self.cautions()),
            summarise(replace(fitted, verdict=None, notices=notices)),
            bullets("Reading", self.study.notes),
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table, by name. Those of a part that was left out are absent."""
        tables = {"equations": self.verdict.table.rename_axis("equation")}
        if self.validation is not None:
            tables["validation"] = self.held_out_errors(self.validation).rename_axis("response")
            tables["held_out_predictions"] = self.validation.predictions
        tables |= model_tables(self.model) | effect_tables(self.effects)
        if (test := self.permutation) is not None:
            tables["themes"] = test.contributions.rename_axis(["equation", "theme"])
            tables["component_coefficients"]["p_value"] = cells(test.component_p_values)
        if (draws := self.bootstrap) is not None:
            tables["coefficients"]["lower"] = cells(draws.coef_lower)
            tables["coefficients"]["upper"] = cells(draws.coef_upper)
            tables["components"]["lower"] = cells(draws.correlation_lower)
            tables["components"]["upper"] = cells(draws.correlation_upper)
            tables["stability"] = draws.stability.rename_axis("component").to_frame()
        if self.diagnosis is not None:
            tables |= diagnosis_tables(self.diagnosis)
        if (selection := self.model.selection_) is not None:
            tables["selection"] = selection.path
            tables["selection_by_equation"] = selection.by_equation
            tables["selection_by_column"] = selection.by_column
        # The id is the user's name, and may be one of ours.
        return {
            name: own.rename(columns={label: f"{label}_" for label in own.index.names if label})
            for name, own in tables.items()
        }

    def held_out_errors(self, validation: Validation) -> pd.DataFrame:
        """By response, with the share of errors within its limit if the study gives limits."""
        if not self.study.limits:
            return validation.by_column
        return validation.by_column.assign(within_limit=validation.within(self.study.limits))

    def cautions(self) -> list[str]:
        """Sentences on unstable components and unusual rows."""
        lines = []
        if self.bootstrap is not None and (weak := self.bootstrap.stability < STABLE).any():
            least = self.bootstrap.stability[weak].nsmallest(3)
            lines.append(
                "The components least stable in the bootstrap, where 1 is perfect: "
                + ", ".join(f"{name} ({value:.2f})" for name, value in least.items())
                + "."
            )
        if (found := self.diagnosis) is not None and len(found.alarms):
            worst = found.worst_alarms["position"].unique()
            labels = list(row_labels(found.t2.index)[worst])
            lines.append(
                f"{counted(len(labels), 'row')} beyond a theme's {found.level:.0%} limit, the "
                f"worst first: {listing(labels)}. With many rows or themes, some are by chance."
            )
        return lines


def analyse(study: Study) -> Analysis:
    """Tune and fit the study's model, judge it on held-out rows, and test what it says."""
    data, model = study.data, study.model()
    _check(study, model)
    rows: dict[str, Any] = {"groups": study.groups, "sample_weight": study.weights}
    fitted = model.fit(data, test=study.test, **rows).model_
    if study.test is not None and model.selection_ is None:
        raise ModelError(
            "'test' serves to choose settings, but the model file fixes them all. "
            "To judge the model on those rows, give them as 'validation'."
        )
    model.adopt(replace(fitted, origin=replace(fitted.origin, reading=study.reading)))
    job, validation = kept_job(model), None
    assert job is not None
    if study.validation is not None:
        validation = validation_on(job, study.validation, study.weights, model.choice_for(job))
    return _examine(study, model, job.request, validation)


def analyse_model(model: THEMECV) -> Analysis | None:
    """Judge and test a model that is already fitted; None if it no longer has its rows."""
    fitted, job = model.model_, kept_job(model)
    if job is None:
        return None
    structure = fitted.structure
    study = Study(
        "",
        pd.DataFrame(index=fitted.index),
        {theme: list(map(str, names)) for theme, names in structure.themes.items()},
        {theme: list(names) for theme, names in structure.equations.items()},
        Settings.model_validate({"cv": model.cv} if isinstance(model.cv, int | str) else {}),
    )
    analysis = _examine(study, model, job.request, None)
    if analysis.validation is not None and analysis.validation.method != analysis.verdict.method:
        # It was judged on a validation table, whose rows it does not keep.
        return replace(analysis, validation=None)
    return analysis


def _examine(
    study: Study, model: THEMECV, data: Request, validation: Validation | None
) -> Analysis:
    settings, verdict = study.settings, model.assess(validation)
    notices = list(verdict.notices)

    def attempt(what: str, work: Callable[[], Result]) -> Result | None:
        try:
            return work()
        except DataError as error:
            notices.append(f"{what} left out. {error}")
            return None

    if validation is not None or verdict.method != "no validation":
        # Prediction intervals need the outer folds, whichever rows gave the headline.
        nested = attempt("Prediction intervals were", lambda: model.validation_)
        validation = validation or nested
    common: dict[str, Any] = {"groups": study.groups, "sample_weight": study.weights}
    common |= {"n_jobs": model.n_jobs, "random_state": model.random_state}
    test = draws = None
    if settings.n_permutations != 0:
        count = settings.model_dump(include={"n_permutations", "cv"}, exclude_none=True)
        test = attempt("Tests of themes were", lambda: _tested(model, data, common | count))
    if settings.n_resamples != 0:
        size = settings.model_dump(include={"n_resamples"}, exclude_none=True)
        draws = attempt("The bootstrap was", lambda: bootstrap(model, data, **common | size))
    notices += [notice for part in (test, draws) if part is not None for notice in part.notices]
    diagnosis = attempt("Diagnosis was", lambda: model.diagnose(data.table))
    return Analysis(
        study, model, verdict, validation, test, draws, model.effects(), diagnosis,
        list(dict.fromkeys(notices)),
    )  # fmt: skip


def _tested(model: THEMECV, data: Any, options: dict[str, Any]) -> PermutationTest:
    test = permutation_test(model, data, **options)
    # These are computed on first use, which must fall within the run that can be cancelled.
    test.contributions, test.component_p_values  # noqa: B018
    return test


def _check(study: Study, model: THEMECV) -> None:
    """Refuse now what would otherwise fail only after the long work."""
    request = model.request(study.data, None, study.weights)
    responses = list(request.setup.dataset.schema.structure.responses)
    for name, limit in study.limits.items():
        if name not in responses:
            raise ModelError(
                f"'{name}' under [limits] is not a response."
                + (suggestion(name, responses) or f" The responses are {listing(responses)}.")
            )
        allowance(name, limit, np.empty(0))
    for name, least in (("n_permutations", 1), ("n_resamples", 2)):
        if count := getattr(study.settings, name):
            whole_number(name, count, least)
    count_workers(model.n_jobs)
    refuse_shared_rows(study.by_role, study.groups)
    if study.validation is not None:
        job_of(model, request, None, None, None).followed_by(study.validation, study.weights)


def analyse_example(example: Example, n_jobs: int | None = None) -> Analysis:
    """Run the default analysis of a bundled example."""
    settings = Settings(n_jobs=n_jobs)
    return analyse(
        Study(example.description, example.data, example.themes, example.equations, settings)
    )


def analyse_file(path: Path, n_jobs: int | None = None) -> Analysis:
    """Run the analysis that a model file describes. `n_jobs` overrides its setting."""
    with opened(path) as study:
        if n_jobs is not None:
            study = replace(study, settings=study.settings.model_copy(update={"n_jobs": n_jobs}))
        return analyse(study)
