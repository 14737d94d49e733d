"""How often stability selection picked each candidate."""

import altair as alt
import numpy as np
import pandas as pd

from ..checks import number
from ..errors import DataError, InputError, ModelError
from ..interactions import StableSet, stable_set
from ..interactions.stability import USUAL_CUTOFF
from .figure import Figure
from .listed import Lines, coloured, hover
from .palette import BLUE, GREY, INK
from .style import finish

FEWEST_LINES, MOST_LINES = 25, 50
VERDICTS = {"stable": BLUE, "below the cutoff": GREY}


def frequencies(result: pd.DataFrame, cutoff: float | StableSet | None = None) -> Figure:
    """The result of `stability_selection`, with a cutoff and its bound on false selections.

    `cutoff` is a frequency, 0.75 by default, or the result of `stable_set`.
    """
    if not isinstance(result, pd.DataFrame) or not {"name", "selection_frequency"} <= set(result):
        raise DataError("This figure needs the table that `stability_selection` returns.")
    cutoff, bound = _cutoff_and_bound(result, cutoff)
    table = result.sort_values("selection_frequency", ascending=False, kind="stable")
    stable = table["selection_frequency"].to_numpy() >= cutoff - 1e-12
    count = int(np.clip(stable.sum() + 5, FEWEST_LINES, MOST_LINES))
    count = min(count, max(int((table["selection_frequency"] > 0).sum()), 10))
    notes = [f"{stable.sum():,} of {len(table):,} candidates reach the cutoff of {cutoff:.3g}."]
    if bound is not None:
        notes[0] += f" The expected number of false selections among them is at most {bound:.2g}."
    if len(table) > count:
        notes.append(f"Shows the {count} most often selected.")

    lines = Lines(table["name"].iloc[:count].tolist())
    bars = lines.chart(
        frequency=table["selection_frequency"].iloc[:count],
        verdict=np.where(stable[:count], *VERDICTS),
    ).encode(
        alt.X("frequency:Q", title="Selection frequency", scale={"domain": [0, 1]}),
        coloured("verdict", VERDICTS),
        tooltip=hover({"Candidate": "name", "Frequency": "frequency"}),
    )
    rule = alt.Chart({"values": [{"cutoff": cutoff}]}).encode(x=alt.X("cutoff:Q"))
    chart = lines.panel(
        bars.mark_bar(height=12),
        rule.mark_rule(color=INK, strokeDash=[4, 3]),
        rule.mark_text(y=-7, text="cutoff"),
        width=400,
    )
    return finish(chart, "Stability selection", notes, letters=80)


def _cutoff_and_bound(
    result: pd.DataFrame, cutoff: float | StableSet | None
) -> tuple[float, float | None]:
    if isinstance(cutoff, StableSet):
        return cutoff.cutoff, cutoff.bound
    cutoff = USUAL_CUTOFF if cutoff is None else number("cutoff", cutoff, above=True)
    if cutoff > 1:
        raise ModelError(f"`cutoff` is a frequency of at most 1, such as 0.75, not {cutoff:g}.")
    try:
        return cutoff, stable_set(result, cutoff=cutoff).bound
    except InputError:  # A low cutoff has no bound, and a table read from a file has lost it.
        return cutoff, None
