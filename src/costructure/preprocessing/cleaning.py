"""Replace non-detects and transform columns, by rules learnt on training rows."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, blocks, spread_sample
from ..tables.cells import NUMBER
from .dataset import Dataset, extremes, replace_censored

SKEWED = 1.0
SAMPLE_CELLS, LEAST_SAMPLE_ROWS = 500_000, 3000  # Enough to learn the shape of a column.
_NONE = np.empty(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Cleaner:
    smallest: Floats  # (p,) of the positive measured values
    largest: Floats  # (p,)
    logged: Ints
    powered: Ints
    powers: Floats  # For the powered columns.
    bounds: Floats  # (2, powered) within which a power can be undone

    @classmethod
    def plain(cls, smallest: Floats, largest: Floats) -> "Cleaner":
        return cls(smallest, largest, _NONE, _NONE, np.empty(0), np.empty((2, 0)))

    def apply(self, dataset: Dataset, rows: Ints) -> Floats:
        """A copy of some rows, transformed, in which only gaps are NaN."""
        values = dataset.values[rows]
        for j, kinds in dataset.censored.items():
            replace_censored(values[:, j], kinds[rows], self.smallest[j], self.largest[j])
        if len(self.logged):
            values[:, self.logged] = _log(values[:, self.logged], self.smallest[self.logged])
        if len(self.powered):
            from .transforms import yeo_johnson  # SciPy takes a moment to import.

            values[:, self.powered] = yeo_johnson(values[:, self.powered], self.powers)
        return values

    def undo(self, values: Floats, places: Ints) -> None:
        """Bring values (..., m) of the columns at `places` back to their own units."""
        if len(self.logged):
            own = np.isin(places, self.logged)
            values[..., own] = np.exp(np.minimum(values[..., own], 300.0))
        if len(self.powered):
            from .transforms import undo_yeo_johnson

            own = np.isin(places, self.powered)
            which = np.searchsorted(self.powered, places[own])
            bounded = np.clip(values[..., own], *self.bounds[:, which])
            values[..., own] = undo_yeo_johnson(bounded, self.powers[which])


def _log(values: Floats, smallest: Floats) -> Floats:
    """A zero is a non-detect."""
    return np.log(np.where(values <= 0, np.nan_to_num(smallest / 2, posinf=1.0), values))


def learn_cleaner(dataset: Dataset, rows: Ints) -> Cleaner:
    schema, found = dataset.schema, []
    for part in blocks(rows, dataset.values.shape[1]):
        measured = dataset.values[part]
        for j, kinds in dataset.censored.items():
            measured[kinds[part] != NUMBER, j] = np.nan
        found.append((*extremes(measured), np.fmin.reduce(measured, axis=0)))
    smallest, largest, lowest = np.array(found).transpose(1, 0, 2)
    cleaner = Cleaner.plain(smallest.min(axis=0), largest.max(axis=0))
    logged, powered, either = (schema.transformed(name) for name in ("log", "yeo-johnson", "auto"))
    logged = logged[np.isfinite(cleaner.smallest[logged])]  # A column of zeros stays one.
    if len(powered) + len(either) == 0:
        return replace(cleaner, logged=logged)

    from .transforms import best_powers, skewness, yeo_johnson

    sample = spread_sample(rows, max(SAMPLE_CELLS // len(schema.labels), LEAST_SAMPLE_ROWS))
    lowest = np.fmin.reduce(lowest, axis=0)
    values, weights = cleaner.apply(dataset, sample), dataset.weights[sample]
    skew = skewness(values[:, either], weights)
    negative = lowest[either] < 0
    after = skewness(_log(values[:, either], cleaner.smallest[either]), weights)
    # The margin leaves alone a column of two values, which no transform changes.
    logged = np.union1d(logged, either[~negative & (skew > SKEWED) & (np.abs(after) < 0.99 * skew)])
    powered = np.union1d(powered, either[negative & (np.abs(skew) > SKEWED)])
    if len(powered) == 0:
        return replace(cleaner, logged=logged)
    powers = best_powers(values[:, powered], weights)
    # A power below 0 or above 2 has an asymptote, near which a prediction would be boundless.
    low, high = np.nan_to_num([lowest[powered], cleaner.largest[powered]], neginf=0.0)
    bounds = yeo_johnson(np.array([2 * low - high, 2 * high - low]), powers)
    bounds[0, powers <= 2], bounds[1, powers >= 0] = -np.inf, np.inf
    return replace(cleaner, logged=logged, powered=powered, powers=powers, bounds=bounds)
