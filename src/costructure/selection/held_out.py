"""A whole procedure repeated without each outer fold, and what its models say of that fold."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, blocks, spread_sample
from ..core.baselines import Baseline
from ..core.layout import INDICATOR
from ..errors import DataError, ModelError, listing
from ..fitted.assembly import predictor_of
from ..fitted.intervals import MOST_ROWS_FOR_FOLDS, Intervals
from ..fitted.predictor import Predictor
from ..preprocessing.preparation import Remarks
from ..resampling.folds import Folds, capping_notices
from ..resampling.scoring import Yardstick
from ..resampling.splits import Splits, count_units
from ..resampling.tally import Tally
from ..resampling.workers import run
from .descent import lowest
from .procedure import Procedure

MOST_RESIDUALS = 50_000  # More would not move a quantile.


@dataclass
class HeldOut:
    procedure: Procedure
    splits: Splits
    n_jobs: int | None = None
    tally: Tally = field(default_factory=Tally)
    capped: int = 0

    @classmethod
    def nested(cls, procedure: Procedure, splits: Splits, n_jobs: int | None) -> "HeldOut":
        """For outer folds, whose training rows the procedure may have to split again."""
        if procedure.test is None and isinstance(procedure.cv, list):
            raise ModelError(
                "The model's `cv` is a list of splits, which cannot be repeated within a fold. "
                "Give a number of folds or a splitter."
            )
        tunes = procedure.test is None and not procedure.search.is_fixed
        if tunes and count_units(splits.rows, procedure.groups) < 3:
            unit = "rows" if procedure.groups is None else "groups"
            raise DataError(f"Nested cross-validation needs at least 3 {unit}.")
        return cls(procedure, splits, n_jobs)

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate(self.splits.tests)

    @cached_property
    def predictors(self) -> list[Predictor]:
        shared, folds = (self.procedure, self.splits), range(len(self.splits))
        found = run(_refit, shared, folds, n_jobs=self.n_jobs, label="Validating")
        self.tally.merge(*(tally for _, tally in found))
        return [predictor for predictor, _ in found]

    @property
    def notices(self) -> list[str]:
        return self.tally.notices + capping_notices(self.capped)

    def predictions(self, *, end_to_end: bool = False) -> Floats:
        dataset, parts, self.capped = self.procedure.setup.dataset, [], 0
        for predictor, test in zip(self.predictors, self.splits.tests, strict=True):
            remarks = Remarks()
            parts.append(predictor.predict(dataset, test, remarks, end_to_end=end_to_end))
            self.capped += remarks.capped_predictors(predictor.schema)
        return np.concatenate(parts)

    def oddities(self) -> list[str]:
        """Sentences on the held-out cells that their folds had seen nothing like."""
        dataset, far, unseen = self.procedure.setup.dataset, list[str](), list[str]()
        for predictor, test in zip(self.predictors, self.splits.tests, strict=True):
            schema, preparation, remarks = predictor.schema, predictor.preparation, Remarks()
            used = schema.places(*schema.structure.predictors)
            absent = (schema.layout.scaling == INDICATOR) & (preparation.high == 0)
            for rows in blocks(test, len(absent)):
                remarks.note(
                    "unseen", rows, absent & (preparation.apply(dataset, rows, remarks) == 1)
                )
            for kind, found in (("far", far), ("unseen", unseen)):
                found += [
                    f"{schema.sources[j]} in row {dataset.index[row]}"
                    for row, j in zip(*remarks.of(kind), strict=True)
                    if j in used
                ]
        said = {
            "Held out far beyond the training range, and not capped": far,
            "Held out with a level that its fold never saw": unseen,
        }
        return [f"{what}: {listing(cells)}." for what, cells in said.items() if cells]

    def rivals(self, baselines: dict[str, Baseline]) -> dict[str, Floats]:
        """Held-out predictions of other methods, with our folds and each fold's preprocessing."""
        transforms = [own.schema.recipe.transform for own in self.predictors]
        shared = self.procedure, self.splits, baselines
        found = run(
            _rivals, shared, list(enumerate(transforms)), n_jobs=self.n_jobs, label="PLS and ridge"
        )
        return {name: np.concatenate([own[name] for own in found]) for name in baselines}

    def intervals(self) -> Intervals:
        dataset, groups = self.procedure.setup.dataset, self.procedure.groups
        most = -(-MOST_RESIDUALS // len(self.splits))
        tests = [
            spread_sample(self.procedure.setup.weighted(own), most) for own in self.splits.tests
        ]
        pairs = list(zip(self.predictors, tests, strict=True))
        predicted = np.array(
            [
                np.concatenate(
                    [own.predict(dataset, test, end_to_end=chained) for own, test in pairs]
                )
                for chained in (False, True)
            ]
        )
        fold, rows = np.repeat(np.arange(len(tests)), list(map(len, tests))), np.concatenate(tests)
        weights = dataset.weights[rows]
        units = len(np.unique(rows if groups is None else groups[rows]))
        return Intervals(
            self.predictors if len(rows) <= MOST_ROWS_FOR_FOLDS else [],
            fold,
            np.abs(predicted - dataset.measured[rows]),
            weights * (units / weights.sum()),
            "row" if groups is None else "group",
        )


def _refit(shared: tuple[Procedure, Splits], number: int) -> tuple[Predictor, Tally]:
    (procedure, splits), tally = shared, Tally()
    return procedure.choose(splits.train(number)).predictor(tally), tally


def _rivals(
    shared: tuple[Procedure, Splits, dict[str, Baseline]], item: tuple[int, dict[str, str]]
) -> dict[str, Floats]:
    (procedure, splits, baselines), (number, transform) = shared, item
    setup, train = procedure.setup.transformed(transform), splits.train(number)
    inner = Folds(setup, replace(procedure, setup=setup).splits(train))
    yardstick = Yardstick.of(setup.dataset, inner.splits.judged_rows)
    learnt, schema, found = setup.learn(train), setup.dataset.schema, {}
    for name, baseline in baselines.items():
        errors = yardstick.by_equation(yardstick.unexplained(inner.errors(baseline)))[0]
        options = baseline.fit(learnt.training).coefficients[0]
        slopes = np.zeros_like(options[0])
        for e, dependent in enumerate(schema.structure.equations):
            span = schema.response_spans[dependent]
            slopes[:, span] = options[lowest(errors[:, e])[0], :, span]
        predictor = predictor_of(learnt, slopes, np.zeros(slopes.shape[1]))
        found[name] = predictor.predict(setup.dataset, splits.tests[number])
    return found
