"""From errors to Q², RMSE and relative error, by column, by equation and overall."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, blocks
from ..core.layout import ROUNDING
from ..preprocessing.dataset import Dataset
from ..preprocessing.schema import Schema


class Errors(NamedTuple):
    """Weighted sums over rows, of shape (..., q)."""

    squared: Floats
    absolute: Floats

    @classmethod
    def total(cls, parts: "list[Errors]") -> "Errors":
        return cls(*(reduce(np.add, own) for own in zip(*parts, strict=True)))


def errors_of(predicted: Floats, measured: Floats, weights: Floats) -> Errors:
    """Sum the errors of predictions (..., m, q). A cell that was not measured adds nothing."""
    gaps = np.abs(predicted - measured)
    np.copyto(gaps, 0.0, where=np.isnan(measured))
    return Errors(weights @ (gaps * gaps), weights @ gaps)


@dataclass(frozen=True)
class Yardstick:
    """What errors on some rows are measured against. Each array is NaN where it is undefined."""

    schema: Schema
    weight: Floats  # (q,) of the measured cells
    spread: Floats  # (q,) their sum of squares about their mean
    magnitude: Floats  # (q,) their sum of absolute values

    @classmethod
    def of(cls, dataset: Dataset, rows: Ints) -> "Yardstick":
        """A row that is held out several times comes that often in `rows`."""

        def sums(about: Floats) -> Floats:
            total = np.zeros((4, len(about)))
            for part in blocks(rows, len(about)):
                measured = dataset.measured[part]
                seen = ~np.isnan(measured)
                offsets = np.where(seen, measured - about, 0.0)
                sizes = np.where(seen, np.abs(measured), 0.0)
                total += dataset.weights[part] @ np.array([seen, offsets, offsets**2, sizes])
            return total

        weight, total, _, magnitude = sums(np.zeros(dataset.measured.shape[1]))
        weight = _positive(weight)
        mean = total / weight
        _, rest, squares, _ = sums(mean)
        spread = squares - rest**2 / weight  # Takes out the rounding error of the mean.
        spread[~(spread > weight * (ROUNDING * mean) ** 2)] = np.nan
        return cls(dataset.schema, weight, spread, _positive(magnitude))

    def unexplained(self, errors: Errors) -> Floats:
        """1 - Q² of each column."""
        return errors.squared / self.spread

    def rmse(self, errors: Errors) -> Floats:
        return np.sqrt(errors.squared / self.weight)

    def relative(self, errors: Errors) -> Floats:
        return errors.absolute / self.magnitude

    def by_equation(self, by_column: Floats) -> Floats:
        """Means (..., equations) in the user's order. A constant column is left out."""
        varying = np.where(np.isnan(self.spread), np.nan, by_column)
        spans = [self.schema.response_spans[theme] for theme in self.schema.structure.equations]
        return np.stack([mean_of_known(varying[..., span]) for span in spans], axis=-1)

    def overall(self, by_column: Floats) -> Floats:
        return mean_of_known(self.by_equation(by_column))

    def error(self, errors: Errors) -> Floats:
        """A model's error: 1 - Q², averaged within each equation and then over equations."""
        return self.overall(self.unexplained(errors))


def mean_of_known(values: Floats) -> Floats:
    """The mean along the last axis without NaN; NaN, and no warning, where nothing is left."""
    known = ~np.isnan(values)
    return np.where(known, values, 0.0).sum(axis=-1) / _positive(known.sum(axis=-1))


def _positive(values: np.ndarray) -> Floats:
    return np.where(values > 0, values, np.nan)
