"""Time costructure beside other multiblock and PLS libraries, through their public APIs.

Name some of the `SUITES` on the command line to run only those.
"""

import sys

from inputs import shared_study, simulated
from peers import METHODS, Peers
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

    themes = {theme: study.themes[theme] for theme in (*first["intense"], "intense")}
    yield from against_peers("19 × 31", data, themes, 2, None, leave_one_out=2)
    peers = Peers(model(2).fit(data), data)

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


def against_peers(work, data, themes, count, target, leave_one_out=None, methods=METHODS):
    """One equation: the last theme on the others."""
    *predictors, dependent = themes

    def model():
        return THEME(themes, {dependent: predictors}, count)

    peers = Peers(model().fit(data), data)
    others = [peers.multiblock_pls_fit(2, methods), peers.process_improve_fit(2)]
    yield Race(f"Fit, {work}", Entry(lambda: model().fit(data)), [peers.ikpls_fit(target), *others])
    if leave_one_out:
        yield Race(
            f"Leave-one-out, {work}",
            Entry(lambda: cross_validate(model(), data, cv="loo")),
            [peers.ikpls_leave_one_out(leave_one_out)],
        )


def beer():
    if study := shared_study("beer"):
        themes = {theme: study.themes[theme] for theme in (*study.equations["sensory"], "sensory")}
        data = study.data[sum(themes.values(), [])]
        yield from against_peers("beer", data.fillna(data.mean()).copy(), themes, 3, 0.5, 1)


def potato():
    if study := shared_study("potato"):
        names = ("NIRraw", "NIRcooked", "CPMGraw", "FIDraw", "Sensory")
        themes = {theme: study.themes[theme] for theme in names}
        yield from against_peers("potato", study.data, themes, 2, 0.5, 2)


def wide():
    yield from against_peers("200 × 15,000", *simulated(200, 5000), 3, 1)


def tall():
    # The other methods of multiblock-pls take over ten times as long on so many rows.
    methods = ("KERNEL", "SIMPLS")
    yield from against_peers("200,000 × 150", *simulated(200_000, 50), 3, 1.5, methods=methods)


SUITES = [bundled_study, beer, potato, wide, tall]

if __name__ == "__main__":
    chosen = [suite for suite in SUITES if suite.__name__ in sys.argv or len(sys.argv) == 1]
    report(
        (race for suite in chosen for race in suite()),
        ["numpy", "numba", "ikpls", "multiblock-pls", "process-improve"],
    )
