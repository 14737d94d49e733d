"""Compress training rows that first need their gaps filled, or their product terms built."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Rows, blocks, spread_sample
from ..core.compression import Compressed, compress, scales
from ..core.filling import fill_training
from ..core.moments import centre
from ..core.regression import Gaps
from ..preprocessing.dataset import Dataset
from ..preprocessing.preparation import Preparation, multiply

LEAST_CELLS = 200  # Of each column in a sample, however seldom it was measured.


class Completed(NamedTuple):
    data: Compressed
    gaps: Gaps | None  # Of the responses.
    retained: Floats  # As in `Preparation`.


@dataclass(frozen=True)
class Prepared:
    """Rows that are filled as they are read, as new rows are."""

    dataset: Dataset
    preparation: Preparation

    @property
    def shape(self) -> tuple[int, ...]:
        return self.dataset.values.shape

    def __getitem__(self, rows: Ints, /) -> Floats:
        values = self.preparation.apply(self.dataset, rows, cap=False)
        np.copyto(values, self.preparation.mean, where=np.isnan(values))
        return values


def complete_at_once(dataset: Dataset, cleaned: Rows, rows: Ints) -> Completed:
    schema, values, weights = dataset.schema, cleaned[rows], dataset.weights[rows]
    shares, known = weights / weights.sum(), ~np.isnan(values)
    for theme in dataset.gappy_themes:
        own = np.ascontiguousarray(values[:, schema.spans[theme]])
        fill_training(own, shares, schema.recipe.fill[theme] == "low-rank")
        values[:, schema.spans[theme]] = own
    if schema.terms.size:
        mean, variance = centre(np.array(values, order="F"), shares)[:2]
        deviation = scales(mean, variance, *schema.layout)[2]
        values[:, schema.terms[0]] = multiply(schema, values - mean, deviation)
    data = compress(values, np.arange(len(values)), weights, schema.layout)
    return _completed(data, [_account(dataset, data, values, known, shares)])


def complete_in_blocks(
    dataset: Dataset, cleaned: Rows, rows: Ints, preparation: Preparation
) -> Completed:
    filled, total = Prepared(dataset, preparation), dataset.weights[rows].sum()
    data = compress(filled, rows, dataset.weights, dataset.schema.layout)
    accounts = [
        _account(dataset, data, filled[own], ~np.isnan(cleaned[own]), dataset.weights[own] / total)
        for own in blocks(rows, filled.shape[1])
    ]
    return _completed(data, accounts)


def telling_sample(values: Rows, rows: Ints) -> Ints:
    """Evenly spaced rows, and more where those would hold too little of some column."""
    found = [spread_sample(rows)]
    seen = np.sum([(~np.isnan(values[own])).sum(0) for own in blocks(found[0], values.shape[1])], 0)
    for own in blocks(rows, values.shape[1]):
        if not (wanting := seen < LEAST_CELLS).any():
            break
        known = ~np.isnan(values[own][:, wanting])
        found.append(own[known.any(axis=1)])
        seen[wanting] += known.sum(axis=0)
    return np.unique(np.concatenate(found))


class _Account(NamedTuple):
    """What some rows add to each column's measured weight and squares, and to the gaps."""

    sums: Floats  # (2, p)
    gaps: Gaps


def _account(
    dataset: Dataset, data: Compressed, values: Floats, known: np.ndarray, shares: Floats
) -> _Account:
    responses, centred = dataset.schema.responses, values - data.mean
    missing = ~known[:, responses]
    rows = np.flatnonzero(missing.any(axis=1))
    standard = centred[rows][:, responses] * data.inverse_scale[responses]
    filled = np.where(missing[rows], standard, np.nan).T
    sums = np.array([shares @ known, shares @ (centred**2 * known)])
    return _Account(sums, Gaps(data.coordinates(centred[rows]), shares[rows], filled))


def _completed(data: Compressed, accounts: list[_Account]) -> Completed:
    weight, squares = np.sum([own.sums for own in accounts], axis=0)
    retained = np.ones(len(squares))
    np.divide(data.deviation**2 * weight, squares, out=retained, where=squares * data.scale > 0)
    coordinates, shares, filled = zip(*(own.gaps for own in accounts), strict=True)
    if not any(map(len, shares)):
        return Completed(data, None, retained)
    filled_together = np.ascontiguousarray(np.hstack(filled))
    return Completed(
        data, Gaps(np.vstack(coordinates), np.hstack(shares), filled_together), retained
    )
