"""Whether new rows resemble the training rows, theme by theme.

Hotelling's T² is a row's squared distance from the centre within a theme's components. The
residual distance is its distance from them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtri

from ..arrays import Floats, Ints, blocks
from ..checks import one_of, share
from ..errors import DataError, listing
from ..preprocessing.dataset import Dataset
from ..preprocessing.encoding import encode
from ..text import counted, table_text
from .model import FittedModel
from .solution import Components

LEAST_RESIDUAL = 1e-8  # Of a theme's variance. A smaller residual is rounding error.
CAUSES = 3
MEASURES = ("t2", "distance")


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    t2: pd.DataFrame  # Rows x themes; NaN where a row lacks the theme.
    distance: pd.DataFrame
    limits: pd.DataFrame  # By theme: t2, distance.
    level: float
    _model: FittedModel
    _dataset: Dataset

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """Rows x themes: whether either measure passes its limit."""
        return (self.t2 > self.limits["t2"]) | (self.distance > self.limits["distance"])

    def contributions(self, theme: str, measure: str = "distance") -> pd.DataFrame:
        """Rows x columns. A row sums to its T², or to its squared distance."""
        one_of("theme", theme, tuple(self.t2))
        kind = MEASURES.index(one_of("measure", measure, MEASURES))
        parts = _contributions(self._model, self._dataset, self._dataset.rows, [theme])[theme]
        names = list(self._model.schema.names[theme])
        return pd.DataFrame(parts[kind], self.t2.index, names)

    def causes(self, theme: str, measure: str, positions: Ints) -> list[str]:
        """For the rows at some positions, the columns that contribute most to a measure."""
        names, kind, found = self._model.schema.names[theme], MEASURES.index(measure), []
        for rows in blocks(positions, self._dataset.values.shape[1]):
            for own in _contributions(self._model, self._dataset, rows, [theme])[theme][kind]:
                leaders = np.argsort(-own, kind="stable")[:CAUSES]
                found.append(listing([names[j] for j in leaders if own[j] >= own.max() / 5]))
        return found

    @cached_property
    def alarms(self) -> pd.DataFrame:
        """One line for each limit that a row passes, with the columns that contribute most."""
        lines = []
        for theme in self.t2:
            for measure in MEASURES:
                values = getattr(self, measure)[theme].to_numpy()
                limit = self.limits.loc[theme, measure]
                rows = np.flatnonzero(values > limit)
                for row, causes in zip(rows, self.causes(theme, measure, rows), strict=True):
                    lines.append((row, theme, measure, values[row], limit, causes))
        lines.sort(key=lambda line: line[0])
        columns = ["position", "theme", "measure", "value", "limit", "causes"]
        table = pd.DataFrame(lines, columns=columns).astype({"position": int})
        return table.set_axis(self.t2.index[table["position"]])

    @property
    def worst_alarms(self) -> pd.DataFrame:
        """`alarms`, from the furthest beyond its limit to the nearest."""
        excess = (self.alarms["value"] / self.alarms["limit"]).to_numpy(dtype=float)
        return self.alarms.iloc[np.argsort(-excess, kind="stable")]

    def flags(self) -> pd.Series:
        """For each row, its alarms in a few words; empty where there are none."""
        flags = np.full(len(self.t2), "", dtype=object)
        for line in self.alarms.itertuples():
            word = "extreme" if line.measure == "t2" else "unusual"
            joint = "; " if flags[line.position] else ""
            flags[line.position] += f"{joint}{word} in '{line.theme}': {line.causes}"
        return pd.Series(flags, self.t2.index, name="flags", dtype=str)

    def __repr__(self) -> str:
        rows = counted(int(self.flagged.any(axis=1).sum()), "row")
        heading = f"{rows} of {len(self.t2):,} beyond a {self.level * 100:g}% limit."
        if self.alarms.empty:
            return heading
        return f"{heading}\n{table_text(self.alarms.drop(columns='position'))}"


def diagnose(model: FittedModel, data: Any, level: float = 0.99) -> Diagnosis:
    level = share("level", level)
    table = model.table(data)
    themes = [theme for theme in model.counts if model.holds(table, theme)]
    if not themes:
        raise DataError("The data holds none of the model's themes that have components.")
    dataset = encode(table, model.schema, only=themes)
    sums = np.empty((2, len(dataset), len(themes)))
    for rows in blocks(dataset.rows, dataset.values.shape[1]):
        for r, parts in enumerate(_contributions(model, dataset, rows, themes).values()):
            sums[:, rows, r] = parts.sum(axis=2)
    presence = model.predictor.preparation.presence
    limits = [
        _limits(model.solution.components[t], model.effective_rows * presence[t], level)
        for t in themes
    ]
    return Diagnosis(
        pd.DataFrame(sums[0], dataset.index, themes),
        pd.DataFrame(np.sqrt(sums[1]), dataset.index, themes),
        pd.DataFrame(limits, themes, ["t2", "distance"]),
        level,
        model,
        dataset,
    )


def _contributions(
    model: FittedModel, dataset: Dataset, rows: np.ndarray, themes: list[str]
) -> dict[str, Floats]:
    """By theme, what each cell adds (2, m, p) to T² and to the squared distance."""
    preparation, solution = model.predictor.preparation, model.solution
    # A cap would hide the very cells that are sought.
    standard = preparation.apply(dataset, rows, cap=False) - preparation.mean
    standard *= preparation.inverse_scale
    found = {}
    for theme in themes:
        own, span = solution.components[theme], model.schema.spans[theme]
        spread = (preparation.deviation * preparation.inverse_scale)[span, None]
        values = standard[:, span] * np.sqrt(preparation.presence[theme])
        scores = values @ own.weights
        residuals = values - scores @ (own.correlations * spread).T
        found[theme] = np.array([values * (scores @ own.weights.T), residuals * residuals])
    return found


def _limits(own: Components, n: float, level: float) -> tuple[float, float]:
    """Limits for a new row. That of the distance is Box's, widened for the rows that a fit uses."""
    count = own.coordinates.shape[1]
    spare = max(n - count - 1, 1.0)
    t2 = count * (n + 1) / (spare + 1) * fdtri(count, spare + 1, level) if count else np.nan

    left = np.diag(own.sigma) - own.coordinates @ (own.coordinates.T * own.sigma)
    covariance, least = left.T @ left, LEAST_RESIDUAL * max((own.sigma**2).sum(), 1.0)
    variance = np.trace(covariance)
    if variance <= least:
        return t2, np.sqrt(least)
    freedom = variance**2 / (covariance * covariance).sum()
    return t2, np.sqrt(variance * (n + count + 1) / spare * fdtri(freedom, freedom * spare, level))
