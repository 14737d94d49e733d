"""CV+ prediction intervals (Barber, Candès, Ramdas and Tibshirani 2021).

Each training row brings its held-out error, and the model that did not see it. An interval's ends
are quantiles, over those rows, of that model's prediction less and plus that error.
"""

import warnings
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..arrays import Floats, Ints
from ..checks import share
from ..errors import DataWarning
from ..preprocessing.dataset import Dataset
from .paths import along_paths
from .predictor import Predictor
from .remarks import lacking_themes
from .solution import Solution

# With more rows than this the folds' models hardly differ, and the final one stands in for them.
MOST_ROWS_FOR_FOLDS = 500
BLOCK_CELLS = 1 << 21


@dataclass(frozen=True, eq=False)
class Intervals:
    predictors: list[Predictor]
    fold: Ints  # (n,) the predictor that did not see each row
    errors: Floats  # (2, n, q) absolute, with intermediate themes measured and predicted
    weights: Floats  # (n,) summing to the number of independent rows or groups
    unit: str

    def around(self, predicted: Floats, dataset: Dataset, level: float) -> tuple[Floats, Floats]:
        """The lower and upper ends (m, q) for new rows, whose predictions they always include."""
        level = share("level", level)
        lower, upper = np.full((2, *predicted.shape), np.nan)
        chained, size = (
            _chained(dataset),
            BLOCK_CELLS // (len(self.predictors) * lower.shape[1] + 500),
        )
        for start in range(0, len(dataset), max(size, 1)):
            rows = dataset.rows[start : start + max(size, 1)]
            by_fold = np.array([own.predict(dataset, rows) for own in self.predictors])
            for j in range(lower.shape[1]):
                for kind in np.unique(chained[rows, j]):
                    own = chained[rows, j] == kind
                    centres = by_fold[:, own, j].T if self.predictors else predicted[rows[own], j]
                    ends = self._ends(centres, self.errors[kind, :, j], level)
                    lower[rows[own], j], upper[rows[own], j] = ends
        if np.isnan(lower).any():
            least = np.ceil(level / (1 - level) - 1e-9)
            warnings.warn(
                f"A {level * 100:g}% interval needs at least {least:.0f} "
                f"measured training {self.unit}s. These are too few, so it is left out. "
                "Ask for a lower level.",
                DataWarning,
                stacklevel=4,
            )
        return np.minimum(lower, predicted), np.maximum(upper, predicted)

    def reaches(self, response: int, level: float) -> bool:
        """Whether a response was measured in enough rows for an interval at this level."""
        weight = self.weights[~np.isnan(self.errors[0, :, response])].sum()
        return bool(_needed(weight, level) <= weight)

    def _ends(self, centres: Floats, errors: Floats, level: float) -> tuple[Floats, Floats]:
        seen = ~np.isnan(errors)
        weights, errors = self.weights[seen], errors[seen]
        needed = _needed(weights.sum(), level)
        if needed > weights.sum():
            return np.full(len(centres), np.nan), np.full(len(centres), np.nan)
        if not self.predictors:
            reach = _quantile(errors[None], weights, needed)
            return centres - reach, centres + reach
        centres = centres[:, self.fold[seen]]
        upper = _quantile(centres + errors, weights, needed)
        return -_quantile(errors - centres, weights, needed), upper


def widen_for_lacking(
    solution: Solution,
    dataset: Dataset,
    predicted: Floats,
    ends: tuple[Floats, Floats],
    level: float,
) -> None:
    """A theme that a row lacks could have been anything, so add its effect's spread, in place.

    That spread is not in the units of a transformed response, whose interval is left out.
    """
    predictor, schema = solution.predictor, solution.predictor.schema
    structure, cleaner = schema.structure, predictor.preparation.cleaner
    themes = [theme for theme in structure.predictors if theme not in structure.equations]
    if not (lacking := lacking_themes(dataset, themes)):
        return
    slopes = {dependent: predictor.by_theme(dependent) for dependent in structure.equations}
    direct, _, total = along_paths(structure, solution.whitened_slopes, slopes)
    variance, chained = np.zeros(predicted.shape), _chained(dataset)
    for dependent, span in schema.response_spans.items():
        for theme in sorted(lacking.keys() & total[dependent].keys()):
            near, far = ((own[dependent][theme] ** 2).sum(axis=0) for own in (direct, total))
            variance[lacking[theme], span] += np.where(chained[lacking[theme], span], far, near)
    transformed = np.isin(schema.responses, np.concatenate([cleaner.logged, cleaner.powered]))
    variance[(variance > 0) & transformed] = np.nan
    reach = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(variance)
    for end, side in zip(ends, (-1, 1), strict=True):
        np.copyto(end, predicted + side * np.hypot(end - predicted, reach), where=variance != 0)


def _needed(weight: float, level: float) -> float:
    return level * (weight + 1) - 1e-9


def _quantile(values: Floats, weights: Floats, needed: float) -> Floats:
    """In each row, the least value at or below which lies the weight `needed`."""
    order = np.argsort(values, axis=1)
    place = np.argmax(np.cumsum(weights[order], axis=1) >= needed, axis=1)
    rows = np.arange(len(values))
    return values[rows, order[rows, place]]


def _chained(dataset: Dataset) -> Ints:
    """1 for each row and response (m, q) that rests on a predicted theme."""
    schema, structure = dataset.schema, dataset.schema.structure
    chained = np.zeros((len(dataset), len(schema.responses)), dtype=np.int64)
    for theme, rows in lacking_themes(dataset, structure.intermediates).items():
        for dependent, predictors in structure.equations.items():
            if theme in predictors:
                chained[rows, schema.response_spans[dependent]] = 1
    return chained
