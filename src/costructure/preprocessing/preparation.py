"""All that is done to a new row before the coefficients apply: clean, cap, fill."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .cleaning import Cleaner
from .dataset import Dataset
from .recipe import FAR
from .schema import Schema


@dataclass(frozen=True, eq=False)
class Factors:
    """A theme's standardised columns have about the covariance W W' + noise I."""

    loadings: Floats  # (p, k): W
    noise: float


def multiply(schema: Schema, centred: Floats, deviation: Floats) -> Floats:
    """Each product term is the product of its standardised parents."""
    _, left, right = schema.terms
    spread = deviation[left] * deviation[right]
    return centred[:, left] * centred[:, right] / np.where(spread > 0, spread, np.inf)


class Spot(NamedTuple):
    rows: Ints
    columns: Ints


@dataclass
class Remarks:
    """The cells of new rows that were not used as they came, or that deserve doubt."""

    cells: dict[str, list[Spot]] = field(default_factory=lambda: defaultdict(list))

    def note(self, kind: str, rows: Ints, marked: np.ndarray, start: int = 0) -> None:
        if marked.any():
            at, columns = np.nonzero(marked)
            self.cells[kind].append(Spot(rows[at], columns + start))

    def capped_predictors(self, schema: Schema) -> int:
        if "capped" not in self.cells:
            return 0
        return int(
            np.isin(self.of("capped").columns, schema.places(*schema.structure.predictors)).sum()
        )

    def of(self, kind: str) -> Spot:
        spots = self.cells.get(kind) or [Spot(*np.empty((2, 0), dtype=np.int64))]
        return Spot(*map(np.concatenate, zip(*spots, strict=True)))


@dataclass(frozen=True, eq=False)
class Preparation:
    """Every array here describes the cleaned and filled training columns."""

    schema: Schema
    cleaner: Cleaner
    mean: Floats
    scale: Floats  # 0 for a constant
    deviation: Floats
    retained: Floats  # The share of its measured cells' variance that a filled column keeps.
    low: Floats
    high: Floats
    factors: dict[str, Factors]  # A theme without them is filled with means.

    @cached_property
    def inverse_scale(self) -> Floats:
        return np.divide(1.0, self.scale, out=np.zeros_like(self.scale), where=self.scale > 0)

    @cached_property
    def presence(self) -> dict[str, float]:
        """About the share of training rows that had each theme, by the variance that it kept."""
        if (self.retained == 1).all():
            return dict.fromkeys(self.schema.spans, 1.0)
        varying = {
            t: self.retained[span][self.scale[span] > 0] for t, span in self.schema.spans.items()
        }
        return {t: min(float(own.mean()), 1.0) if len(own) else 1.0 for t, own in varying.items()}

    def apply(
        self, dataset: Dataset, rows: Ints, remarks: Remarks | None = None, *, cap: bool = True
    ) -> Floats:
        """A copy of some rows. It is NaN only where a row lacks a whole theme."""
        if self.schema.structure.screened:
            dataset = dataset.under(self.schema)
        values = self.cleaner.apply(dataset, rows)
        caps = self.schema.caps if cap else None
        if remarks is not None:
            low, high = self._limits(FAR if caps is None else np.where(caps < np.inf, caps, FAR))
            beyond = (values < low) | (values > high)
            capped = beyond & (False if caps is None else caps < np.inf)
            remarks.note("capped", rows, capped)
            remarks.note("far", rows, beyond & ~capped)
        if caps is not None:
            np.clip(values, *self._limits(caps), out=values)
        for theme in dataset.gappy_themes:
            span = self.schema.spans[theme]
            gaps = np.isnan(values[:, span])
            gaps[gaps.all(axis=1)] = False
            if gaps.any():
                np.copyto(values[:, span], self._expected(theme, values[:, span]), where=gaps)
                if remarks is not None:
                    remarks.note("filled", rows, gaps, span.start)
        if self.schema.structure.products:
            values[:, self.schema.terms[0]] = self.terms(values - self.mean)
        return values

    def terms(self, centred: Floats) -> Floats:
        """The product terms of some rows. One whose parent is lacking is taken as average."""
        terms = multiply(self.schema, centred, self.deviation)
        return np.where(np.isnan(terms), self.mean[self.schema.terms[0]], terms)

    def centred(self, dataset: Dataset, rows: Ints, remarks: Remarks | None = None) -> Floats:
        """As `apply`, less the means. A theme that a row lacks is taken as average."""
        values = self.apply(dataset, rows, remarks)
        values -= self.mean
        if dataset.gappy_themes:
            np.copyto(values, 0.0, where=np.isnan(values))
        return values

    def _limits(self, margin: Floats | float) -> tuple[Floats, Floats]:
        # A constant has no weight, and a product term is judged by its parents.
        room = np.where(self.scale > 0, self.high - self.low, 1.0) * margin
        room[self.scale == 0] = room[self.schema.terms[0]] = np.inf
        return self.low - room, self.high + room

    def _expected(self, theme: str, values: Floats) -> Floats:
        span = self.schema.spans[theme]
        if theme not in self.factors:
            return self.mean[span]
        from ..core.filling import expect  # Complete rows are predicted without the compiler.

        standard = np.ascontiguousarray((values - self.mean[span]) * self.inverse_scale[span])
        own = self.factors[theme]
        expect(standard.copy(), own.loadings, own.noise, standard)
        return self.mean[span] + self.scale[span] * standard
