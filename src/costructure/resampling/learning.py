"""Everything that a fit learns from its training rows, before any candidate is tried."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Rows
from ..core.compression import Compressed, compress, compress_moments, scales
from ..core.filling import factor_lengths, fill_training
from ..core.fitting import System, Training
from ..core.moments import Moments, centre
from ..core.regression import Gaps
from ..errors import DataError
from ..preprocessing.cleaning import Cleaner, learn_cleaner
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Factors, Preparation, multiply
from ..preprocessing.schema import Schema
from ..text import counted


class Learnt(NamedTuple):
    schema: Schema
    cleaner: Cleaner
    data: Compressed
    training: Training
    retained: Floats

    def preparation(self, themes: Iterable[str]) -> Preparation:
        """How to prepare new rows, which may have gaps in `themes`."""
        schema, data = self.schema, self.data
        factors = {}
        for theme in themes:
            if schema.recipe.fill[theme] == "low-rank" and len(schema.names[theme]) > 1:
                r = schema.structure.order.index(theme)
                sigma = data.sigma[data.own(r)]
                varying = int(np.count_nonzero(data.scale[schema.spans[theme]]))
                lengths, noise = factor_lengths(sigma, float(sigma @ sigma), varying, data.rows)
                loadings = data.to_columns(r, np.eye(len(sigma), len(lengths)) * lengths)
                factors[theme] = Factors(loadings, noise)
        return Preparation(
            schema,
            self.cleaner,
            data.mean,
            data.scale,
            data.deviation,
            self.retained,
            data.low,
            data.high,
            factors,
        )


@dataclass(frozen=True)
class Cleaned:
    """Rows that are cleaned as they are read."""

    dataset: Dataset
    cleaner: Cleaner

    @property
    def shape(self) -> tuple[int, ...]:
        return self.dataset.values.shape

    def __getitem__(self, rows: Ints, /) -> Floats:
        return self.cleaner.apply(self.dataset, rows)


@dataclass(frozen=True)
class Setup:
    """A data set and the equations to fit to it."""

    dataset: Dataset
    system: System

    @property
    def is_plain(self) -> bool:
        """Whether a row's values are the same in every fold."""
        dataset = self.dataset
        return not (dataset.needs_cleaning or dataset.gappy_themes or dataset.schema.terms.size)

    def learn(self, rows: Ints, moments: Moments | None = None) -> Learnt:
        """Learn from some rows. For plain data, their `moments` may be known already."""
        dataset, schema = self.dataset, self.dataset.schema
        rows = self.weighted(rows)
        if len(rows) < 2:
            raise DataError(
                f"A fit needs 2 rows with weight, in every fold too, but got "
                f"{counted(len(rows), 'sample')}."
            )
        cleaner = learn_cleaner(dataset, rows) if dataset.needs_cleaning else None
        values: Rows = dataset.values if cleaner is None else Cleaned(dataset, cleaner)
        gaps, retained = None, np.ones(len(schema.labels))
        if moments is not None:
            data = compress_moments(moments, schema.layout, len(rows))
        elif dataset.gappy_themes or schema.terms.size:
            data, gaps, retained = _complete_and_compress(
                dataset, values[rows], dataset.weights[rows]
            )
        else:
            data = compress(values, rows, dataset.weights, schema.layout)
        cleaner = cleaner or Cleaner.plain(data.smallest, data.high)
        return Learnt(schema, cleaner, data, Training(data, self.system, gaps), retained)

    def transformed(self, transforms: dict[str, str]) -> "Setup":
        """The same, with other transforms for some themes."""
        schema = self.dataset.schema
        recipe = replace(schema.recipe, transform=schema.recipe.transform | transforms)
        return self if recipe == schema.recipe else self.under(replace(schema, recipe=recipe))

    def under(self, schema: Schema) -> "Setup":
        return replace(self, dataset=self.dataset.under(schema))

    def weighted(self, rows: Ints) -> Ints:
        weights: Floats = self.dataset.weights
        return rows[weights[rows] > 0]


def _complete_and_compress(
    dataset: Dataset, values: Floats, weights: Floats
) -> tuple[Compressed, Gaps | None, Floats]:
    schema, shares = dataset.schema, weights / weights.sum()
    known = ~np.isnan(values)
    missing = ~known[:, schema.responses]
    for theme in dataset.gappy_themes:
        own = np.ascontiguousarray(values[:, schema.spans[theme]])
        fill_training(own, shares, schema.recipe.fill[theme] == "low-rank")
        values[:, schema.spans[theme]] = own
    if schema.terms.size:
        mean, variance = centre(np.array(values, order="F"), shares)[:2]
        deviation = scales(mean, variance, *schema.layout)[2]
        values[:, schema.terms[0]] = multiply(schema, values - mean, deviation)
    data = compress(values, np.arange(len(values)), weights, schema.layout)
    squares = shares @ ((values - data.mean) ** 2 * known)
    retained, varies = np.ones(len(squares)), squares * data.scale > 0
    np.divide(data.deviation**2 * (shares @ known), squares, out=retained, where=varies)
    rows = np.flatnonzero(missing.any(axis=1))
    if len(rows) == 0:
        return data, None, retained
    centred = values[rows] - data.mean
    standard = (centred * data.inverse_scale)[:, schema.responses]
    filled = np.ascontiguousarray(np.where(missing[rows], standard, np.nan).T)
    return data, Gaps(data.coordinates(centred), shares[rows], filled), retained
