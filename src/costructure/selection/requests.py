"""From the arguments of a public function to a procedure on arrays."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Ints
from ..base import BaseTHEME, Request
from ..checks import seed_of
from ..errors import DataError, ModelError
from ..preprocessing.encoding import encode
from ..preprocessing.table import table_of
from ..resampling.splits import Splits, group_codes, make_splits
from .procedure import Procedure
from .search import search_of


class Job(NamedTuple):
    """The procedure's data set holds the training `rows`, and then those of any further tables."""

    request: Request
    procedure: Procedure
    rows: Ints

    def splits(self, cv: Any, random_state: Any) -> Splits:
        dataset, groups = self.procedure.setup.dataset, self.procedure.groups
        y = dataset.measured[:, 0] if hasattr(cv, "split") else None
        return make_splits(cv, self.rows, groups, seed_of(random_state), y)

    def followed_by(self, data: Any, sample_weight: Any) -> tuple["Job", Ints]:
        """This job with another table's rows after its own, and those rows' numbers."""
        setup, table, groups = self.procedure.setup, table_of(data), self.procedure.groups
        if len(table) == 0:
            raise DataError("A test or validation table has no rows.")
        named = isinstance(sample_weight, str) and sample_weight in table.places
        more = encode(table, setup.dataset.schema, sample_weight if named else None)
        both = setup.dataset.followed_by(more)
        if groups is not None:
            groups = np.concatenate([groups, groups.max() + 1 + more.rows])
        procedure = replace(self.procedure, setup=replace(setup, dataset=both), groups=groups)
        return self._replace(procedure=procedure), both.rows[len(setup.dataset) :]


def kept_job(model: Any) -> Job | None:
    """The job that a THEMECV was fitted by, with its rows. A THEME or a loaded model has none."""
    job: Job | None = vars(model).get("_job")
    return job


def job_of(model: Any, data: Any, y: Any, groups: Any, sample_weight: Any, test: Any = None) -> Job:
    if not isinstance(model, BaseTHEME):
        raise ModelError(f"The model must be a THEME or a THEMECV, not a {type(model).__name__}.")
    request = data if isinstance(data, Request) else model.request(data, y, sample_weight, groups)
    setup, settings = request.setup, request.origin.settings
    search = search_of(setup.dataset.schema.structure, settings)
    codes = group_codes(request.table, groups)
    # Forgetting a tuned model's groups would leak, and forgetting its weights would test another.
    if (earlier := kept_job(model)) and _same_rows(earlier.request, request):
        if groups is None and earlier.procedure.groups is not None:
            codes = earlier.procedure.groups[earlier.rows]
        if sample_weight is None and request is not earlier.request:
            weights = earlier.request.setup.dataset.weights
            setup = replace(setup, dataset=replace(setup.dataset, weights=weights))
            request = request._replace(setup=setup)
    cv = settings.get("cv")
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        cv = _among_weighted(cv, setup.dataset.weights > 0)
    procedure = Procedure(setup, search, codes, cv, setup.system.seed)
    job = Job(request, procedure, setup.dataset.rows)
    if test is None:
        return job
    job, rows = job.followed_by(test, sample_weight)
    return job._replace(procedure=replace(job.procedure, test=rows))


def _same_rows(first: Request, second: Request) -> bool:
    a, b = first.setup.dataset, second.setup.dataset
    return a.index.equals(b.index) and np.array_equal(a.measured, b.measured, equal_nan=True)


def _among_weighted(splits: Iterable[Any], kept: np.ndarray) -> list[tuple[Ints, Ints]]:
    """Renumber a list of splits, since tuning leaves out the rows of no weight."""
    places = np.cumsum(kept) - 1
    try:
        pairs = [(places[a][kept[a]], places[b][kept[b]]) for a, b in splits]
    except (IndexError, TypeError, ValueError) as error:
        raise ModelError(
            f"A list given as `cv` must hold (train, test) pairs of positions below {len(kept)}."
        ) from error
    return [(train, test) for train, test in pairs if len(test)]
