"""How well a model predicts rows that it has not seen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..base import BaseTHEME, Request
from ..core.fitting import Candidates
from ..errors import ModelError
from ..fitted.assembly import solution_of
from ..fitted.remarks import lacking_themes
from ..preprocessing.dataset import Dataset
from ..resampling.folds import Folds
from ..resampling.scoring import Errors, Yardstick, errors_of
from ..resampling.splits import Splits, group_codes, make_splits
from ..resampling.workers import run
from ..settings import candidate_of, seed_of
from ..text import Summary, bullets, summary_of, table_text


@dataclass(frozen=True, eq=False)
class Validation:
    """Held-out predictions and their errors. Each equation is judged on its measured predictors."""

    dataset: Dataset
    rows: Ints  # A row comes once for each time that it was held out.
    predicted: Floats
    method: str
    notices: list[str]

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

    def summary(self) -> Summary:
        return summary_of(
            f"Mean Q² is {1 - self.error:.3f}, by {self.method}.",
            table_text(self.by_equation),
            table_text(self.by_column),
            bullets("Notices", self.notices),
        )

    def __repr__(self) -> str:
        return self.summary()

    @cached_property
    def _yardstick(self) -> Yardstick:
        return Yardstick.of(self.dataset, self.rows)

    @cached_property
    def _errors(self) -> Errors:
        dataset = self.dataset
        return errors_of(self.predicted, dataset.measured[self.rows], dataset.weights[self.rows])

    def _by_row(self, values: Floats) -> pd.DataFrame:
        schema = self.dataset.schema
        return pd.DataFrame(values[:, schema.shown], self.dataset.index, schema.structure.responses)

    def _by_column(self, values: Floats, name: str) -> pd.Series:
        schema = self.dataset.schema
        return pd.Series(values[schema.shown], schema.structure.responses, name=name)


def request_of(model: Any, data: Any, y: Any, sample_weight: Any) -> Request:
    if not isinstance(model, BaseTHEME):
        raise ModelError(f"The model must be a THEME, not a {type(model).__name__}.")
    return model.request(data, y, sample_weight)


def splits_of(request: Request, cv: Any, groups: Any, random_state: Any) -> Splits:
    dataset = request.setup.dataset
    codes = group_codes(request.table, groups)
    return make_splits(cv, dataset.rows, codes, seed_of(random_state), dataset.measured[:, 0])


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

    `cv` is a number of folds, "loo" or a scikit-learn splitter. By default it is leave-one-out
    up to 30 rows or groups, and otherwise 10 seeded folds. Rows that share a value of `groups`
    are held out together. `groups` and `sample_weight` may name a column.
    """
    request = request_of(model, data, y, sample_weight)
    dataset = request.setup.dataset
    candidate = candidate_of(dataset.schema.structure, request.origin.settings)
    splits = splits_of(request, cv, groups, random_state)
    folds = Folds(request.setup, splits, n_jobs)
    if lacking_themes(dataset, dataset.schema.structure.intermediates):
        predicted = np.concatenate(_through_chains(folds, candidate))
    else:
        predicted = np.concatenate(folds.predictions(candidate))
    folds.tally.warn()
    rows = np.concatenate(splits.tests)
    return Validation(dataset, rows, predicted, splits.description, folds.notices)


def _through_chains(folds: Folds, candidate: Candidates) -> list[Floats]:
    """The slower way, for rows whose intermediate themes must be predicted."""

    def predict(folds: Folds, number: int) -> Floats:
        learnt = folds.learn(number)
        fits = learnt.training.fit(candidate)
        folds.tally.add(fits.converged)
        predictor = solution_of(learnt, fits).predictor
        return predictor.predict(folds.setup.dataset, folds.splits.tests[number])

    return run(predict, folds, range(len(folds.splits)), n_jobs=folds.n_jobs, label="Validating")
