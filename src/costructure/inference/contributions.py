"""What each theme brings to each equation, found by refitting without it and with it alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..base import BaseTHEME
from ..core.equations import ABSENT, PREDICTOR
from ..core.fitting import Candidates, Fits, Training
from ..errors import DataError
from ..resampling.folds import FEW_ROWS, Folds
from ..resampling.progress import stage
from ..resampling.scoring import Yardstick
from ..resampling.splits import Splits
from .settled import Settled, settle

MOST_JUDGED = 50_000  # Rows. Each model is fitted to all, but more would not move its R².


@dataclass(frozen=True)
class Rewired:
    """One model under other equations."""

    model: Candidates
    roles: Ints

    def fit(self, training: Training) -> Fits:
        return training.under(replace(training.system, roles=self.roles)).fit(self.model)


def theme_contributions(
    model: BaseTHEME,
    data: Any,
    y: Any = None,
    *,
    cv: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """By (dependent theme, predictor theme), at the model's settings:

    `unique`, the R² lost when the theme leaves the equation; `shared`, the rest of the R² that it
    has alone; and `q2_loss`, the cross-validated Q² lost when it leaves.
    """
    settled = settle(model, data, y, groups, sample_weight, n_jobs)
    table = contributions_of(settled, cv, random_state)
    settled.tally.warn()
    return table


def contributions_of(settled: Settled, cv: Any, random_state: Any) -> pd.DataFrame:
    setup, shown, rows = settled.setup, settled.choice.shown, settled.job.rows
    structure, roles = setup.dataset.schema.structure, setup.system.roles
    judges = [Folds(setup, Splits(rows, [rows], "", [rows], MOST_JUDGED))]
    try:
        splits = settled.job.splits(cv, random_state)
        splits = replace(splits, most_judged=max(MOST_JUDGED // len(splits), FEW_ROWS))
        judges.append(Folds(setup, splits, settled.n_jobs))
    except DataError:  # One group cannot be cross-validated, and `q2_loss` stays empty.
        judges.append(judges[0])
    yardsticks = [Yardstick.of(setup.dataset, f.splits.judged_rows) for f in judges]

    def explained(judge: int, model: Candidates, roles: Ints) -> np.ndarray:
        errors = judges[judge].errors(Rewired(model, roles))
        return 1 - yardsticks[judge].by_equation(yardsticks[judge].unexplained(errors))[0, 0]

    links = [(d, theme) for d, themes in structure.equations.items() for theme in themes]
    lines = []
    with stage("Leaving themes out", len(links)) as advance:
        r2, q2 = explained(0, shown, roles), explained(1, shown, roles)
        for dependent, theme in links:
            e, r = sorted(structure.equations).index(dependent), structure.order.index(theme)
            without, alone = roles.copy(), roles.copy()
            without[e, r] = ABSENT
            alone[e, without[e] == PREDICTOR] = ABSENT
            present = shown.with_counts(np.maximum(shown.counts, np.arange(roles.shape[1]) == r))
            unique = r2 - explained(0, shown, without)
            loss = q2 - explained(1, shown, without) if judges[1] is not judges[0] else q2 * np.nan
            found = np.array([unique, explained(0, present, alone) - unique, loss])
            lines.append(found[:, list(structure.equations).index(dependent)])
            advance()
    settled.tally.merge(*(folds.tally for folds in judges))
    index = pd.MultiIndex.from_tuples(links, names=["dependent", "theme"])
    return pd.DataFrame(lines, index, ["unique", "shared", "q2_loss"])
