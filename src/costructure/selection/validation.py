"""How well a model predicts rows that it has not seen."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, blocks
from ..base import BaseTHEME
from ..checks import number
from ..core.baselines import BASELINES, Baseline
from ..errors import InputError, ModelError, suggestion
from ..fitted.remarks import lacking_themes
from ..preprocessing.dataset import Dataset
from ..resampling.folds import Folds
from ..resampling.scoring import Errors, Yardstick, errors_of
from ..resampling.splits import Splits
from ..text import Summary, bullets, summary_of, table_text
from .held_out import HeldOut
from .overlap import refuse_shared_rows
from .procedure import Choice
from .requests import Job, job_of


@dataclass(frozen=True, eq=False)
class Validation:
    """Held-out predictions and their errors. Each equation is judged on its measured predictors."""

    held_out: HeldOut
    predicted: Floats
    notices: list[str]

    @property
    def dataset(self) -> Dataset:
        return self.held_out.procedure.setup.dataset

    @property
    def rows(self) -> Ints:
        """A row comes once for each time that it was held out."""
        return self.held_out.rows

    @property
    def method(self) -> str:
        procedure, how = self.held_out.procedure, self.held_out.splits.description
        nested = procedure.chooses and "cross-validation" in how
        return f"nested {how}" if nested else how

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Rows x dependent columns: the mean where a row was held out often, NaN where never."""
        total = np.zeros(self.dataset.measured.shape)
        np.add.at(total, self.rows, self.predicted)
        times = np.bincount(self.rows, minlength=len(total))[:, None]
        return self._by_row(total / np.where(times > 0, times, np.nan))

    @cached_property
    def measured(self) -> pd.DataFrame:
        return self._by_row(self.dataset.measured)

    @cached_property
    def q2(self) -> pd.Series:
        """1 - PRESS / TSS of each dependent column; NaN for a constant one."""
        return self._by_column(1 - self._yardstick.unexplained(self._errors), "q2")

    @cached_property
    def rmse(self) -> pd.Series:
        return self._by_column(self._yardstick.rmse(self._errors), "rmse")

    @cached_property
    def relative_error(self) -> pd.Series:
        """Mean |error| / mean |measured| of each dependent column."""
        return self._by_column(self._yardstick.relative(self._errors), "relative_error")

    @cached_property
    def by_column(self) -> pd.DataFrame:
        return pd.concat([self.q2, self.rmse, self.relative_error], axis=1)

    @cached_property
    def by_equation(self) -> pd.DataFrame:
        """The mean of each measure over an equation's columns."""
        yardstick, errors = self._yardstick, self._errors
        measures = {
            "q2": 1 - yardstick.unexplained(errors),
            "rmse": yardstick.rmse(errors),
            "relative_error": yardstick.relative(errors),
        }
        means = {name: yardstick.by_equation(values) for name, values in measures.items()}
        return pd.DataFrame(means, list(self.dataset.schema.structure.equations))

    @property
    def error(self) -> float:
        """1 - Q², averaged within each equation and then over equations."""
        return float(self._yardstick.error(self._errors))

    @cached_property
    def end_to_end(self) -> "Validation":
        """The same, with intermediate themes predicted where here they are measured."""
        return replace(self, predicted=self.held_out.predictions(end_to_end=True))

    def rivals(self, baselines: Mapping[str, Baseline] = BASELINES) -> "dict[str, Validation]":
        """Tuned PLS and ridge, on the same folds and with the same preprocessing."""
        found = self.held_out.rivals(dict(baselines))
        return {name: replace(self, predicted=predicted) for name, predicted in found.items()}

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """Each equation's Q², beside that of the whole chain and those of PLS and ridge."""
        results = {"q2": self}
        if self.dataset.schema.structure.intermediates:
            results["end_to_end"] = self.end_to_end
        with suppress(InputError):  # They need tuning, which one group does not allow.
            results |= self.rivals()
        return pd.DataFrame({name: own.by_equation["q2"] for name, own in results.items()})

    def within(self, limits: Mapping[Any, Any]) -> pd.Series:
        """The share of held-out errors within each response's reproducibility limit.

        A limit is in the response's units, or a share of the measured value such as "10%".
        """
        schema, shares = self.dataset.schema, {}
        names = [schema.labels[j] for j in schema.responses]
        for name, limit in dict(limits).items():
            if name not in names:
                raise ModelError(
                    f"A limit is given for '{name}', which is not a response."
                    + suggestion(name, names)
                )
            measured = self.dataset.measured[self.rows, names.index(name)]
            inside = np.abs(self.predicted[:, names.index(name)] - measured) <= allowance(
                name, limit, measured
            )
            weights = self.dataset.weights[self.rows] * ~np.isnan(measured)
            shares[name] = weights @ inside / weights.sum() if weights.any() else np.nan
        return pd.Series(shares, name="within_limit", dtype=float)

    def summary(self) -> Summary:
        return summary_of(
            f"Mean Q² is {1 - self.error:.3f}, by {self.method}.",
            table_text(self.by_equation),
            table_text(self.by_column),
            bullets("Notices", self.notices + self.held_out.oddities()),
        )

    def __repr__(self) -> str:
        return self.summary()

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick.of(self.dataset, self.rows)

    @cached_property
    def _errors(self) -> Errors:
        dataset = self.dataset
        measured, weights, rows = dataset.measured, dataset.weights, self.rows
        parts = blocks(np.arange(len(rows)), measured.shape[1])
        return Errors.total(
            [errors_of(self.predicted[k], measured[rows[k]], weights[rows[k]]) for k in parts]
        )

    def _by_row(self, values: Floats) -> pd.DataFrame:
        schema = self.dataset.schema
        rows = self.held_out.splits.rows
        index = self.dataset.index if len(rows) == len(values) else self.dataset.index[rows]
        return pd.DataFrame(values[rows][:, schema.shown], index, schema.structure.responses)

    def _by_column(self, values: Floats, name: str) -> pd.Series:
        schema = self.dataset.schema
        return pd.Series(values[schema.shown], schema.structure.responses, name=name)


