"""How close held-out predictions come to what was measured."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Ints
from ..selection.validation import Validation, allowance
from .figure import Figure
from .listed import Lines, coloured, hover, largest, places_of, require, row_names
from .multiples import MOST_POINTS, having, multiples
from .palette import BLUE, GREY, INK, VERMILION
from .style import finish, texts, thinned

MOST_PANELS, MOST_LINES = 12, 50
VERDICTS = {"below the limit": BLUE, "above the limit": VERMILION, "no limit given": GREY}
_SOURCE = "`cross_validate`, or the `validation_` of a THEMECV"


def predictions(validation: Validation, responses: Any = None) -> Figure:
    """Held-out predictions against measured values, a panel for each response.

    Without `responses` it shows up to 12, spread from the best predicted to the worst.
    """
    require(validation, Validation, _SOURCE)
    q2, notes = validation.q2, [f"By {validation.method}. On the line, a prediction is exact."]
    if responses is not None:
        kept = places_of(responses, q2.index.tolist(), "a response")
    elif len(kept := _best_to_worst(q2)) < len(q2):
        notes.append(f"Shows {len(kept)} of {len(q2):,} responses, evenly from best to worst Q².")
    points, frames, thinning = [], [], ""
    for panel, j in enumerate(kept):
        pairs = np.c_[validation.measured.iloc[:, j], validation.predictions.iloc[:, j]]
        known = np.flatnonzero(np.isfinite(pairs).all(axis=1))
        some, note = thinned(pairs[known], max(MOST_POINTS // len(kept), 20))
        rows, thinning = known[some], thinning or note
        table = pd.DataFrame(pairs[rows], columns=["measured", "predicted"])
        points.append(table.assign(panel=panel, row=row_names(validation.measured.index, rows)))
        low, high = (pairs[known].min(), pairs[known].max()) if len(known) else (0.0, 1.0)
        frames.append(pd.DataFrame({"panel": panel, "end": [low, high]}))

    scale, axis = {"zero": False, "nice": False, "padding": 8}, {"tickCount": 4, "grid": False}
    x = alt.X("measured:Q", title="Measured", scale=scale, axis=axis)
    y = alt.Y("predicted:Q", title="Predicted", scale=scale, axis=axis)
    few = max(map(len, points)) <= 60
    chart = multiples(
        texts(q2.index[kept]),
        ["Q² undefined" if np.isnan(own) else f"Q² = {own:.2f}" for own in q2.iloc[kept]],
        [*points, *frames],
        having("end", "line", color=GREY, strokeWidth=1).encode(x=alt.X("end:Q"), y=alt.Y("end:Q")),
        having("measured", "circle", size=36 if few else 16, opacity=0.8 if few else 0.5).encode(
            x, y, tooltip=hover({"Row": "row", "Measured": "measured", "Predicted": "predicted"})
        ),
    )
    return finish(chart, "Measured and held-out predicted values", [*notes, thinning])


def _best_to_worst(q2: pd.Series) -> Ints:
    if len(q2) <= MOST_PANELS:
        return np.arange(len(q2))
    ranked = np.argsort(-q2.to_numpy(), kind="stable")[: max(q2.count(), MOST_PANELS)]
    return ranked[np.linspace(0, len(ranked) - 1, MOST_PANELS).round().astype(int)]


def relative_errors(validation: Validation, limits: Mapping[Any, Any] | None = None) -> Figure:
    """Each response's mean held-out error, in per cent, against its reproducibility limit.

    A limit is in the response's units, or a share of the measured value such as "10%".
    """
    require(validation, Validation, _SOURCE)
    table = _against_limits(validation, {} if limits is None else dict(limits))
    notes = [f"Mean absolute error over mean absolute value, by {validation.method}."]
    if len(table) > MOST_LINES:
        first = table["limit"].notna() * (len(table) + 1) + table["error"].rank().fillna(0)
        which = "those with limits, then the" if table["limit"].notna().any() else "the"
        notes.append(f"Shows {MOST_LINES} of {len(table):,} responses: {which} largest errors.")
        table = table.iloc[largest(first, MOST_LINES)]
    if table["signed"].any():
        notes.append("† This response takes both signs, so per cent means little. Judge it by Q².")

    lines = Lines(table.index, table["theme"])
    judged = [table["error"] <= table["limit"], table["error"] > table["limit"], True]
    verdicts = np.select(judged, list(VERDICTS), "")
    base = lines.chart(**table[["error", "limit", "rmse", "q2"]], verdict=verdicts)
    told = {"Response": "name", "Relative error (%)": "error", "RMSE": "rmse", "Q²": "q2"}
    x = alt.X(
        "error:Q", title="Held-out relative error (%)", axis={"tickCount": 6}, scale={"nice": False}
    )
    layers = [base.mark_bar(height=11).encode(x, tooltip=hover(told))]
    if table["limit"].notna().any():
        notes[0] += " A black mark is the laboratory's reproducibility limit."
        colours = {name: own for name, own in VERDICTS.items() if name in verdicts}
        layers = [
            layers[0].encode(coloured("verdict", colours)),
            base.mark_tick(color=INK, thickness=2.5, size=17, opacity=1, orient="vertical").encode(
                x=alt.X("limit:Q"), tooltip=hover({"Response": "name", "Limit (%)": "limit"})
            ),
        ]
    remarks = map(_remark, table["error"], table["within"], table["signed"])
    chart = lines.panel(*layers, lines.remarks(remarks), width=380)
    return finish(chart, "Relative error of held-out predictions", notes)


def _against_limits(validation: Validation, limits: dict[Any, Any]) -> pd.DataFrame:
    """By response. A limit in units is put in per cent of the same mean as the error is."""
    within, dataset = validation.within(limits), validation.dataset
    structure, measured = dataset.schema.structure, validation.measured
    shares = np.full(len(structure.responses), np.nan)
    for name, limit in limits.items():
        j = structure.responses.index(name)
        values = dataset.measured[validation.rows, dataset.schema.shown[j]]
        seen = ~np.isnan(values)
        weights = dataset.weights[validation.rows][seen]
        if size := weights @ np.abs(values[seen]):
            shares[j] = weights @ allowance(name, limit, values[seen]) / size
    return validation.by_column.assign(
        theme=[theme for theme in structure.equations for _ in structure.themes[theme]],
        error=100 * validation.relative_error,
        limit=100 * shares,
        within=[within.get(name, np.nan) for name in structure.responses],
        # A stray value just below 0, as from a blank, does no harm.
        signed=(measured.mean().abs() < 0.8 * measured.abs().mean()).to_numpy(),
    )


def _remark(error: float, within: float, signed: bool) -> str:
    size = "undefined" if np.isnan(error) else f"{error:,.{1 if error < 100 else 0}f}%"
    share = "" if np.isnan(within) else f"; {within:.0%} of rows within the limit"
    return size + " †" * signed + share
