"""The whole way from training rows to coefficients, tuning included, so that it can be repeated.

1. Take logs of skewed predictors, if that clearly predicts better. Screen for products, if asked.
2. Try a grid of counts and strengths. Every shrinkage comes free with each fit.
3. Select backward from the smallest model that is nearly the best of the grid.
4. Average the coefficients of the near-best models, equation by equation.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, spread_sample
from ..core.fitting import Blend, Candidates
from ..errors import DataError
from ..fitted.assembly import predictor_of
from ..fitted.predictor import Predictor
from ..preprocessing.cleaning import learn_cleaner
from ..resampling.folds import FEW_ROWS, Folds
from ..resampling.learning import Learnt, Setup
from ..resampling.scoring import Errors, Yardstick
from ..resampling.screened import with_screened_pairs
from ..resampling.splits import Splits, count_units, make_splits
from ..resampling.tally import Tally
from .descent import Judge, Path, descend, lowest
from .search import Search

# Ranking candidates needs their errors to a few digits only.
ROUGH_TOL, ROUGH_SWEEPS = 1e-3, 25
# Evidence against a model is rows x (its error / the best error - 1), about twice the log of a
# likelihood ratio. Its weight in the average is exp(-evidence / TEMPERATURE).
NEGLIGIBLE_EVIDENCE = 2.0
TEMPERATURE = 4.0
MOST_EVIDENT_ROWS = 1000  # Beyond this, rows are seldom independent enough to count in full.
MOST_TUNING_ROWS, TUNING_ROWS_PER_COLUMN = 50_000, 50  # More would choose the same settings.
MOST_AVERAGED = 8
LEAST_START = 3
LEAST_SKEWED_SHARE = 0.2


class Choice(NamedTuple):
    """What tuning settled on. `blend` gives the coefficients, and `shown` the components."""

    setup: Setup  # With the chosen transforms and product terms.
    learnt: Learnt
    shown: Candidates
    blend: Blend
    path: Path | None = None
    method: str = ""

    def predictor(self, tally: Tally) -> Predictor:
        slopes, intercepts, converged = self.blend.fit(self.learnt.training)
        tally.add(converged)
        return predictor_of(self.learnt, slopes, intercepts)


@dataclass(frozen=True)
class Procedure:
    setup: Setup
    search: Search
    groups: Ints | None = None
    cv: Any = None
    seed: int = 0
    test: Ints | None = None  # Rows that tune the model in place of cross-validation.

    @property
    def chooses(self) -> bool:
        """Whether any choice is made from the responses."""
        return not self.search.is_fixed or bool(self.setup.dataset.schema.structure.screened)

    def folds(self, rows: Ints) -> Splits:
        rows, cv = self.setup.weighted(rows), self.cv
        if isinstance(cv, int | np.integer):  # An outer fold may leave fewer groups than that.
            cv = min(int(cv), max(count_units(rows, self.groups), 2))
        return make_splits(cv, rows, self.groups, self.seed, self.setup.dataset.measured[:, 0])

    def splits(self, rows: Ints) -> Splits:
        """The splits that tune a model of `rows`."""
        if self.test is not None:
            return Splits(np.union1d(rows, self.test), [self.test], "the test table", [rows])
        rows = self.setup.weighted(rows)
        most = max(MOST_TUNING_ROWS, TUNING_ROWS_PER_COLUMN * self.setup.dataset.values.shape[1])
        if len(rows) > most and (self.cv is None or isinstance(self.cv, int | np.integer)):
            rows = np.sort(np.random.default_rng(self.seed).choice(rows, most, replace=False))
        # So many rows rank the candidates well enough, and spare a pass over tall data for each.
        return replace(self.folds(rows), most_judged=FEW_ROWS)

    def choose(self, rows: Ints, n_jobs: int | None = None) -> Choice:
        search = self.search
        if search.is_fixed:
            only = search.largest
            setup = with_screened_pairs(self.setup, rows, self.groups)
            return Choice(setup, setup.learn(rows), only, Blend.only(only))
        splits = self.splits(rows)
        if self.test is not None:
            require_variation(Yardstick.of(self.setup.dataset, self.test))
        held_out = min(len(np.unique(splits.judged_rows)), MOST_EVIDENT_ROWS)
        setup, judge = self._transformed(rows, splits, held_out, n_jobs)
        if setup.dataset.schema.structure.screened:
            setup = with_screened_pairs(setup, rows, self.groups)
            judge = Judge(Folds(roughly(setup), splits, n_jobs))
        learnt = setup.learn(rows)
        grid = search.grid(learnt.training.ranks, len(rows))
        against = _evidence(judge.error(grid), held_out)
        enough = grid.counts.max(axis=1) >= min(LEAST_START, grid.counts.max())
        size = grid.counts[np.argmax(against <= NEGLIGIBLE_EVIDENCE)]
        size = np.maximum(size, grid.counts[np.argmax(enough)])
        alike = np.flatnonzero((grid.counts == size).all(axis=1))
        start = grid.subset([alike[lowest(against[alike])[0]]])

        rough = learnt.training.under(judge.folds.setup.system)
        path = descend(judge, rough, start, search.by, search.fewest, hurry=True)
        shown = path.models.subset([path.best]).at_shrinkage(path.shrinkages[path.best])
        blend = Blend.only(shown)
        if search.average:
            pool = grid.joined(path.models.subset(range(1, len(path.models.counts))))
            errors = judge.errors(pool)
            # The path's models are many, alike, and picked for these very errors. Half of the
            # weight is kept for the grid, so that they cannot crowd it out.
            parts = (len(grid.counts), len(pool.counts))
            halves = [_weights(errors, size, judge.yardstick, held_out) for size in parts]
            weights = (halves[0] + halves[1]) / 2
            used = np.flatnonzero(weights.any(axis=(1, 2)))
            blend = Blend(pool.subset(used), weights[used])
        return Choice(setup, learnt, shown, blend, path, splits.description)

    def _transformed(
        self, rows: Ints, splits: Splits, held_out: int, n_jobs: int | None
    ) -> tuple[Setup, Judge]:
        """The data as it is, or with its skewed predictors transformed."""
        setups, themes = [self.setup], self.search.may_log
        if themes:
            logged = self.setup.transformed(dict.fromkeys(themes, "auto"))
            places = logged.dataset.schema.places(*themes)
            cleaner = learn_cleaner(logged.dataset, spread_sample(self.setup.weighted(rows)))
            if np.isin(places, cleaner.logged).mean() >= LEAST_SKEWED_SHARE:
                setups.append(logged)
        judges = [Judge(Folds(roughly(setup), splits, n_jobs)) for setup in setups]
        if len(setups) == 1:
            return setups[0], judges[0]
        counts = np.clip([[2], [5]], self.search.fewest, self.search.most)
        probe = self.search.largest.with_counts(counts)
        errors = np.array([judge.error(probe).min() for judge in judges])
        better = int(_evidence(errors, held_out)[0] > NEGLIGIBLE_EVIDENCE)
        return setups[better], judges[better]


def require_variation(yardstick: Yardstick) -> None:
    if np.isnan(yardstick.spread).all():
        raise DataError("No response varies among the held-out rows, so no model can be judged.")


def roughly(setup: Setup) -> Setup:
    system = setup.system
    tol, sweeps = max(system.tol, ROUGH_TOL), min(system.max_sweeps, ROUGH_SWEEPS)
    return replace(setup, system=replace(system, tol=tol, max_sweeps=sweeps))


def _evidence(errors: Floats, rows: int) -> Floats:
    """Against each of some models, by their errors. An undefined error tells nothing."""
    errors = np.nan_to_num(errors, nan=1.0) + 1e-14
    return rows * (errors / errors.min() - 1)


def _weights(errors: Errors, size: int, yardstick: Yardstick, rows: int) -> Floats:
    """Weights (C, S, q) for an average of the first `size` models."""
    schema, by_equation = yardstick.schema, yardstick.by_equation(yardstick.unexplained(errors))
    weights = np.zeros(errors.squared.shape)
    for e, dependent in enumerate(schema.structure.equations):
        own = np.exp(-_evidence(by_equation[:size, :, e], rows) / TEMPERATURE)
        by_model = own.sum(axis=1)
        own[np.argsort(-by_model.round(9), kind="stable")[MOST_AVERAGED:]] = 0.0
        own[by_model < 0.01 * by_model.max()] = 0.0
        weights[:size, :, schema.response_spans[dependent]] = own[..., None] / own.sum()
    return weights
