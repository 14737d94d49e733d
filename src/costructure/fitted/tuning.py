"""What a tuned model remembers of how it was chosen and judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..text import table_text

LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class PathTables:
    """A backward path. A model is named by its counts of components, such as 2_1_2."""

    path: pd.DataFrame  # By model: error, r2, relative_error, criterion, chosen.
    counts: pd.DataFrame  # Models x themes.
    by_equation: pd.DataFrame  # By (model, theme): error, r2, relative_error, rmse.
    by_column: pd.DataFrame  # By (model, column): the same.
    method: str

    @property
    def chosen(self) -> str:
        return str(self.path.index[self.path["chosen"]][0])

    def text(self) -> str:
        shown = self.path.assign(chosen=np.where(self.path["chosen"], "<-", ""))
        return (
            f"Backward selection chose {self.chosen}, with errors (1 - Q²) by {self.method}.\n"
            f"A name counts the components of {', '.join(self.counts.columns)}.\n"
            "The chosen model's error is optimistic, because the same rows made the choice.\n\n"
            + table_text(shown, most=None)
        )


@dataclass(frozen=True, eq=False)
class Tuning:
    best_params: dict[str, Any]
    tables: PathTables | None  # None if nothing was left open.
    averaged: int  # How many models the coefficients come from.


@dataclass(frozen=True, eq=False)
class Verdict:
    """Each equation judged on rows that took no part in any choice."""

    table: pd.DataFrame  # By dependent theme: q2, end_to_end, PLS, ridge, p_value.
    method: str
    notices: list[str]
    optimistic: bool = False  # Someone picked the model after seeing its errors on these rows.

    @property
    def kind(self) -> str:
        return "optimistic" if self.optimistic else "honest"

    def is_predicted(self, theme: str) -> bool:
        row = self.table.loc[theme]
        return bool(row["q2"] > 0 and row["p_value"] <= LEVEL)

    def sentence(self, theme: str) -> str:
        q2, p = self.table.loc[theme, ["q2", "p_value"]]
        if np.isnan(q2):
            return f"'{theme}' could not be judged on held-out rows."
        figures = f"{self.kind} Q² {q2:.2f}" + (
            "" if np.isnan(p) else f", p = {p:.3f} against chance"
        )
        if self.is_predicted(theme):
            return f"'{theme}' is predicted: {figures}."
        if q2 > 0 and np.isnan(p):
            return f"'{theme}' has {figures}, but could not be tested against chance."
        return f"There is no evidence that '{theme}' can be predicted: {figures}."
