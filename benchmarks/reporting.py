"""How long the report takes beside the demo's analysis, and how large it gets.

    python benchmarks/reporting.py [FOLDER]

FOLDER has a subfolder with a model.toml for each data set. By default it is ../shared/data.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import SHARED
from timing import met, print_table, print_versions, timed

from costructure.examples import simulated_study
from costructure.study import analyse_example, analyse_file

ROUNDS = 3
MOST_MEGABYTES = 5


def write(analysis):
    """The report's and the workbook's megabytes. The first call also imports what they need."""
    from costructure.outputs import REPORT, WORKBOOK, write_results

    with tempfile.TemporaryDirectory() as folder:
        write_results(analysis, Path(folder))
        return [Path(folder, name).stat().st_size / 1e6 for name in (REPORT, WORKBOOK)]


def one_demo():
    """Seconds to analyse the demo, and then to write all of its results."""
    analysis, analysing = timed(lambda: analyse_example(simulated_study()))
    print(analysing, timed(lambda: write(analysis))[1])


def race():
    """Each round is a new process, so that it pays for its imports as a user does."""
    command = [sys.executable, __file__, "--one-demo"]
    rounds = [subprocess.check_output(command, text=True).split() for _ in range(ROUNDS)]
    analysing, writing = (statistics.median(map(float, own)) for own in zip(*rounds, strict=True))
    print(
        f"The demo, median of {ROUNDS} runs: analysing {analysing:.1f} s; writing the report, "
        f"workbook and model {writing:.1f} s, imports included. "
        f"Target (less than the analysis): {met(writing < analysing)}"
    )


def sizes(paths):
    for path in paths:
        analysis = analyse_file(path)
        (report, workbook), seconds = timed(lambda: write(analysis))  # noqa: B023
        small = met(report < MOST_MEGABYTES)
        yield path.parent.name, f"{report:.2f}", small, f"{workbook:.2f}", f"{seconds:.1f}"


def main(folder):
    print_versions(["altair", "xlsxwriter"])
    race()
    headings = "Data set", "Report, MB", f"Under {MOST_MEGABYTES} MB", "Workbook, MB", "Writing, s"
    if paths := sorted(folder.glob("*/model.toml")):
        print_table(headings, sizes(paths))
    else:
        print(f"There is no data set in {folder}, so no sizes were measured.")


if __name__ == "__main__":
    if sys.argv[1:] == ["--one-demo"]:
        one_demo()
    else:
        main(Path(sys.argv[1]) if sys.argv[1:] else SHARED)
