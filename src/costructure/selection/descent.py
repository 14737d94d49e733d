"""The backward path on arrays: drop one component at a time, down to the smallest model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..core.fitting import Candidates, Training
from ..resampling.progress import stage
from ..settings import why_too_small
from ..structure import Structure

TIE = 1e-9  # Differences below this are the solver's tolerance, not evidence.


class Smaller(NamedTuple):
    """The models that drop one theme's last component from `counts`."""

    counts: Ints  # (R,)
    themes: list[int]
    options: Ints  # (len(themes), R)


def smaller_models(structure: Structure, counts: Ints) -> Smaller:
    themes = []
    for r, theme in enumerate(structure.order):
        if counts[r] > 0 and theme in structure.predictors and theme not in structure.covariates:
            fewer = dict(zip(structure.order, counts.tolist(), strict=True))
            fewer[theme] -= 1
            # A constant dependent theme has no component to begin with, and needs none.
            fewer.update({d: 1 for d in structure.equations if d != theme and not fewer[d]})
            if not why_too_small(structure, fewer):
                themes.append(r)
    return Smaller(counts, themes, counts - np.eye(len(counts), dtype=np.int64)[themes])


def descend(structure: Structure, start: Ints, cost: Callable[[Smaller], Floats]) -> Ints:
    """The counts (models, R) along the path that takes the lowest `cost` at each step."""
    path = [start]
    movable = [structure.order.index(theme) for theme in structure.predictors]
    steps = int(start[movable].sum()) - len(structure.intermediates)
    with stage("Backward selection", max(steps, 1)) as advance:
        while (smaller := smaller_models(structure, path[-1])).themes:
            path.append(smaller.options[lowest(cost(smaller))[0]])
            advance()
    return np.array(path)


def lowest(costs: Floats) -> Ints:
    """The places that tie for the lowest cost. An undefined cost is the worst."""
    costs = np.where(np.isnan(costs), np.inf, costs)
    return np.flatnonzero(costs <= costs.min() + TIE)


def with_counts(model: Candidates, counts: Ints) -> Candidates:
    """Candidates like `model` but for their counts (C, R)."""
    return Candidates(counts, np.repeat(model.strength, len(counts), axis=0), model.shrinkages)


def last_shares(training: Training, first: Ints, coordinates: Floats, themes: list[int]) -> Floats:
    """The share of its theme's variance that each theme's last component holds."""
    variances = training.sigma**2
    return np.array(
        [
            coordinates[first[r + 1] - 1] ** 2
            @ variances
            / variances[training.edges[r] : training.edges[r + 1]].sum()
            for r in themes
        ]
    )
