"""THEME with its settings chosen by cross-validation."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..base import BaseTHEME
from ..errors import InputError, ModelError
from ..fitted.assembly import fitted_model, rank_notices, solution_of
from ..fitted.tuning import PathTables, Tuning, Verdict
from ..preprocessing.recipe import FAR
from ..resampling.permuting import Units, against_chance, too_few
from ..resampling.tally import Tally
from ..text import Summary
from .held_out import HeldOut
from .overlap import refuse_shared_rows
from .procedure import Choice, roughly
from .requests import Job, job_of
from .tables import path_tables, settings_of
from .validation import Validation, validation_of

PERMUTATIONS = 999
MOST_ROWS_FOR_PATH_R2 = 25_000
_PASSED_ON = (
    "covariates", "focus", "ridge", "solver", "n_starts", "max_sweeps", "tol", "random_state",
)  # fmt: skip


class THEMECV(BaseTHEME):
    """THEME, with whatever is left as None chosen by cross-validation.

    The coefficients average the near-best models. The components are those of the best one, which
    `THEME(themes, equations, **best_params_)` repeats. An honest error takes nested
    cross-validation, which runs when `validation_`, `summary`, `predict_interval` or `save` first
    needs it.

    Parameters
    ----------
    n_components : None, int or dict by theme
        A theme that the dict leaves out is open.
    strength, shrinkage : None, a value, or a list of values to try
        `strength` may also be a dict by theme.
    max_components : int or dict by theme
        The most that an open theme may get.
    balance : bool, optional
        As in THEME. By default both ways are tried when `shrinkage` is open.
    preprocess : dict, optional
        As in THEME, but `cap` defaults to 0.5. Unless `transform` is given, skewed columns of
        themes that only predict are transformed, if that clearly predicts better.
    by : "prediction", "criterion" or "structure"
        The rule of backward selection.
    average : bool
        If false, the coefficients are the best model's alone.
    cv : int, "loo" or splitter, optional
        By default, leave-one-out up to 30 rows or groups, and otherwise 10 seeded folds.
    n_jobs : int, optional
        Workers. Results do not depend on their number.

    The other parameters are THEME's.
    """

    default_cap = FAR

    def __init__(
        self,
        themes: Any = None,
        equations: Any = None,
        n_components: Any = None,
        *,
        covariates: Any = (),
        products: Any = None,
        strength: Any = None,
        focus: Any = None,
        ridge: float = 0.1,
        shrinkage: Any = None,
        balance: bool | None = None,
        preprocess: Any = None,
        solver: str = "newton",
        n_starts: int = 1,
        max_sweeps: int = 500,
        tol: float = 1e-8,
        max_components: Any = 12,
        by: str = "prediction",
        average: bool = True,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.themes = themes
        self.equations = equations
        self.n_components = n_components
        self.covariates = covariates
        self.products = products
        self.strength = strength
        self.focus = focus
        self.ridge = ridge
        self.shrinkage = shrinkage
        self.balance = balance
        self.preprocess = preprocess
        self.solver = solver
        self.n_starts = n_starts
        self.max_sweeps = max_sweeps
        self.tol = tol
        self.max_components = max_components
        self.by = by
        self.average = average
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any = None, *, groups: Any = None, sample_weight: Any = None,
        test: Any = None,
    ) -> Self:  # fmt: skip
        """Tune and fit. Rows that share a value of `groups` are held out together.

        A `test` table tunes the model in place of cross-validation, and is not fitted.
        """
        self.__dict__.pop("_job", None)
        refuse_shared_rows({"training": X, "test": test}, groups)
        job, tally = job_of(self, X, y, groups, sample_weight, test), Tally()
        choice = job.procedure.choose(job.rows, self.n_jobs)
        learnt, dataset = choice.learnt, job.request.setup.dataset
        fits = learnt.training.fit(choice.shown)
        *blended, converged = choice.blend.fit(learnt.training)
        tally.add(fits.converged, converged)
        notices = rank_notices(learnt.schema, job.procedure.search.fewest, learnt.training.ranks)
        model = fitted_model(
            job.request.origin,
            dataset.under(learnt.schema),
            solution_of(learnt, fits, blended),
            notices + tally.notices,
        )
        self.adopt(replace(model, tuning=self._tuning(job, choice)))
        self._job, self._choice = job, choice
        self._validation: Validation | None = None
        tally.warn()
        return self

    @property
    def best_params_(self) -> dict[str, Any]:
        """The settings with which THEME gives the components shown."""
        return self._remembered.best_params

    @property
    def path_(self) -> pd.DataFrame:
        """The backward path. Its errors chose the model, so the lowest is optimistic."""
        if self.selection_ is None:
            return pd.DataFrame(columns=["error", "r2", "relative_error", "criterion", "chosen"])
        return self.selection_.path

    @property
    def selection_(self) -> PathTables | None:
        """The path with its counts, and its errors by equation and column; None if all is fixed."""
        return self._remembered.tables

    @property
    def validation_(self) -> Validation:
        """Nested cross-validation: each outer fold does its own tuning."""
        self._fitted  # noqa: B018  (raises if it is not)
        if "_job" not in vars(self):
            raise AttributeError("A loaded model has no training rows. See `summary()`.")
        if self._validation is None:
            procedure = self._job.procedure
            splits = procedure.folds(self._job.rows)
            self._validation = validation_of(HeldOut.nested(procedure, splits, self.n_jobs))
        return self._validation

    def assess(self, validation: Validation | None = None) -> Verdict:
        """Judge each equation, by `validation_` or by the result of `validate` on a third table."""
        if validation is not None or self._fitted.verdict is None:
            try:
                verdict = self._verdict(validation or self.validation_)
            except InputError as error:
                table = pd.DataFrame(
                    np.nan, list(self._fitted.structure.equations), ["q2", "p_value"]
                )
                verdict = Verdict(table, "no validation", [f"Validation was left out. {error}"])
            self.model_ = replace(self.model_, verdict=verdict)
        assert self.model_.verdict is not None
        return self.model_.verdict

    def choice_for(self, job: Job) -> Choice | None:
        """What tuning chose, if this model was fitted with the settings and columns of `job`."""
        if "_job" not in vars(self):
            return None
        ours, theirs = self._job.request, job.request
        same = all(
            value is ours.origin.settings[key] for key, value in theirs.origin.settings.items()
        )
        return (
            self._choice
            if same and ours.setup.dataset.schema == theirs.setup.dataset.schema
            else None
        )

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The lower and upper ends of CV+ intervals, each shaped as `predict` is."""
        self._calibrate()
        lower, upper = self._fitted.predict_interval(self._new(X), level)
        return self._shaped(lower, X), self._shaped(upper, X)

    def summary(self) -> Summary:
        self.assess()
        return super().summary()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model with its honest error and what its intervals need."""
        self.assess()
        with suppress(InputError):  # Rows too few to validate still make a model worth saving.
            self._calibrate()
        super().save(path)

    @property
    def _remembered(self) -> Tuning:
        tuning = self._fitted.tuning
        assert tuning is not None
        return tuning

    def _calibrate(self) -> None:
        if self._fitted.intervals is None:
            if "_job" not in vars(self):
                raise ModelError("This model was saved without intervals. Its summary says why.")
            self.model_ = replace(self.model_, intervals=self.validation_.held_out.intervals())

    def _tuning(self, job: Job, choice: Choice) -> Tuning:
        schema, recipe = choice.learnt.schema, choice.learnt.schema.recipe
        settings, defaults = job.request.origin.settings, vars(THEMECV())
        params = {
            name: settings[name] for name in _PASSED_ON if settings[name] is not defaults[name]
        }
        params |= settings_of(schema, choice.shown)
        params |= {"preprocess": recipe.as_setting()}
        if products := schema.structure.products:
            params["products"] = {theme: list(own.pairs) for theme, own in products.items()}
        tables = None
        if choice.path is not None:
            tables = path_tables(
                roughly(choice.setup), job.rows, choice.path, choice.method, MOST_ROWS_FOR_PATH_R2
            )
        return Tuning(params, tables, len(choice.blend.weights))

    def _verdict(self, validation: Validation) -> Verdict:
        job, notices = self._job, list(validation.notices)
        dataset, groups = job.procedure.setup.dataset, job.procedure.groups
        # The transforms that tuning chose would carry its optimism into the test.
        preparation = job.procedure.setup.learn(job.rows).preparation(dataset.gappy_themes)
        p_values = []
        for dependent in dataset.schema.structure.equations:
            units = Units.of(dataset, preparation, dependent, job.rows, groups)
            p_values.append(against_chance(units, dependent, PERMUTATIONS, job.procedure.seed))
            if np.isnan(p_values[-1]):
                notices.append(too_few(dependent, units, groups is not None))
        return Verdict(validation.comparison.assign(p_value=p_values), validation.method, notices)
