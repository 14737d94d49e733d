"""The correlation circle: a theme's columns by their correlations with two of its components."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from ..checks import whole_number
from .choice import FIRST_TWO, Shown, shown_of
from .figure import Figure
from .labels import text_width
from .palette import BLUE, GREY, INK, SEQUENTIAL, VERMILION
from .plane import ARROWHEAD, MOST_LETTERS, Plane, cross
from .profiles import profile
from .spectra import Axis, axis_of, landmarks
from .style import finish, packed, source, texts, thinned

MOST_ARROWS = 30
MOST_RESPONSES = 12
_NAMED_IN_A_CLOUD = 14


def circle(
    model: Any,
    theme: str,
    components: Any = FIRST_TWO,
    *,
    responses: bool = False,
    labels: int | None = None,
    spectrum: bool | None = None,
) -> Figure:
    """Each column's correlations with two components or, as bars, with one.

    `responses` adds the columns that the theme explains. At most `labels` columns are named, the
    best represented first. `spectrum` overrules the guess as to whether they lie along an axis.
    """
    shown = shown_of(model, theme, components, most=2)
    table = shown.of(shown.model.correlations).set_axis(shown.titles, axis=1)
    axis = axis_of(shown.model.correlations[theme], spectrum)
    extra, about_extra = _responses(shown) if responses else (None, "")
    if len(shown.places) == 1:
        chart, note = profile(table, "Correlation", axis, limit=1)
        if extra is not None:
            below, _ = profile(extra.set_axis(["Responses"], axis=1), "Correlation", None, limit=1)
            chart = alt.vconcat(chart, below)
        meaning = "How closely each column follows the component."
        return finish(chart, shown.title("correlations"), [meaning, f"{note} {about_extra}"])
    if labels is None:
        labels = MOST_ARROWS if len(table) <= MOST_ARROWS else _NAMED_IN_A_CLOUD
    chart, note = drawn_circle(table, axis, 190, whole_number("labels", labels), extra)
    meaning = "Columns near the rim are well represented. Those side by side go together."
    if axis is not None:
        meaning = "The path follows the spectrum. Stretches near the rim are well represented."
    if extra is not None:
        about_extra = f"Dashed arrows are responses. {about_extra}"
    return finish(
        chart, shown.title("correlation circle"), [meaning, f"{note} {about_extra}"], letters=105
    )


def drawn_circle(
    table: pd.DataFrame,
    axis: Axis | None,
    radius: int,
    labels: int,
    responses: pd.DataFrame | None = None,
    most: int = 1500,
) -> tuple[alt.LayerChart, str]:
    """The circle for a table of two columns, and a sentence on what was left out."""
    points, names = table.to_numpy(), texts(table.index)
    notes, order = [], _best_first(points)
    if axis is not None:
        kept = np.unique(np.linspace(0, len(points) - 1, most).round().astype(int))
        layers, obstacles = _trajectory(points[kept], axis.values[kept], axis.title), points[kept]
        order = landmarks(axis.values)
        names = [f"{value:g}" for value in axis.values]
        notes.append(f"Shows {most:,} of {len(points):,} columns." * (len(points) > most))
    elif len(points) <= MOST_ARROWS:
        layers, obstacles = _arrows(table, BLUE, radius), _shafts(points)
    else:
        kept, note = thinned(points, most, "columns")
        kept = np.union1d(kept, order[:labels])
        layers, obstacles = [_dots(table.iloc[kept])], points[kept]
        notes.append(note)
    named = order[:labels]
    anchors, words, inks = points[named], [names[k] for k in named], [INK] * len(named)
    if responses is not None:
        layers += _arrows(responses, VERMILION, radius, dashed=True)
        anchors, words = np.vstack([responses, anchors]), texts(responses.index) + words
        inks = [VERMILION] * len(responses) + inks
        obstacles = np.vstack([obstacles, _shafts(responses.to_numpy())])
    plane = _plane(anchors, words, radius)
    crowd = np.inf if len(points) <= MOST_ARROWS else 1  # Words over dots cannot be read.
    written, count = plane.labels(anchors, words, obstacles, inks, outward=True, most_covered=crowd)
    if axis is None and labels and count < len(points) + len(words) - len(named):
        notes.append("The best represented are named; hover for the others.")
    ticks = {"values": [-1, -0.5, 0, 0.5, 1], "grid": False, "domain": False}
    x, y = ({"title": title, **ticks} for title in table.columns)
    lines = cross(-np.ones(2), np.ones(2))
    return plane.chart(lines, _rim(), *layers, *written, x=x, y=y), " ".join(notes).strip()


def _plane(anchors: Floats, words: list[str], radius: int) -> Plane:
    """The circle, with as much room on each side as the labels there may need."""
    room = np.array([text_width(word[:MOST_LETTERS]) + 40 for word in words]) / radius
    left, right = (np.max(side * anchors[:, 0] + room, initial=1.15) for side in (-1, 1))
    low, high = -np.array([min(left, 1.8), 1.15]), np.array([min(right, 1.8), 1.15])
    width, height = ((high - low) * radius).round().astype(int).tolist()
    return Plane(width, height, low, high)


def _responses(shown: Shown) -> tuple[pd.DataFrame | None, str]:
    """The correlations of the columns that a theme explains with its components."""
    model, names = shown.model, shown.of(shown.model.weights).columns
    tables = model.as_component_coefficients(model.solution.component_correlations)
    equations = model.structure.equations
    own = [tables[name].loc[names].T for name in equations if shown.theme in equations[name]]
    if not own:
        return None, ""
    table = pd.concat(own)
    note = f"Shows the {MOST_RESPONSES} best represented of {len(table):,} responses."
    best = table.iloc[_best_first(table.to_numpy())[:MOST_RESPONSES]]
    return best, note if len(best) < len(table) else ""


def _best_first(points: Floats) -> np.ndarray:
    return np.argsort(-(points**2).sum(axis=1), kind="stable")


def _shafts(points: Floats) -> Floats:
    return (np.linspace(0.05, 1, 20)[:, None, None] * points).reshape(-1, 2)


def _rim() -> alt.Chart:
    turn = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    rim = pd.DataFrame({"x": np.cos(turn), "y": np.sin(turn), "k": range(len(turn))})
    line = alt.Chart(source(rim)).mark_line(
        color=GREY, strokeWidth=1, interpolate="cardinal-closed"
    )
    return line.encode(x=alt.X("x:Q"), y=alt.Y("y:Q"), order=alt.Order("k:Q"))


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(["x", "y"], axis=1).assign(name=texts(table.index))


def _hover(field: str, title: str) -> list[alt.Tooltip]:
    across = alt.Tooltip("x:Q", title="Correlation, across", format=".2f")
    up = alt.Tooltip("y:Q", title="Correlation, up", format=".2f")
    return [alt.Tooltip(field, title=title), across, up]


def _arrows(table: pd.DataFrame, colour: str, radius: int, dashed: bool = False) -> list[Any]:
    cells = _cells(table)
    cells["turn"] = np.degrees(np.arctan2(cells["x"], cells["y"]))
    base = alt.Chart(source(cells)).encode(
        x=alt.X("x:Q"), y=alt.Y("y:Q"), tooltip=_hover("name:N", "Column")
    )
    shafts = base.mark_rule(color=colour, opacity=0.6, strokeDash=[4, 3] if dashed else [])
    heads = base.mark_point(
        shape=ARROWHEAD, filled=True, color=colour, opacity=1, size=radius * 0.6
    )
    return [
        shafts.encode(x2=alt.X2Datum(0), y2=alt.Y2Datum(0)),
        heads.encode(angle=alt.Angle("turn:Q", scale=None)),
    ]


def _dots(table: pd.DataFrame) -> alt.Chart:
    cells = _cells(table)
    dots = alt.Chart(packed(cells, 3)).transform_flatten(list(cells.columns))
    dots = dots.mark_circle(size=36 if len(cells) < 300 else 14, opacity=0.6)
    return dots.encode(x=alt.X("x:Q"), y=alt.Y("y:Q"), tooltip=_hover("name:N", "Column"))


def _trajectory(points: Floats, along: Floats, title: str) -> list[Any]:
    cells = pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "at": along})
    base = (
        alt.Chart(packed(cells))
        .transform_flatten(list(cells.columns))
        .encode(x=alt.X("x:Q"), y=alt.Y("y:Q"))
    )
    colour = alt.Color(
        "at:Q", scale={"scheme": SEQUENTIAL}, legend={"title": title, "format": ".8~r"}
    )
    return [
        base.mark_line(color=GREY, strokeWidth=0.7).encode(order=alt.Order("at:Q")),
        base.mark_circle(size=16, opacity=1).encode(
            color=colour, tooltip=_hover("at:Q", "Position")
        ),
    ]
