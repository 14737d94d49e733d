"""The themes, equations and settings that the user has given, and the edits that they allow."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from costructure.errors import listing
from costructure.selection.validation import allowance
from costructure.structure import check_structure, match_patterns
from costructure.tables import match_name

from .mistakes import Mistake, beside, number_in
from .table import Table

RANGE = ".."


@dataclass(frozen=True)
class Plan:
    themes: dict[str, list[str]] = field(default_factory=dict)
    equations: dict[str, list[str]] = field(default_factory=dict)  # One may still be empty.
    covariates: list[str] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)  # Columns of numbers that are only codes.
    groups: str | None = None
    weights: str | None = None
    limits: dict[str, float | str] = field(default_factory=dict)
    # Settings stay as typed, so that a faulty one can be shown with its mistake.
    settings: dict[str, str] = field(default_factory=dict)
    by_theme: dict[str, dict[str, str]] = field(default_factory=dict)  # By theme, then setting.

    @classmethod
    def suggested(cls, table: Table) -> Self:
        return cls(table.themes, table.equations).within(table)

    @property
    def owners(self) -> dict[str, str]:
        return {column: theme for theme, columns in self.themes.items() for column in columns}

    @property
    def complete_equations(self) -> dict[str, list[str]]:
        return {theme: own for theme, own in self.equations.items() if own}

    @property
    def used(self) -> list[str]:
        """The themes that take part in an equation."""
        equations = self.complete_equations
        named = set(equations).union(*equations.values())
        return [theme for theme in self.themes if theme in named]

    @property
    def responses(self) -> list[str]:
        return [column for theme in self.complete_equations for column in self.themes[theme]]

    def suits(self, table: Table) -> bool:
        """Whether the table has at least half of the columns that are in themes."""
        return 0 < len(self.owners) <= 2 * len(self.owners.keys() & table.kinds.keys())

    def within(self, table: Table) -> Self:
        """Without the columns that a table lacks."""
        plan = self.without(self.owners.keys() - table.kinds.keys())
        known = {*table.kinds, table.frame.index.name}
        lost: Any = {key: None for key in ("groups", "weights") if getattr(self, key) not in known}
        return replace(plan, **lost)

    def assigning(self, columns: list[str], theme: str, table: Table) -> Self:
        """Move columns to a theme, which may be new. A theme keeps the table's order."""
        theme = theme.strip()
        if not columns:
            raise Mistake("columns", "Select some columns first.")
        if not theme:
            raise Mistake("theme", "Give the theme a name, such as chemistry.")
        if taken := [name for name in (self.groups, self.weights) if name in columns]:
            raise Mistake("columns", f"{listing(taken)} gives the groups or the weights, below.")
        moved = set(columns)
        wanted = moved.union(self.themes.get(theme, ()))
        own = [name for name in table.kinds if name in wanted]
        if table.sheets and table.sheet_of(own) is None:
            raise Mistake("theme", "A theme's columns must all be on one sheet of the workbook.")
        return replace(self, themes=self._themes_without(moved) | {theme: own})._tidied()

    def without(self, columns: Iterable[str]) -> Self:
        return replace(self, themes=self._themes_without(set(columns)))._tidied()

    def renaming(self, old: str, new: str) -> Self:
        new = new.strip()
        if not new or (new != old and new in self.themes):
            raise Mistake("themes", f"Theme '{old}' needs a name that no other theme has.")

        def named(theme: str) -> str:
            return new if theme == old else theme

        return replace(
            self,
            themes={named(theme): own for theme, own in self.themes.items()},
            equations={named(t): [*map(named, own)] for t, own in self.equations.items()},
            covariates=[*map(named, self.covariates)],
            by_theme={named(theme): own for theme, own in self.by_theme.items()},
        )

    def with_role(self, role: str, column: str | None, table: Table) -> Self:
        """Take a column as "groups" or "weights". It then leaves its theme."""
        if role == "weights" and column is not None and table.kinds.get(column) != "number":
            raise Mistake(role, f"Weights are numbers, and '{column}' holds something else.")
        change: Any = {role: column}
        return replace(self.without(filter(None, [column])), **change)

    def with_factors(self, columns: list[str], are_factors: bool) -> Self:
        if not columns:
            raise Mistake("columns", "Select some columns first.")
        others = [name for name in self.factors if name not in columns]
        return replace(self, factors=others + columns * are_factors)

    def with_covariate(self, theme: str, is_covariate: bool) -> Self:
        covariates = _toggled(self.covariates, theme, is_covariate, self.themes)
        return replace(self, covariates=covariates)._checked("themes")

    def with_equation(self, dependent: str) -> Self:
        if dependent in self.covariates:
            raise Mistake("equations", f"'{dependent}' is a covariate, which nothing explains.")
        return replace(self, equations=self.equations | {dependent: []} | self.equations)._tidied()

    def without_equation(self, dependent: str) -> Self:
        return replace(self, equations=_only(self.equations, self.equations.keys() - {dependent}))

    def with_link(self, dependent: str, predictor: str, linked: bool) -> Self:
        own = _toggled(self.equations.get(dependent, []), predictor, linked, self.themes)
        return replace(self, equations=self.equations | {dependent: own})._checked("equations")

    def with_limit(self, response: str, text: str) -> Self:
        """A blank limit takes the response's away."""
        if not text.strip():
            return replace(self, limits=_only(self.limits, self.limits.keys() - {response}))
        number = number_in(text.strip().removesuffix("%"), "limits")
        limit = f"{number:g}%" if "%" in text else number
        try:
            allowance(response, limit, np.empty(0))
        except ValueError:
            raise Mistake("limits", "A limit is a number above 0, such as 0.4 or 10%.") from None
        return replace(self, limits=self.limits | {response: limit})

    def with_setting(self, name: str, text: str, theme: str | None = None) -> Self:
        if theme is None:
            return replace(self, settings=self.settings | {name: text.strip()})
        own = self.by_theme.get(theme, {}) | {name: text.strip()}
        return replace(self, by_theme=self.by_theme | {theme: own})

    def _themes_without(self, columns: set[str]) -> dict[str, list[str]]:
        return {t: [name for name in own if name not in columns] for t, own in self.themes.items()}

    def _tidied(self) -> Self:
        """A theme with no columns goes, and so does every mention of it."""
        themes = {theme: own for theme, own in self.themes.items() if own}
        equations = {
            dependent: [theme for theme in own if theme in themes]
            for dependent, own in _only(self.equations, themes).items()
        }
        covariates = [theme for theme in self.covariates if theme in themes]
        return replace(self, themes=themes, equations=equations, covariates=covariates)

    def _checked(self, control: str) -> Self:
        if self.complete_equations:
            with beside(control):
                check_structure(self.themes, self.complete_equations, self.covariates)
        return self


def find_columns(query: str, columns: list[str]) -> list[str]:
    """Those that hold some text, match a pattern such as NIR_*, or lie in a range first..last."""
    query = query.strip()
    holding = [name for name in columns if query.casefold() in name.casefold()]
    if holding:
        return holding
    if RANGE in query:
        # A name may itself end in a point, so each place of the two points is tried.
        for cut in (at for at in range(len(query)) if query.startswith(RANGE, at)):
            ends = [match_name(end.strip(), columns) for end in (query[:cut], query[cut + 2 :])]
            if None not in ends:
                first, last = sorted(columns.index(str(end)) for end in ends)
                return columns[first : last + 1]
        return []
    matched = set(match_patterns({"": [query]}, columns)[""])
    return [name for name in columns if name in matched]


def _toggled(names: list[str], name: str, on: bool, order: Iterable[str]) -> list[str]:
    return [own for own in order if (on if own == name else own in names)]


def _only(entries: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if key in keys}
