"""The plane of observations: rows by their scores on a theme's components."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from ..checks import whole_number
from .choice import FIRST_TWO, shown_of, training_table
from .colouring import colouring_of, values_by_row
from .figure import Figure
from .palette import GREY
from .plane import Plane, cross
from .style import finish, packed, row_texts, texts, thinned

_WIDTH, _HEIGHT = 560, 420
_ALL_NAMED, _EXTREMES_NAMED = 40, 12


def observations(
    model: Any,
    theme: str,
    components: Any = FIRST_TWO,
    colour: Any = None,
    data: Any = None,
    *,
    labels: int | None = None,
) -> Figure:
    """The training rows on two components or, in the table's order, on one.

    `colour` is a Series, an array, or the name of a column of `data`; a THEMECV that has not been
    loaded from a file needs no `data`. At most `labels` rows are named, the most extreme first.
    """
    shown = shown_of(model, theme, components, most=2)
    scores = shown.of(shown.model.scores)
    rows, points, titles = scores.index, scores.to_numpy(), shown.titles
    if labels is None:
        labels = len(rows) if len(rows) <= _ALL_NAMED else _EXTREMES_NAMED
    extreme = np.argsort(-(points**2).sum(axis=1), kind="stable")[: whole_number("labels", labels)]
    kept, thinning = thinned(points)
    extreme, flat = extreme[np.isin(extreme, kept)], points.shape[1] == 1
    if flat:
        points, titles = np.c_[np.arange(1, len(rows) + 1), points], ["Row, in order", *titles]

    cells = pd.DataFrame({"x": points[kept, 0], "y": points[kept, 1], "row": row_texts(rows, kept)})
    if flat:
        cells["x"] = kept + 1  # Whole numbers are never rounded.
    layers, about_colour = [_dots(cells)], ""
    if colour is not None:
        values = values_by_row(colour, rows, data, training_table(model))
        layers, about_colour = _coloured(cells, values, kept)
    plane = _plane(points, flat)
    written, count = plane.labels(
        points[extreme], row_texts(rows, extreme), points[kept], most_covered=2
    )
    x, y = ({"title": title, "grid": False, "tickCount": 7} for title in titles)
    lines = cross(plane.low, plane.high, upright=not flat)
    chart = plane.chart(lines, *layers, *written, x=x | {"tickMinStep": 1} if flat else x, y=y)
    meaning = "Scores are in standard deviations."
    if 0 < count < len(kept):
        meaning += " The most extreme rows are named; hover for the others."
    return finish(chart, shown.title("observations"), [meaning, thinning, about_colour])


def _plane(points: Floats, flat: bool) -> Plane:
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.maximum(high - low, 1e-9) * (np.array([0.04, 0.1]) if flat else 0.1)
    return Plane(_WIDTH, 300 if flat else _HEIGHT, low - margin, high + margin)


def _coloured(cells: pd.DataFrame, values: pd.Series, kept: np.ndarray) -> tuple[list[Any], str]:
    colouring = colouring_of(values)
    own = values.iloc[kept]
    numeric = pd.api.types.is_float_dtype(own)
    hovered = np.where(
        own.isna(), "", [f"{v:.6g}" for v in own.fillna(0)] if numeric else texts(own)
    )
    cells = cells.assign(colour=colouring.values.iloc[kept].to_numpy(), value=hovered)
    known = cells["colour"].notna()
    grey = _dots(cells[~known].drop(columns="colour"), len(cells)).encode(
        color=alt.ColorValue(GREY)
    )
    return [grey, _dots(cells[known], len(cells)).encode(**colouring.channels)], colouring.note


def _dots(cells: pd.DataFrame, among: int = 0) -> alt.Chart:
    count = among or len(cells)
    size, opacity = (60, 0.9) if count <= 60 else (36, 0.8) if count <= 400 else (16, 0.6)
    hover = [
        alt.Tooltip("row:N", title="Row"),
        alt.Tooltip("x:Q", title="Across", format=".2~f"),
        alt.Tooltip("y:Q", title="Up", format=".2~f"),
    ]
    if "value" in cells:
        hover.append(alt.Tooltip("value:N", title="Coloured by"))
    dots = alt.Chart(packed(cells)).transform_flatten(list(cells.columns))
    dots = dots.mark_point(filled=True, size=size, opacity=opacity)
    return dots.encode(x=alt.X("x:Q"), y=alt.Y("y:Q"), tooltip=hover)
