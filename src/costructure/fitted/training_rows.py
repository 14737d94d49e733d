"""What a model says of its own training rows. That takes a pass over them, so it can wait."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, blocks
from ..preprocessing.dataset import Dataset
from ..preprocessing.stack import is_spooled
from ..resampling.scoring import Errors, Yardstick, errors_of
from .solution import Solution

MOST_SCORED_FROM_DISK = 20_000


@dataclass(frozen=True, eq=False)
class TrainingRows:
    scores: dict[str, Floats]
    r2: Floats  # (q,)
    step: int  # One row in so many has scores.

    @property
    def result(self) -> "TrainingRows":
        return self


class Pending:
    """Holds the data until its result is asked for. A copy or a pickle holds the result alone."""

    def __init__(self, dataset: Dataset, solution: Solution) -> None:
        self._work = dataset, solution

    @cached_property
    def result(self) -> TrainingRows:
        found = training_rows(*self._work)
        del self._work
        return found

    def __reduce__(self) -> tuple[Callable[..., TrainingRows], tuple[Any, ...]]:
        return TrainingRows, (self.result.scores, self.result.r2, self.result.step)


def scoring_step(dataset: Dataset) -> int:
    """The scores of a table that does not fit in memory might not fit either."""
    return -(-len(dataset) // MOST_SCORED_FROM_DISK) if is_spooled(dataset.values) else 1


def training_rows(dataset: Dataset, solution: Solution) -> TrainingRows:
    predictor, preparation = solution.predictor, solution.predictor.preparation
    step = scoring_step(dataset)
    scores = {
        theme: np.empty((-(-len(dataset) // step), own.weights.shape[1]))
        for theme, own in solution.components.items()
    }
    errors = []
    for rows in blocks(dataset.rows, dataset.values.shape[1]):
        centred = preparation.apply(dataset, rows)
        centred -= preparation.mean
        known = np.nan_to_num(centred) if dataset.gappy_themes else centred
        scored = slice(-rows[0] % step, None, step)
        for theme, own in scores.items():
            own[rows[scored] // step] = solution.scores(known[scored], theme)
        fitted = predictor.through_chain(dataset, centred)
        errors.append(errors_of(fitted, dataset.measured[rows], dataset.weights[rows]))
    unexplained = Yardstick.of(dataset, dataset.rows).unexplained(Errors.total(errors))
    return TrainingRows(scores, 1 - unexplained, step)
