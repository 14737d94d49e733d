"""What each option costs beside the plain fit, what a second worker gains, and start-up times."""

import subprocess
import sys
import warnings
from functools import partial

import numpy as np
from inputs import simulated
from threadpoolctl import threadpool_limits
from timing import Entry, milliseconds, print_table, timed

from costructure import THEME, THEMECV
from costructure.examples import simulated_study
from costructure.inference import bootstrap
from costructure.selection import cross_validate

SHAPES = ((20, 10), (250, 75), (30, 1000), (200, 5000), (50_000, 50))  # Rows, a theme's columns.
PLAIN = {"y": ["a", "b", "c"]}


def options(rows, width):
    data, themes = simulated(rows, width)
    factors = data.assign(a0=np.resize(["p", "q", "r"], rows), b0=np.resize(["s", "t"], rows))
    few = themes | {"c": themes["c"][3:], "d": themes["c"][:3]}
    weights = 1.0 + np.arange(rows) % 3

    def fit(table=data, themes=themes, equations=PLAIN, weights=None, **settings):
        return Entry(
            lambda: THEME(themes, equations, 3, **settings).fit(table, sample_weight=weights)
        )

    plain, *others = milliseconds(
        [
            fit(),
            fit(focus=2),
            fit(focus=8),
            fit(themes=few, equations={"y": [*"abcd"]}, covariates=["d"]),
            fit(weights=weights),
            fit(factors.copy()),
            fit(themes=few, equations={"y": ["c", "d"], "d": ["a", "b"]}),
        ]
    )
    return f"{rows:,} × {3 * width:,}", f"{plain:.1f}", *(f"{own / plain:.1f}×" for own in others)


def seconds(calls, rounds):
    """The least wall-clock time of each call. They take turns."""
    return np.min([[timed(call)[1] for call in calls] for _ in range(rounds)], axis=0)


def workers():
    study, (data, themes) = simulated_study(), simulated(250, 75)
    small, middling = THEME(study.themes, study.equations), THEME(themes, PLAIN, 3)
    jobs = {
        "Leave-one-out, 19 rows (a short job)": partial(cross_validate, small, study.data),
        "Nested cross-validation, 19 rows": partial(
            cross_validate, THEMECV(study.themes, study.equations), study.data
        ),
        "5,000 bootstrap draws, 19 rows": partial(bootstrap, small, study.data, n_resamples=5000),
        "Leave-one-out, 250 × 225": partial(cross_validate, middling, data, cv="loo"),
        "Nested cross-validation, 250 × 225": partial(cross_validate, THEMECV(themes, PLAIN), data),
        "500 bootstrap draws, 250 × 225": partial(bootstrap, middling, data),
    }
    for name, job in jobs.items():
        with threadpool_limits(1):
            one, two = seconds([partial(job, n_jobs=count) for count in (1, 2)], rounds=3)
        yield name, f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}×"


def start_up():
    empty = "import cyclopts; cyclopts.App()(['--help'])"
    commands = [["-m", "costructure", "--help"], ["-c", empty]]
    run = partial(subprocess.run, check=True, capture_output=True)
    ours, theirs = seconds([partial(run, [sys.executable, *own]) for own in commands], rounds=9)
    print(f"--help takes {ours:.3f} s, {ours / theirs:.2f}× an empty cyclopts app.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = "Plain fit, ms", "focus 2", "focus 8", "Covariates", "Weights", "Factors", "Chain"
    print_table(["Table", *names], (options(*shape) for shape in SHAPES))
    print_table(["Job", "One worker, s", "Two, s", "Gain"], workers())
    start_up()
