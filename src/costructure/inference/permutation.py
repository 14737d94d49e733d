"""Permutation tests of equations, themes and components."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..base import BaseTHEME
from ..checks import seed_of, whole_number
from ..resampling.permuting import Units, against_chance, p_value, too_few
from ..resampling.progress import stage
from ..resampling.workers import run
from ..text import Summary, bullets, summary_of, table_text
from .components import Link, component_p_values
from .contributions import contributions_of
from .settled import Settled, settle

MOST_REFITS = 199
MARKS = {0.01: "**", 0.05: "*"}


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """A p-value is NaN where there were too few rows or groups; `notices` says so."""

    p_values: pd.Series  # By (dependent, theme): does the theme add anything given the others?
    equation_p_values: pd.Series  # By dependent theme: does its equation beat chance?
    notices: list[str]
    _settled: Settled
    _draws: int
    _seed: int
    _cv: Any

    @property
    def n_permutations(self) -> int:
        return self._draws

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """Each theme's p-value, unique and shared R², and loss of Q² when it is left out."""
        table = contributions_of(self._settled, self._cv, self._seed)
        return pd.concat([self.p_values, table], axis=1)

    @cached_property
    def component_p_values(self) -> dict[str, pd.DataFrame]:
        """Shaped as `component_coef_`, from refits. None is below its own theme's p-value."""
        model, draws = self._settled.model, min(self._draws, MOST_REFITS)
        parts = {
            dependent: [np.empty((0, len(model.schema.names[dependent])))]
            for dependent in model.structure.equations
        }
        links = [Link(*key) for key in self.p_values.index if model.counts.get(key[1])]
        with stage("Testing components", len(links)) as advance:
            for link in links:
                shape = model.counts[link.theme], len(model.schema.names[link.dependent])
                found = np.full(shape, self.p_values[link])
                if not np.isnan(found).any():
                    found = np.maximum(
                        found, component_p_values(self._settled, link, draws, self._seed)
                    )
                parts[link.dependent].append(found)
                advance()
        return model.as_component_coefficients({d: np.concatenate(own) for d, own in parts.items()})

    @cached_property
    def marked_coefficients(self) -> dict[str, pd.DataFrame]:
        """`component_coef_` as text, with * for p ≤ 0.05 and ** for p ≤ 0.01."""
        return {
            dependent: table.map("{:.2f}".format) + self.component_p_values[dependent].map(mark)
            for dependent, table in self._settled.model.component_coef.items()
        }

    def summary(self) -> Summary:
        return summary_of(
            f"Does each equation beat chance? ({self._draws:,} permutations)",
            table_text(self.equation_p_values.to_frame()),
            "Does each theme add anything, given the others?",
            table_text(self.contributions),
            bullets("Notices", self.notices),
        )

    def __repr__(self) -> str:
        return self.summary()


def mark(p: float) -> str:
    return next((stars for level, stars in MARKS.items() if p <= level), "")


def permutation_test(
    model: BaseTHEME,
    data: Any,
    y: Any = None,
    *,
    n_permutations: int = 999,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> PermutationTest:
    """Test each equation against chance, and each theme given the others in its equation.

    Rows that share a value of `groups` count as one, by their mean. `cv` serves `contributions`.
    """
    draws, seed = whole_number("n_permutations", n_permutations, 1), seed_of(random_state)
    settled = settle(model, data, y, groups, sample_weight, n_jobs)
    setup, rows = settled.job.procedure.setup, settled.job.rows
    dataset, equations = setup.dataset, setup.dataset.schema.structure.equations
    preparation = setup.learn(rows).preparation(dataset.gappy_themes)
    units = {d: Units.of(dataset, preparation, d, rows, settled.groups) for d in equations}
    links = [Link(d, theme) for d, themes in equations.items() for theme in themes]
    tests: list[Link | str] = [*links, *equations]
    found = run(_test, (units, draws, seed), tests, n_jobs=n_jobs, label="Permuting")

    index = pd.MultiIndex.from_tuples(links, names=["dependent", "theme"])
    p_values = pd.Series(found[: len(links)], index, name="p_value")
    untested = dict.fromkeys(dependent for dependent, _ in p_values.index[p_values.isna()])
    notices = [too_few(d, units[d], settled.groups is not None) for d in untested]
    for theme in dataset.schema.structure.screened:
        p_values[index.get_level_values("theme") == theme] = np.nan
        notices.append(
            f"Theme '{theme}' has no p-value: the screen that chose its terms is its test."
        )
    overall = pd.Series(found[len(links) :], list(equations), name="p_value")
    return PermutationTest(p_values, overall, notices, settled, draws, seed, cv)


def _test(shared: tuple[dict[str, Units], int, int], test: Link | str) -> float:
    units, draws, seed = shared
    if isinstance(test, str):
        return against_chance(units[test], test, draws, seed)
    own = units[test.dependent]
    others = sorted(set(own.preparation.schema.structure.equations[test.dependent]) - {test.theme})
    return p_value(own, test.dependent, [test.theme], others, draws, seed)
