"""Time and peak memory of `read_table` against `pandas.read_csv`, on simulated 100 MB files."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import met, print_table, print_versions

from costructure.tables import read_table

ROUNDS = 3
TARGET = 1.5
SIZE = 100_000_000
WIDTHS = (10, 100, 2000)
READERS = {
    "read_table": lambda path: read_table(path, id="id"),
    "read_csv": lambda path: pd.read_csv(path, index_col="id"),
}


def write(path, width):
    """A text id and `width` columns of numbers. One block of numbers is repeated."""
    values = np.random.default_rng(0).normal(size=(200_000 // width, width))
    lines = pd.DataFrame(values).to_csv(header=False, index=False, float_format="%.6f").split()
    with open(path, "w", encoding="utf-8") as file:
        size, row = file.write("id," + ",".join(f"x{at}" for at in range(width)) + "\n"), 0
        while size < SIZE:
            size += file.write(f"s{row},{lines[row % len(lines)]}\n")
            row += 1
    return row


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def read_once(reader, path):
    start = time.process_time()
    READERS[reader](path)
    print(time.process_time() - start, peak_megabytes())


def measure(path):
    """Median CPU seconds and peak memory by reader. They take turns, each in a new process."""
    runs = {reader: [] for reader in READERS}
    for _ in range(ROUNDS):
        for reader in READERS:
            printed = subprocess.check_output([sys.executable, __file__, reader, path])
            runs[reader].append([float(figure) for figure in printed.split()])
    return [[*map(statistics.median, zip(*run, strict=True))] for run in runs.values()]


def comparisons():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.csv")
        for width in WIDTHS:
            rows = write(path, width)
            (seconds, peak), (their_seconds, their_peak) = measure(path)
            ratios = seconds / their_seconds, peak / their_peak
            yield (
                f"{rows:,} × {width:,}",
                f"{seconds:.2f}, {their_seconds:.2f} ({ratios[0]:.2f}×)",
                f"{peak:.0f}, {their_peak:.0f} ({ratios[1]:.2f}×)",
                met(max(ratios) <= TARGET),
            )


def main():
    print_versions(["pandas"])
    headings = "Rows × columns", "CPU seconds: ours, pandas", "Peak MB: ours, pandas", f"{TARGET}×"
    print_table(headings, comparisons())


if __name__ == "__main__":
    if len(sys.argv) == 3:
        read_once(*sys.argv[1:])
    else:
        main()
