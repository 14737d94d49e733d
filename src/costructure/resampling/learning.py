"""Everything that a fit learns from its training rows, before any candidate is tried."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Floats, Ints, Rows
from ..core.compression import Compressed, compress, compress_moments
from ..core.filling import factor_lengths
from ..core.fitting import System, Training
from ..core.moments import Moments
from ..core.regression import Gaps
from ..errors import DataError
from ..preprocessing.cleaning import Cleaner, learn_cleaner
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Factors, Preparation
from ..preprocessing.schema import Schema
from ..text import counted
from .completing import complete_at_once, complete_in_blocks, telling_sample

MOST_ROWS_AT_ONCE = 60_000
MOST_REMEMBERED, ROWS_PER_COLUMN_TO_REMEMBER = 12, 200  # Each takes at most 1% of its rows' room.

# An analysis learns from all rows, and from each outer fold's, several times.
_remembered: WeakKeyDictionary[Dataset, dict[bytes, Compressed]] = WeakKeyDictionary()


class Learnt(NamedTuple):
    schema: Schema
    cleaner: Cleaner
    data: Compressed
    training: Training
    retained: Floats

    def preparation(self, themes: Iterable[str]) -> Preparation:
        """How to prepare new rows, which may have gaps in `themes`."""
        order, factors = self.schema.structure.order, {}
        for theme in themes:
            if own := self.factors(theme):
                loadings = self.data.to_columns(order.index(theme), own.loadings)
                factors[theme] = Factors(loadings, own.noise)
        return self.filling_by(factors)

    def factors(self, theme: str) -> Factors | None:
        """What fills a theme's gaps, still on its axes. None stands for the means."""
        schema, data = self.schema, self.data
        if schema.recipe.fill[theme] != "low-rank" or len(schema.names[theme]) == 1:
            return None
        sigma = data.sigma[data.own(schema.structure.order.index(theme))]
        varying = int(np.count_nonzero(data.scale[schema.spans[theme]]))
        lengths, noise = factor_lengths(sigma, float(sigma @ sigma), varying, data.rows)
        return Factors(np.eye(len(sigma), len(lengths)) * lengths, noise)

    def filling_by(self, factors: dict[str, Factors]) -> Preparation:
        schema, data = self.schema, self.data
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

        def learnt(data: Compressed, gaps: Gaps | None, retained: Floats) -> Learnt:
            own = cleaner or Cleaner.plain(data.smallest, data.high)
            return Learnt(schema, own, data, Training(data, self.system, gaps), retained)

        ones = np.ones(len(schema.labels))
        if moments is not None:
            return learnt(compress_moments(moments, schema.layout, len(rows)), None, ones)
        if not (dataset.gappy_themes or schema.terms.size):
            return learnt(_compressed(dataset, values, rows), None, ones)
        if len(rows) <= max(MOST_ROWS_AT_ONCE, 10 * len(ones)):
            return learnt(*complete_at_once(dataset, values, rows))
        # A sample shows how to fill the rest. Products need their parents' final means and scales.
        found = learnt(*complete_at_once(dataset, values, telling_sample(values, rows)))
        for _ in range(2 if schema.terms.size else 1):
            preparation = found.preparation(dataset.gappy_themes)
            found = learnt(*complete_in_blocks(dataset, values, rows, preparation))
        return found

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


def _compressed(dataset: Dataset, values: Rows, rows: Ints) -> Compressed:
    """A tall table's rows are read once, however often they are learnt from."""
    if len(rows) <= max(MOST_ROWS_AT_ONCE, ROWS_PER_COLUMN_TO_REMEMBER * values.shape[1]):
        return compress(values, rows, dataset.weights, dataset.schema.layout)
    known, key = _remembered.setdefault(dataset, {}), sha256(rows.data).digest()
    found = known.get(key) or compress(values, rows, dataset.weights, dataset.schema.layout)
    if len(known) < MOST_REMEMBERED:
        known[key] = found
    return found
