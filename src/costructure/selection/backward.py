"""Choose each theme's number of components by backward selection."""

from dataclasses import dataclass, replace
from typing import Any

from ..checks import one_of
from ..errors import ModelError
from ..estimator import THEME, fit_as_given
from ..fitted.assembly import rank_notices
from ..fitted.tuning import PathTables
from ..resampling.folds import Folds
from ..settings import candidate_of
from ..text import Summary, bullets, summary_of
from .descent import RULES, Judge, descend
from .procedure import require_variation
from .requests import job_of
from .tables import path_tables, settings_of


@dataclass(frozen=True, eq=False)
class BackwardSelection(PathTables):
    """The whole path, and the chosen model fitted to the data."""

    best_model: THEME
    n_fits: int
    notices: list[str]

    def summary(self) -> Summary:
        return summary_of(self.text(), bullets("Notices", self.notices))

    def __repr__(self) -> str:
        return self.summary()


def backward_selection(
    model: THEME,
    data: Any,
    y: Any = None,
    *,
    by: str = "prediction",
    cv: Any = None,
    groups: Any = None,
    test: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> BackwardSelection:
    """From the model's counts, drop one component at a time, and keep the best model on the way.

    At each step `by` picks the smaller model with the lowest error ("prediction"), the highest
    criterion ("criterion"), or the least loss of its theme's variance ("structure"). Errors come
    from a `test` table if there is one, and otherwise as in `cross_validate`. The chosen model has
    the lowest error on the path, and a tie goes to the smaller one.
    """
    one_of("by", by, RULES)
    if not isinstance(model, THEME):
        raise ModelError(f"The model must be a THEME, not a {type(model).__name__}.")
    if test is not None and cv is not None:
        raise ModelError("Give `cv` or a `test` table, not both.")
    job = job_of(model, data, y, groups, sample_weight, test)
    request, setup = job.request, job.procedure.setup
    if setup.dataset.schema.structure.screened:
        raise ModelError("Give the products as pairs, or let THEMECV both screen and select.")
    splits = job.splits(cv, random_state) if test is None else job.procedure.splits(job.rows)
    judge = Judge(Folds(setup, splits, n_jobs))
    require_variation(judge.yardstick)

    schema, tally = setup.dataset.schema, judge.folds.tally
    start = candidate_of(schema.structure, request.origin.settings)
    training = setup.learn(job.rows).training
    notices = rank_notices(schema, start.counts[0], training.ranks)
    path = descend(judge, training, start, by)
    n_fits = tally.fits

    counts = settings_of(schema, path.models.subset([path.best]))["n_components"]
    settings: dict[str, Any] = request.origin.settings | {"n_components": counts}
    chosen = request._replace(origin=replace(request.origin, settings=settings))
    best_model = THEME(**settings).adopt(fit_as_given(chosen, tally))
    tally.warn()
    tables = path_tables(setup, job.rows, path, splits.description)
    return BackwardSelection(
        **vars(tables), best_model=best_model, n_fits=n_fits, notices=notices + judge.folds.notices
    )
