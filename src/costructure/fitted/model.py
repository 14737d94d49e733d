"""A fitted model: its arrays, and their labelled faces."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, blocks
from ..errors import DataError, ModelError
from ..preprocessing.arguments import Target
from ..preprocessing.encoding import encode
from ..preprocessing.preparation import Remarks
from ..preprocessing.schema import Schema
from ..preprocessing.table import Table, table_of
from ..structure import Columns, Structure
from .intervals import Intervals, widen_for_lacking
from .predictor import Predictor
from .remarks import Review
from .solution import Solution
from .training_rows import Pending, TrainingRows
from .tuning import Tuning, Verdict


@dataclass(frozen=True)
class Origin:
    """How the model was asked for."""

    estimator: str
    settings: dict[str, Any]
    inputs: Columns  # X's columns, so that a plain array can be read.
    target: Target | None
    # What the training files' cells meant: `missing`, `missing_by_theme` and `decimal`.
    reading: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class FittedModel:
    origin: Origin
    solution: Solution
    index: pd.Index
    training: TrainingRows | Pending
    effective_rows: float  # Fewer than the rows, where their weights differ.
    notices: list[str]
    tuning: Tuning | None = None
    verdict: Verdict | None = None
    intervals: Intervals | None = None

    @property
    def predictor(self) -> Predictor:
        return self.solution.predictor

    @property
    def schema(self) -> Schema:
        return self.predictor.schema

    @property
    def structure(self) -> Structure:
        return self.schema.structure

    @property
    def id(self) -> Hashable:
        """The name of the column that labelled the training rows."""
        return self.index.name

    @property
    def counts(self) -> dict[str, int]:
        return {theme: own.weights.shape[1] for theme, own in self.solution.components.items()}

    def component_names(self, *themes: str) -> list[str]:
        counts = self.counts
        return [f"{theme}_{k + 1}" for theme in themes for k in range(counts.get(theme, 0))]

    @cached_property
    def scores(self) -> dict[str, pd.DataFrame]:
        return {
            theme: pd.DataFrame(
                scores, self.index[:: self.training.result.step], self.component_names(theme)
            )
            for theme, scores in self.training.result.scores.items()
        }

    @cached_property
    def weights(self) -> dict[str, pd.DataFrame]:
        components = self.solution.components
        return {theme: self.by_column(theme, own.weights) for theme, own in components.items()}

    @cached_property
    def correlations(self) -> dict[str, pd.DataFrame]:
        components = self.solution.components.items()
        return {theme: self.by_column(theme, own.correlations) for theme, own in components}

    @cached_property
    def coef(self) -> dict[str, pd.DataFrame]:
        return self.as_coefficients(self.predictor.coefficients)

    @cached_property
    def intercept(self) -> dict[str, pd.Series]:
        return {
            theme: pd.Series(self.predictor.intercept(theme), list(self.schema.names[theme]))
            for theme in self.structure.equations
        }

    @cached_property
    def component_coef(self) -> dict[str, pd.DataFrame]:
        return self.as_component_coefficients(self.solution.component_coefficients)

    @cached_property
    def deviations(self) -> dict[str, pd.Series]:
        """By theme, each column's standard deviation, in the units of `coef`."""
        preparation, schema = self.predictor.preparation, self.schema
        values = preparation.deviation / np.sqrt(preparation.retained)
        return {t: pd.Series(values[own], list(schema.names[t])) for t, own in schema.spans.items()}

    @cached_property
    def r2(self) -> pd.Series:
        return pd.Series(
            self.training.result.r2[self.schema.shown], self.structure.responses, name="r2"
        )

    def mean_r2(self, dependent: str) -> float:
        return float(self.r2.loc[list(self.structure.themes[dependent])].mean())

    @cached_property
    def importance(self) -> dict[str, pd.Series]:
        """VIP: squared weights, averaged by what each component explains. Mean square 1."""
        solution, found = self.solution, {}
        for dependent, predictors in self.structure.equations.items():
            themes = [theme for theme in predictors if theme in solution.components]
            products = solution.component_coefficients[dependent]
            explained = np.maximum(
                (products * solution.component_correlations[dependent]).sum(1), 0
            )
            parts, start = [np.empty(0)], 0
            for theme in themes:
                squares = solution.components[theme].weights ** 2
                parts.append(squares / squares.sum(axis=0) @ explained[start:][: squares.shape[1]])
                start += squares.shape[1]
            shares = np.concatenate(parts) / max(explained.sum(), 1e-300)
            names = [name for theme in themes for name in self.schema.names[theme]]
            found[dependent] = pd.Series(np.sqrt(len(shares) * shares), names, name="importance")
        return found

    def as_coefficients(self, arrays: dict[str, Floats]) -> dict[str, pd.DataFrame]:
        schema = self.schema
        return {
            theme: pd.DataFrame(
                arrays[theme], schema.predictor_names(theme), list(schema.names[theme])
            )
            for theme in self.structure.equations
        }

    def as_component_coefficients(self, arrays: dict[str, Floats]) -> dict[str, pd.DataFrame]:
        return {
            theme: pd.DataFrame(
                arrays[theme], self.component_names(*predictors), list(self.schema.names[theme])
            )
            for theme, predictors in self.structure.equations.items()
        }

    def as_responses(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values[:, self.schema.shown], index, self.structure.responses)

    def predict(self, data: Any) -> pd.DataFrame:
        """Every dependent column. An intermediate theme is used where given, else predicted."""
        predictions, review = self.predict_and_review(data)
        review.warn()
        return predictions

    def predict_and_review(self, data: Any) -> tuple[pd.DataFrame, Review]:
        table = self.table(data)
        themes = self.inputs_in(table)
        dataset, remarks = encode(table, self.schema, only=themes), Remarks()
        predicted = self.predictor.predict(dataset, dataset.rows, remarks)
        review = Review(dataset, self.predictor.preparation, remarks, themes)
        return self.as_responses(predicted, dataset.index), review

    def predict_interval(
        self, data: Any, level: float, *, warn: bool = True
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        if self.intervals is None:
            raise ModelError("This model holds no intervals. Fit it with THEMECV.")
        table = self.table(data)
        # A theme that the final model drops may count in a fold's; if absent, it is average there.
        held = [theme for theme in self.structure.predictors if self.holds(table, theme)]
        dataset = encode(table, self.schema, only=[*held, *self.inputs_in(table)])
        remarks = Remarks()
        predicted = self.predictor.predict(dataset, dataset.rows, remarks)
        lower, upper = self.intervals.around(predicted, dataset, level)
        widen_for_lacking(self.solution, dataset, predicted, (lower, upper), level)
        if warn:
            Review(dataset, self.predictor.preparation, remarks, self.inputs_in(table)).warn()
        return self.as_responses(lower, dataset.index), self.as_responses(upper, dataset.index)

    def transform(self, data: Any) -> pd.DataFrame:
        """The scores of every theme that the data holds. A row that lacks one scores 0 on it."""
        table = self.table(data)
        themes = [theme for theme in self.counts if self.holds(table, theme)]
        if not themes:
            raise DataError("The data holds none of the model's themes.")
        dataset, names = encode(table, self.schema, only=themes), self.component_names(*themes)
        scores = np.empty((len(dataset), len(names)))
        for rows in blocks(dataset.rows, dataset.values.shape[1]):
            centred = self.predictor.preparation.centred(dataset, rows)
            scores[rows] = np.hstack([self.solution.scores(centred, theme) for theme in themes])
        return pd.DataFrame(scores, dataset.index, names)

    def table(self, data: Any) -> Table:
        """New data as a table. A plain array has the columns that `fit` was given."""
        if isinstance(data, np.ndarray) and data.shape[1:] == (len(self.origin.inputs),):
            data = pd.DataFrame(data, columns=list(self.origin.inputs), copy=False)
        for theme, own in data.items() if isinstance(data, Mapping) else ():
            names = self.structure.themes.get(theme, ())
            numbered = names == tuple(f"{theme}.{j}" for j in range(len(names)))
            if numbered and names and isinstance(own, np.ndarray) and own[:1].size > len(names):
                raise DataError(f"Theme '{theme}' had {len(names)} columns, and now has more.")
        return table_of(data)

    def inputs_in(self, table: Table) -> list[str]:
        """The themes that predictions must read: those with an effect, bar any to predict."""
        structure, links = self.structure, self.predictor.links.values()
        for theme in structure.intermediates:
            if not self.holds(table, theme):
                _refuse_misspelt(table, structure.themes[theme], theme)
        return [
            theme
            for theme in structure.predictors
            if any(theme in own for own in links)
            and (theme not in structure.equations or self.holds(table, theme))
        ]

    def holds(self, table: Table, theme: str) -> bool:
        return table.holds(self.structure, theme)

    def by_column(self, theme: str, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values, list(self.schema.names[theme]), self.component_names(theme))


def _refuse_misspelt(table: Table, columns: Columns, theme: str) -> None:
    """An absent theme is predicted, which must not befall one that is merely spelt another way."""
    folded = {str(name).strip().casefold() for name in columns}
    if any(str(name).strip().casefold() in folded for name in table.places):
        table.locate(columns, f"Theme '{theme}'")
