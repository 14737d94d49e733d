"""Choose each theme's number of components by backward selection."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..base import Request
from ..core.fitting import Candidates
from ..errors import DataError, ModelError
from ..estimator import THEME, fit_as_given
from ..fitted.assembly import rank_notices
from ..preprocessing.encoding import encode
from ..preprocessing.schema import Schema
from ..preprocessing.table import table_of
from ..resampling.folds import Folds
from ..resampling.scoring import Errors, Yardstick
from ..resampling.splits import Splits
from ..settings import candidate_of, one_of
from ..text import Summary, bullets, summary_of, table_text
from .descent import Smaller, descend, last_shares, lowest, with_counts
from .validation import request_of, splits_of

RULES = ("prediction", "criterion", "structure")


@dataclass(frozen=True, eq=False)
class BackwardSelection:
    """The whole path. A model is named by its counts of components, such as 2_1_2."""

    path: pd.DataFrame  # By model: error, r2, relative_error, criterion, chosen.
    counts: pd.DataFrame  # Models x themes.
    by_equation: pd.DataFrame  # By (model, theme): error, r2, relative_error, rmse.
    by_column: pd.DataFrame  # By (model, column): the same.
    best_model: THEME
    method: str
    n_fits: int
    notices: list[str]

    def summary(self) -> Summary:
        chosen = self.path.index[self.path["chosen"]][0]
        shown = self.path.assign(chosen=np.where(self.path["chosen"], "<-", ""))
        return summary_of(
            f"Backward selection chose {chosen}, with errors (1 - Q²) by {self.method}.\n"
            f"A name counts the components of {', '.join(self.counts.columns)}.\n"
            "The chosen model's error is optimistic, because the same rows made the choice.",
            table_text(shown, most=None),
            bullets("Notices", self.notices),
        )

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
    request = request_of(model, data, y, sample_weight)
    setup, schema = request.setup, request.setup.dataset.schema
    structure = schema.structure
    if test is None:
        folds = Folds(setup, splits_of(request, cv, groups, random_state), n_jobs)
    elif cv is None:
        folds = against_test_table(request, test, sample_weight, n_jobs)
    else:
        raise ModelError("Give `cv` or a `test` table, not both.")
    yardstick = Yardstick.of(folds.setup.dataset, np.concatenate(folds.splits.tests))
    if np.isnan(yardstick.spread).all():
        raise DataError("No response varies among the held-out rows, so no model can be judged.")

    asked = candidate_of(structure, request.origin.settings)
    training = setup.learn(setup.dataset.rows).training
    notices = rank_notices(schema, asked.counts[0], training.ranks)
    known: dict[bytes, Errors] = {}

    def errors(counts: Ints) -> Errors:
        if new := [own for own in counts if own.tobytes() not in known]:
            found = folds.errors(with_counts(asked, np.array(new)))
            known.update(
                {own.tobytes(): Errors(*(e[c, 0] for e in found)) for c, own in enumerate(new)}
            )
        return Errors(*map(np.array, zip(*(known[own.tobytes()] for own in counts), strict=True)))

    def cost(smaller: Smaller) -> Floats:
        if by == "prediction":
            return yardstick.error(errors(smaller.options))
        fits = training.fit(
            with_counts(asked, smaller.options if by == "criterion" else smaller.counts[None])
        )
        folds.tally.add(fits.converged)
        if by == "criterion":
            return -fits.criterion
        return last_shares(training, fits.first[0], fits.coordinates[0], smaller.themes)

    start = np.where(setup.system.covariate, 0, np.minimum(asked.counts[0], training.ranks))
    path = descend(structure, start, cost)
    held_out = errors(path)
    best = lowest(yardstick.error(held_out))[-1]
    n_fits = folds.tally.fits

    tables = path_tables(request, with_counts(asked, path), yardstick, held_out, best)
    counts = {theme: int(count) for theme, count in tables[1].iloc[best].items()}
    counts.update({theme: max(counts[theme], 1) for theme in structure.equations})
    settings: dict[str, Any] = request.origin.settings | {"n_components": counts}
    chosen = request._replace(origin=replace(request.origin, settings=settings))
    best_model = THEME(**settings).adopt(fit_as_given(chosen, folds.tally))
    folds.tally.warn()
    method = folds.splits.description
    return BackwardSelection(*tables, best_model, method, n_fits, notices + folds.notices)


def against_test_table(request: Request, test: Any, weights: Any, n_jobs: int | None) -> Folds:
    """One fold that trains on the data and is judged on `test`."""
    dataset, table = request.setup.dataset, table_of(test)
    named = weights if isinstance(weights, str) and weights in table.places else None
    both = dataset.followed_by(encode(table, dataset.schema, named))
    splits = Splits(both.rows, [both.rows[len(dataset) :]], "the test table", [dataset.rows])
    return Folds(replace(request.setup, dataset=both), splits, n_jobs)


def model_names(schema: Schema, counts: Ints) -> pd.DataFrame:
    """Counts (models, R) as a table by theme, indexed by the models' names."""
    table = pd.DataFrame(counts, columns=schema.structure.order)[schema.structure.with_components]
    names = ["_".join(map(str, row)) for row in table.to_numpy().tolist()]
    return table.set_axis(pd.Index(names, name="model"))


def path_tables(
    request: Request, path: Candidates, yardstick: Yardstick, held_out: Errors, best: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The path overall, its counts, and its errors by equation and by column."""
    dataset, schema = request.setup.dataset, request.setup.dataset.schema
    whole = Folds(request.setup, Splits(dataset.rows, [dataset.rows], "", [dataset.rows]))
    residual = Yardstick.of(dataset, dataset.rows).unexplained(whole.errors(path))
    measures = {
        "error": yardstick.unexplained(held_out),
        "r2": 1 - residual[:, 0],
        "relative_error": yardstick.relative(held_out),
        "rmse": yardstick.rmse(held_out),
    }
    counts = model_names(schema, path.counts)
    overall = pd.DataFrame(
        {name: yardstick.overall(values) for name, values in measures.items() if name != "rmse"},
        counts.index,
    )
    overall["criterion"] = whole.learn(0).training.fit(path).criterion
    overall["chosen"] = np.arange(len(counts)) == best

    def long(level: str, labels: list[Any], values: dict[str, Floats]) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([counts.index, labels], names=["model", level])
        return pd.DataFrame({name: own.ravel() for name, own in values.items()}, index)

    by_equation = {name: yardstick.by_equation(values) for name, values in measures.items()}
    by_column = {name: values[:, schema.shown] for name, values in measures.items()}
    return (
        overall,
        counts,
        long("theme", list(schema.structure.equations), by_equation),
        long("column", schema.structure.responses, by_column),
    )
