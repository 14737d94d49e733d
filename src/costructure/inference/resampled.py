"""Bootstrap intervals for coefficients and correlations, and the stability of components."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..arrays import Floats
from ..base import BaseTHEME
from ..checks import seed_of, share, whole_number
from ..resampling.progress import stage
from ..resampling.workers import run
from ..text import Summary, bullets, summary_of, table_text
from .draws import Resampler, Spread
from .settled import Settled, settle

LEAST_UNITS = 8
TASK_CELLS = 1 << 22
MOST_TASKS = 20


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """Intervals are NaN where there were too few rows or groups; `notices` says so."""

    coef_lower: dict[str, pd.DataFrame]
    coef_upper: dict[str, pd.DataFrame]
    correlation_lower: dict[str, pd.DataFrame]
    correlation_upper: dict[str, pd.DataFrame]
    stability: pd.Series  # By component: the mean correlation of a draw's scores with its own.
    importance: dict[str, pd.Series]
    level: float
    n_resamples: int
    notices: list[str]

    def summary(self) -> Summary:
        clear = [
            f"{dependent}: {int(((lower > 0) | (self.coef_upper[dependent] < 0)).sum().sum())} "
            f"of {lower.size}"
            for dependent, lower in self.coef_lower.items()
            if lower.notna().any(axis=None)
        ]
        return summary_of(
            f"Stability of the components over {self.n_resamples:,} bootstrap draws (1 is perfect)",
            table_text(self.stability.to_frame()),
            bullets(f"Coefficients whose {self.level * 100:g}% interval excludes 0", clear),
            bullets("Notices", self.notices),
        )

    def __repr__(self) -> str:
        return self.summary()


def bootstrap(
    model: BaseTHEME,
    data: Any,
    y: Any = None,
    *,
    n_resamples: int = 500,
    level: float = 0.95,
    groups: Any = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Bootstrap:
    """Refit the model, at fixed settings, to rows or whole groups drawn with replacement.

    An interval is the estimate plus or minus Student's t times the draws' root mean square
    distance from it; for correlations, on Fisher's scale. A THEMECV keeps its average of models.
    """
    draws = whole_number("n_resamples", n_resamples, 2)
    level = share("level", level)
    settled = settle(model, data, y, groups, sample_weight, n_jobs)
    fitted, resampler = settled.model, Resampler.of(settled, seed_of(random_state))
    units, spreads, notices = resampler.units, {}, []
    unit = "rows" if settled.groups is None else "groups"
    if units >= LEAST_UNITS:
        spreads = _draw(resampler, draws, settled, n_jobs)
    else:
        notices.append(
            f"The data has {units} independent {unit}, and the "
            f"bootstrap needs {LEAST_UNITS}, so it was left out."
        )
    settled.tally.warn()
    if resampler.drawn < units:
        notices.append(
            f"Each bootstrap draw takes {resampler.drawn:,} of the {units:,} {unit}. The intervals "
            "are scaled to them all; the components are at least as stable as shown."
        )
    freedom = max(units - 1, 1)
    reach = stdtrit(freedom, (1 + level) / 2) * np.sqrt(resampler.drawn / freedom)

    def ends(kind: str, estimates: dict[str, Floats], side: int) -> dict[str, Floats]:
        return {
            name: own + side * reach * (spreads[kind, name].root_mean_square if spreads else np.nan)
            for name, own in estimates.items()
        }

    def correlations(side: int) -> dict[str, pd.DataFrame]:
        found = ends("correlations", resampler.correlations, side)
        return {theme: fitted.by_column(theme, np.tanh(found[theme])) for theme in fitted.counts}

    names = fitted.component_names(*fitted.counts)
    stability = [spreads["stability", theme].mean for theme in fitted.counts if spreads]
    return Bootstrap(
        fitted.as_coefficients(ends("coefficients", resampler.coefficients, -1)),
        fitted.as_coefficients(ends("coefficients", resampler.coefficients, 1)),
        correlations(-1),
        correlations(1),
        pd.Series(np.concatenate(stability) if stability else np.nan, names, name="stability"),
        fitted.importance,
        level,
        draws,
        notices + settled.tally.notices,
    )


def _draw(
    resampler: Resampler, draws: int, settled: Settled, n_jobs: int | None
) -> dict[tuple[str, str], Spread]:
    schema = resampler.setup.dataset.schema
    cells = len(schema.labels) * (len(schema.responses) + 2 * int(resampler.models.counts.max()))
    size = max(min(TASK_CELLS // cells, max(-(-draws // MOST_TASKS), 25)), 1)
    tasks = [range(draws)[start:][:size] for start in range(0, draws, size)]
    pooled: dict[tuple[str, str], Spread] = {}
    # A few tasks at a time, since each one's sums are as large as the coefficients.
    with stage("Bootstrapping", len(tasks)) as advance:
        for start in range(0, len(tasks), MOST_TASKS):
            some = tasks[start : start + MOST_TASKS]
            for own, tally in run(Resampler.spreads, resampler, some, n_jobs=n_jobs, each=advance):
                pooled = {k: Spread.pooled([pooled[k], v]) if pooled else v for k, v in own.items()}
                if resampler.models is settled.choice.shown:  # A blend's fits are rough on purpose.
                    settled.tally.merge(tally)
    return pooled
