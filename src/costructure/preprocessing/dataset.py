"""A table as numbers, with its rows' labels and weights."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, Rows, blocks
from ..tables.cells import ABOVE, BELOW, NUMBER
from .schema import Schema
from .stack import narrowed


@dataclass(frozen=True, eq=False)
class Stacked:
    top: Rows
    bottom: Rows

    @property
    def shape(self) -> tuple[int, ...]:
        return self.top.shape[0] + self.bottom.shape[0], self.top.shape[1]

    def __getitem__(self, rows: Ints, /) -> Floats:
        values, above = np.empty((len(rows), self.shape[1])), rows < self.top.shape[0]
        values[above], values[~above] = (
            self.top[rows[above]],
            self.bottom[rows[~above] - self.top.shape[0]],
        )
        return values


@dataclass(frozen=True, eq=False)
class Rearranged:
    values: Rows
    sources: Ints

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[0], len(self.sources)

    def __getitem__(self, rows: Ints, /) -> Floats:
        return self.values[rows][:, self.sources]


@dataclass(frozen=True, eq=False)
class Dataset:
    schema: Schema
    values: Rows  # (n, p). A censored cell holds its limit, or NaN if that was not stated.
    weights: Floats  # (n,)
    index: pd.Index
    gappy: Bools  # (p,) the columns that hold some NaN
    censored: dict[int, np.ndarray]  # The kind of each cell, for the columns with non-detects.
    unseen: dict[Hashable, Ints]  # By factor, the rows whose level the schema does not know.

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def rows(self) -> Ints:
        return np.arange(len(self))

    @cached_property
    def gappy_themes(self) -> list[str]:
        if not self.gappy.any():
            return []
        return [theme for theme, span in self.schema.spans.items() if self.gappy[span].any()]

    @cached_property
    def needs_cleaning(self) -> bool:
        return bool(self.censored) or set(self.schema.recipe.transform.values()) != {"none"}

    @cached_property
    def measured(self) -> Floats:
        """The responses (n, q) in their own units, against which predictions are judged."""
        columns = self.schema.responses
        measured, values = np.empty((len(self), len(columns))), narrowed(self.values, columns)
        for rows in blocks(self.rows, self.values.shape[1]):
            measured[rows[0] : rows[-1] + 1] = values[rows][:, columns]
        for j, place in enumerate(columns.tolist() if self.censored else ()):
            if place in self.censored:
                kinds, own = self.censored[place], measured[:, j]
                replace_censored(own, kinds, *extremes(np.where(kinds == NUMBER, own, np.nan)))
        return measured

    def non_detects(self, rows: Ints) -> Bools:
        """Which cells (m, p) of some rows lie below a limit."""
        below = np.zeros((len(rows), self.values.shape[1]), dtype=bool)
        for j, kinds in self.censored.items():
            below[:, j] = kinds[rows] == BELOW
        return below

    def under(self, schema: Schema) -> "Dataset":
        """The same rows for a schema with other transforms, or with other product terms."""
        ours = self.schema
        if schema is ours:
            return self
        if schema.structure.products == ours.structure.products:
            return replace(self, schema=schema)
        blanks = {
            t: np.full(len(schema.names[t]), ours.spans[t].start) for t in ours.structure.products
        }
        sources = np.concatenate([blanks.get(t, ours.places(t)) for t in schema.names])
        censored = {
            j: self.censored[k] for j, k in enumerate(sources.tolist()) if k in self.censored
        }
        values = Rearranged(self.values, sources)
        return replace(
            self, schema=schema, values=values, gappy=self.gappy[sources], censored=censored
        )

    def followed_by(self, other: "Dataset") -> "Dataset":
        def kinds(dataset: Dataset, place: int) -> np.ndarray:
            return dataset.censored.get(place, np.full(len(dataset), NUMBER, dtype=np.int8))

        return Dataset(
            self.schema,
            Stacked(self.values, other.values),
            np.concatenate([self.weights, other.weights]),
            self.index.append(other.index),
            self.gappy | other.gappy,
            {
                place: np.concatenate([kinds(self, place), kinds(other, place)])
                for place in self.censored | other.censored
            },
            {},
        )


def extremes(measured: Floats) -> tuple[Floats, Floats]:
    """Each column's smallest positive and largest values; infinite where there is none."""
    smallest = np.where(measured > 0, measured, np.inf).min(axis=0)
    return smallest, np.fmax.reduce(measured, axis=0, initial=-np.inf)


def replace_censored(column: Floats, kinds: np.ndarray, smallest: Floats, largest: Floats) -> None:
    """A non-detect becomes half its limit, or half the smallest positive value. A cell above the
    range becomes the largest value, or its limit if that is more."""
    below, above = kinds == BELOW, kinds == ABOVE
    limits = np.where(np.isnan(column[below]), np.nan_to_num(smallest, posinf=0.0), column[below])
    column[below] = limits / 2
    column[above] = np.nan_to_num(np.fmax(column[above], largest), neginf=0.0)
