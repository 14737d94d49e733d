"""What THEMECV may choose among, given the settings that the user left open."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..checks import number, one_of, whole_number
from ..core.fitting import Candidates
from ..errors import ModelError
from ..preprocessing.recipe import themes_with
from ..settings import candidate_of, why_too_small
from ..structure import Structure
from .descent import RULES

COUNTS = (1, 2, 3, 5, 8, 12)
STRENGTHS = (1.0, 0.3, 0.1)
SHRINKAGES = {  # With `balance`, and without.
    True: (0.0, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 30.0),
    False: (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0),
}


@dataclass(frozen=True)
class Search:
    fewest: Ints  # (R,) components. A theme whose count is fixed has the same in both.
    most: Ints  # (R,)
    strengths: Floats  # (options, R)
    shrinkages: Floats
    balanced: Bools
    by: str = "prediction"
    average: bool = False
    may_log: tuple[str, ...] = ()  # Themes whose transform is open.

    @classmethod
    def only(cls, model: Candidates) -> "Search":
        return cls(model.counts[0], model.counts[0], *model[1:])

    @property
    def is_fixed(self) -> bool:
        single = len(self.strengths) == len(self.shrinkages) == 1
        return single and not self.may_log and bool((self.fewest == self.most).all())

    @property
    def largest(self) -> Candidates:
        """The most components, at the first strength. In a fixed search it is the only model."""
        return Candidates(self.most[None], self.strengths[:1], self.shrinkages, self.balanced)

    def grid(self, ranks: Ints, rows: int) -> Candidates:
        """The same count for every open theme, with each strength; the smallest come first."""
        highest = int(self.most.max())
        ladder = [k for k in (*COUNTS, highest) if k <= max(rows // 2, 2)]
        counts = np.minimum(np.clip(np.array(ladder)[:, None], self.fewest, self.most), ranks)
        counts = np.unique(counts, axis=0)
        return Candidates(
            np.repeat(counts, len(self.strengths), axis=0),
            np.tile(self.strengths, (len(counts), 1)),
            self.shrinkages,
            self.balanced,
        )


def search_of(structure: Structure, settings: Mapping[str, Any]) -> Search:
    """The search that an estimator's settings describe. For THEME it holds one model."""
    if "max_components" not in settings:
        return Search.only(candidate_of(structure, settings))
    fixed = structure.per_theme("n_components", settings["n_components"], None)
    limits = structure.per_theme("max_components", settings["max_components"], COUNTS[-1])
    fewest, most = [], []
    for theme, count, limit in zip(structure.order, fixed, limits, strict=True):
        if theme in structure.covariates:
            count = 0
        elif count is not None:
            count = whole_number("n_components", count)
        fewest.append(0 if count is None else count)
        most.append(whole_number("max_components", limit) if count is None else count)
    if fault := why_too_small(structure, dict(zip(structure.order, most, strict=True))):
        raise ModelError(fault)

    asked = settings["strength"]
    by_theme = asked if isinstance(asked, Mapping) else {}
    structure.per_theme("strength", by_theme, None)
    strengths = [
        [number("strength", by_theme.get(theme, value), above=True) for theme in structure.order]
        for value in _options("strength", None if asked is by_theme else asked, STRENGTHS)
    ]
    balances = [bool(settings["balance"])]
    if settings["balance"] is None and settings["shrinkage"] is None:
        balances = list(SHRINKAGES)
    penalties = [
        (number("shrinkage", value), balance)
        for balance in balances
        for value in _options("shrinkage", settings["shrinkage"], SHRINKAGES[balance])
    ]
    decided = {*themes_with("transform", structure, settings["preprocess"])}
    decided |= {*structure.equations, *structure.products}
    search = Search(
        np.array(fewest),
        np.array(most),
        np.unique(strengths, axis=0)[::-1].copy(),
        np.array([value for value, _ in penalties]),
        np.array([balance for _, balance in penalties]),
        one_of("by", settings["by"], RULES),
        bool(settings["average"]),
    )
    if search.is_fixed:
        return search
    open_themes = tuple(theme for theme in structure.with_components if theme not in decided)
    return replace(search, may_log=open_themes)


def _options(name: str, asked: Any, default: tuple[float, ...]) -> list[Any]:
    options = list(default) if asked is None else list(asked) if np.ndim(asked) else [asked]
    if not options:
        raise ModelError(f"`{name}` is an empty list. Give some values, or None for the default.")
    return options
