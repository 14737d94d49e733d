"""The backward path on arrays: drop components theme by theme, down to the smallest model."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..core.fitting import Candidates, Training
from ..resampling.folds import Folds
from ..resampling.progress import stage
from ..resampling.scoring import Errors, Yardstick
from ..settings import why_too_small
from ..structure import Structure

RULES = ("prediction", "criterion", "structure")
TIE = 1e-9  # Differences below this are the solver's tolerance, not evidence.
SMALL_COUNT, RETRIED = 3, 2


class Path(NamedTuple):
    models: Candidates
    errors: Errors  # (C, S, q)
    yardstick: Yardstick

    @property
    def shrinkages(self) -> Ints:
        """Each model's best shrinkage, by its place."""
        return np.array([lowest(own)[0] for own in self.yardstick.error(self.errors)])

    @property
    def at_best(self) -> Errors:
        """Errors (C, q) at each model's best shrinkage."""
        picks = np.arange(len(self.models.counts)), self.shrinkages
        return Errors(self.errors.squared[picks], self.errors.absolute[picks])

    @property
    def best(self) -> int:
        """The model with the lowest error. A tie goes to the smaller."""
        return int(lowest(self.yardstick.error(self.at_best))[-1])


@dataclass
class Judge:
    """Held-out errors of candidates, each worked out once."""

    folds: Folds
    known: dict[bytes, Errors] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.yardstick = Yardstick.of(self.folds.setup.dataset, self.folds.splits.judged_rows)

    def errors(self, models: Candidates) -> Errors:
        keys = [a.tobytes() + b.tobytes() for a, b in zip(*models[:2], strict=True)]
        if new := [c for c, key in enumerate(keys) if key not in self.known]:
            found = self.folds.errors(models.subset(new))
            self.known |= {keys[c]: Errors(*own) for c, *own in zip(new, *found, strict=True)}
        return Errors(*map(np.array, zip(*(self.known[key] for key in keys), strict=True)))

    def error(self, models: Candidates) -> Floats:
        """Each model's error at its best shrinkage."""
        return np.fmin.reduce(self.yardstick.error(self.errors(models)), axis=1)


def descend(
    judge: Judge, training: Training, start: Candidates, by: str,
    fewest: Ints | None = None, *, hurry: bool = False,
) -> Path:  # fmt: skip
    """Follow the rule `by` down from one model.

    In a `hurry`, a large count falls by a third at a time. And while the model is large, only the
    themes whose last trial cost least are tried again.
    """
    structure = judge.yardstick.schema.structure
    path = [np.where(training.system.covariate, 0, np.minimum(start.counts[0], training.ranks))]
    movable = [structure.order.index(theme) for theme in structure.predictors]
    steps = int(path[0][movable].sum()) - len(structure.intermediates)
    last_cost = np.zeros(len(path[0]))
    with stage("Backward selection", max(steps, 1)) as advance:
        while themes := _shrinkable(structure, path[-1], fewest):
            drop = np.maximum(path[-1] // 3, 1) if hurry else np.ones_like(path[-1])
            if hurry and by == "prediction" and path[-1][movable].max() > SMALL_COUNT:
                promising = np.argsort(last_cost[themes].round(9), kind="stable")
                themes = sorted(themes[k] for k in promising[: RETRIED if len(path) > 1 else None])
            options = path[-1] - np.diag(drop)[themes]
            if by == "prediction":
                costs = judge.error(start.with_counts(options))
                if hurry:
                    last_cost[themes] = costs - judge.error(start.with_counts(path[-1][None]))
            elif by == "criterion":
                fits = training.fit(start.with_counts(options))
                costs = -fits.criterion
            else:
                fits = training.fit(start.with_counts(path[-1][None]))
                costs = _last_shares(training, fits.first[0], fits.coordinates[0], themes)
            if by != "prediction":
                judge.folds.tally.add(fits.converged)
            path.append(options[lowest(costs)[0]])
            advance()
    models = start.with_counts(np.array(path))
    return Path(models, judge.errors(models), judge.yardstick)


def lowest(costs: Floats) -> Ints:
    """The places that tie for the lowest cost. An undefined cost is the worst."""
    costs = np.where(np.isnan(costs), np.inf, costs)
    return np.flatnonzero(costs <= costs.min() + TIE)


def _shrinkable(structure: Structure, counts: Ints, fewest: Ints | None) -> list[int]:
    """The predictor themes that can lose a component and leave a model."""
    themes = []
    for r, theme in enumerate(structure.order):
        if theme in structure.predictors and counts[r] > (0 if fewest is None else fewest[r]):
            fewer = dict(zip(structure.order, counts.tolist(), strict=True))
            fewer[theme] -= 1
            # A constant dependent theme has no component to begin with, and needs none.
            fewer.update({d: 1 for d in structure.equations if d != theme and not fewer[d]})
            if not why_too_small(structure, fewer):
                themes.append(r)
    return themes


def _last_shares(training: Training, first: Ints, coordinates: Floats, themes: list[int]) -> Floats:
    """The share of its theme's variance that each theme's last component holds."""
    held = coordinates[first[1:][themes] - 1] ** 2 @ training.sigma**2
    return held / training.variances()[themes]