def allowance(name: Any, limit: Any, measured: Floats) -> Floats:
    """How large each error may be, under a limit such as 0.4 or "10%"."""
    if isinstance(limit, str) and limit.strip().endswith("%"):
        share = pd.to_numeric(limit.strip()[:-1].strip(), errors="coerce")
        return np.abs(measured) * number(f"limits.{name}", share, above=True) / 100
    return np.full(len(measured), number(f"limits.{name}", limit, above=True))


def validation_of(held_out: HeldOut) -> Validation:
    procedure, search = held_out.procedure, held_out.procedure.search
    dataset = procedure.setup.dataset
    if not procedure.chooses and not lacking_themes(
        dataset, dataset.schema.structure.intermediates
    ):
        # Predicting in coordinates spares each fold the way back to the columns.
        folds = Folds(procedure.setup, held_out.splits, held_out.n_jobs)
        only = search.largest
        predicted = np.concatenate(folds.predictions(only))
        folds.tally.warn()
        return Validation(held_out, predicted, folds.notices)
    predicted = held_out.predictions()
    held_out.tally.warn()
    return Validation(held_out, predicted, held_out.notices)


def cross_validate(
    model: BaseTHEME,
    data: Any,
    y: Any = None,
    *,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Validation:
    """Refit the model without each fold, scaling included, and predict that fold.

    For a THEMECV this is nested cross-validation: each fold does its own tuning.
    `cv` is a number of folds, "loo" or a scikit-learn splitter. By default it is leave-one-out
    up to 30 rows or groups, and otherwise 10 seeded folds. Rows that share a value of `groups`
    are held out together. `groups` and `sample_weight` may name a column.
    """
    job = job_of(model, data, y, groups, sample_weight)
    return validation_of(HeldOut.nested(job.procedure, job.splits(cv, random_state), n_jobs))


def validate(
    model: BaseTHEME,
    data: Any,
    validation: Any,
    *,
    test: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
) -> Validation:
    """Fit the model to `data`, tuned on `test` if that is given, and judge it on `validation`."""
    refuse_shared_rows({"training": data, "test": test, "validation": validation}, groups)
    job = job_of(model, data, None, groups, sample_weight, test)
    return validation_on(job, validation, sample_weight)


def validation_on(
    job: Job, table: Any, sample_weight: Any, tuned: Choice | None = None
) -> Validation:
    """Judge on a further table. `tuned` is what the job chose, if it has been run already."""
    job, rows = job.followed_by(table, sample_weight)
    held_out = HeldOut(job.procedure, Splits(rows, [rows], "the validation table", [job.rows]))
    if tuned is not None:
        held_out.predictors = [tuned.predictor(held_out.tally)]
    return validation_of(held_out)
