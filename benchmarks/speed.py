"""Time costructure beside other multiblock and PLS libraries, through their public APIs.

To add rows, write a function that yields `Race`s and list it in `SUITES`.
"""

from peers import Peers
from timing import Entry, Race, report

from costructure import THEME
from costructure.examples import simulated_study
from costructure.selection import backward_selection, cross_validate


def bundled_study():
    """19 rows. The peers fit one equation only, so we race on the first: 31 columns explain 9."""
    study = simulated_study()
    data, first = study.data, {"intense": study.equations["intense"]}

    def model(n_components, equations=first):
        return THEME(study.themes, equations, n_components)

    peers = Peers(model(2).fit(data), data)
    yield Race(
        "Fit, 19 × 31",
        Entry(lambda: model(2).fit(data)),
        [
            peers.multiblock_pls_fit(target=2),
            peers.process_improve_fit(target=2),
            peers.ikpls_fit(),
        ],
    )
    yield Race(
        "Leave-one-out, 19 × 31",
        Entry(lambda: cross_validate(model(2), data, cv="loo")),
        [peers.ikpls_leave_one_out(target=2)],
    )

    def select(equations=first):
        return backward_selection(model(3, equations), data, cv="loo")

    # The candidates shrink from three components a theme to one in all. The peer stays at two
    # a theme, which is close to their average.
    yield Race(
        "A fold of backward selection, 19 × 31",
        Entry(select, units=select().n_fits),
        [peers.ikpls_leave_one_out(target=2, per_fold=True)],
    )
    yield Race(
        "Whole backward selection, both equations", Entry(lambda: select(study.equations)), []
    )


SUITES = [bundled_study]

if __name__ == "__main__":
    report(
        (race for suite in SUITES for race in suite()),
        ["numpy", "numba", "ikpls", "multiblock-pls", "process-improve"],
    )
