"""How time and memory grow with the table, and a file larger than the memory that is allowed.

The last part needs Linux and 8 GB of temporary disk space.
"""

import resource
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from inputs import simulated
from timing import Entry, milliseconds, print_table

from costructure import THEME, THEMECV, load
from costructure.selection import cross_validate

EQUATIONS = {"y": ["a", "b", "c"]}
CAP_BYTES = 1500 * 10**6
PIECES, PIECE_ROWS, WIDTH, RESPONSES = 15, 100_000, 65, 5


def cost(work):
    """CPU milliseconds, and the peak of further memory in MB."""
    [took] = milliseconds([Entry(work)])
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([took, peak / 1e6])


def fit_cost(rows, width):
    data, themes = simulated(rows, width)
    return cost(lambda: THEME(themes, EQUATIONS, 3).fit(data).r2_)


def growth():
    for small, large in (((20_000, 50), (200_000, 50)), ((100, 3000), (100, 30_000))):
        before, after = fit_cost(*small), fit_cost(*large)
        name = " to ".join(f"{rows:,} × {3 * width:,}" for rows, width in (small, large))
        yield name, *(f"{ratio:.1f}×" for ratio in after / before)


def million_rows():
    data, themes = simulated(1_000_000, 63, responses=11)
    model = THEME(themes, EQUATIONS, 3)
    fit, folds = cost(lambda: model.fit(data)), cost(lambda: cross_validate(model, data, cv=10).q2)
    print(
        f"1,000,000 × 200 ({data.size * 8 / 1e6:,.0f} MB): a fit takes {fit[0]:,.0f} ms and "
        f"{fit[1]:,.0f} MB more. Ten folds take {folds[0] / fit[0]:.1f}× as long, and "
        f"{folds[1]:,.0f} MB."
    )


def capped(*arguments, folder):
    """Run a command whose heap and anonymous maps may not pass the cap, and return its seconds."""
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "costructure", *arguments],
        cwd=folder,
        check=True,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
    )
    return f"{time.perf_counter() - start:.0f}"


def beyond_memory():
    pieces = [simulated(PIECE_ROWS, WIDTH, RESPONSES, start=k) for k in range(PIECES)]
    data, themes = pd.concat([own.round(3) for own, _ in pieces], ignore_index=True), pieces[0][1]
    del pieces
    model = THEMECV(themes, EQUATIONS, n_jobs=-1).fit(data)
    q2, predicted = model.validation_.by_equation["q2"].iloc[0], model.predict(data)
    print(f"\n{data.shape[0]:,} × {data.shape[1]} ({data.size * 8 / 1e6:,.0f} MB as numbers), "
          f"capped at {CAP_BYTES / 1e6:,.0f} MB")  # fmt: skip
    writers = {"data.parquet": pyarrow.parquet.write_table, "data.csv": pyarrow.csv.write_csv}
    for name, write in writers.items():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write(pyarrow.Table.from_pandas(data), folder / name)
            listed = "".join(f'{theme} = ["{theme}*"]\n' for theme in themes)
            (folder / "model.toml").write_text(
                f'data = "{name}"\n[themes]\n{listed}[equations]\ny = ["a", "b", "c"]\n'
            )
            fit = capped("fit", "model.toml", folder=folder)
            saved = folder / "results" / "model.costructure"
            predict = capped("predict", saved, name, "--out", "predicted.csv", folder=folder)
            found = pd.read_csv(folder / "predicted.csv", usecols=themes["y"])
            gaps = (
                abs(load(saved).assess().table["q2"].iloc[0] - q2),
                abs(found - predicted).max(axis=None),
            )
            yield name, fit, predict, *(f"{gap:.0e}" for gap in gaps)


if __name__ == "__main__":
    print_table(["Fit", "Time", "Memory"], growth())
    million_rows()
    if sys.platform == "linux":
        headings = "File", "fit, s", "predict, s", "Q² differs by", "Predictions differ by"
        print_table(headings, list(beyond_memory()))
