"""Ready selectors for `stability_selection`."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..arrays import Floats
from ..checks import whole_number
from ..errors import ModelError
from ..estimator import THEME
from ..preprocessing.schema import Schema
from ..products.lasso import entry_penalties
from ..products.terms import standardise
from ..selection import backward_selection
from .inputs import frame_of, numbers_of, rows_matched


class Selector(ABC):
    """A selector that knows what it chooses among, and is told each half's groups."""

    def candidates(self, x: pd.DataFrame, y: Any) -> list[Hashable]:
        """Everything that could be selected. Their number is the p of the error bound."""
        return x.columns.tolist()

    @abstractmethod
    def __call__(self, x: Any, y: Any, groups: Any = None) -> list[Hashable]: ...


@dataclass(frozen=True)
class LassoSelector(Selector):
    """The first `q` standardised columns to enter the lasso's path.

    By default q is √(p/2), which bounds the false selections at 1 for a cutoff of 0.75. Several
    responses are standardised and share one penalty. A gap in `x` counts as its column's mean.
    """

    q: int | None = None

    def __call__(self, x: Any, y: Any, groups: Any = None) -> list[Hashable]:
        frame = frame_of(x, "`x`")
        most, values = _how_many(self.q, frame.shape[1]), numbers_of(frame)
        entries = np.zeros(frame.shape[1])
        for response in numbers_of(frame_of(rows_matched(y, x), "`y`")).T:
            if (known := ~np.isnan(response)).any():
                z = standardise(np.column_stack([values, response])[known])[0]
                z[np.isnan(z)] = 0.0
                entries = np.maximum(entries, entry_penalties(z[:, :-1], z[:, -1].copy(), most))
        return _leading(frame.columns, entries, most)


@dataclass(frozen=True)
class ImportanceSelector(Selector):
    """The `q` columns with the highest VIP in a THEME model, in any of its equations.

    The default model is one theme with one component, and the default q is √(p/2). A factor
    counts as its most important level. Covariates, and columns in no theme, are no candidates.
    """

    model: THEME | None = None
    q: int | None = None

    def candidates(self, x: pd.DataFrame, y: Any) -> list[Hashable]:
        return _free_columns(self._model.request(x, y).setup.dataset.schema, x)

    def __call__(self, x: Any, y: Any, groups: Any = None) -> list[Hashable]:
        fitted = self._model.fit(x, y)
        schema = fitted.model_.schema
        sources = dict(zip(schema.labels, schema.sources, strict=True))
        best = dict.fromkeys(_free_columns(schema, frame_of(x, "`x`")), 0.0)
        for importance in fitted.importance_.values():
            for label, value in importance.items():
                if sources[label] in best:
                    best[sources[label]] = max(best[sources[label]], value)
        names = pd.Index(list(best), tupleize_cols=False)
        return _leading(names, np.array(list(best.values())), _how_many(self.q, len(best)))

    @property
    def _model(self) -> THEME:
        return THEME(n_components=1) if self.model is None else _fresh(self.model)


@dataclass(frozen=True)
class ThemeSelector(Selector):
    """The themes that keep a component in `backward_selection`, which takes `by` and `cv`.

    The candidates are the themes that only predict, so the result has one row for each of them.
    """

    model: THEME
    by: str = "prediction"
    cv: Any = None

    def candidates(self, x: pd.DataFrame, y: Any) -> list[Hashable]:
        return _free_themes(_fresh(self.model).request(x, y).setup.dataset.schema)

    def __call__(self, x: Any, y: Any, groups: Any = None) -> list[Hashable]:
        path = backward_selection(_fresh(self.model), x, y, by=self.by, cv=self.cv, groups=groups)
        counts: dict[Any, int] = path.best_model.n_components_
        return [theme for theme in _free_themes(path.best_model.model_.schema) if counts[theme]]


def _fresh(model: Any) -> THEME:
    if not isinstance(model, THEME):
        raise ModelError(f"The selector's model must be a THEME, not a {type(model).__name__}.")
    copy: THEME = clone(model)  # Halves are fitted side by side.
    return copy


def _free_themes(schema: Schema) -> list[Hashable]:
    structure = schema.structure
    return [theme for theme in structure.with_components if theme not in structure.equations]


def _free_columns(schema: Schema, x: pd.DataFrame) -> list[Hashable]:
    structure = schema.structure
    themes = [theme for theme in structure.predictors if theme not in structure.covariates]
    return [
        name
        for theme in themes
        for name in structure.themes[theme]
        if name in x.columns or theme not in structure.equations
    ]


def _how_many(q: Any, candidates: int) -> int:
    return max(1, isqrt(candidates // 2)) if q is None else whole_number("q", q, 1)


def _leading(names: pd.Index, scores: Floats, most: int) -> list[Hashable]:
    order = np.argsort(-scores, kind="stable")[:most]
    return names.take(order[scores[order] > 0]).tolist()
