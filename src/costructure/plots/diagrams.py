"""The path diagram: a box for each theme, and an arrow to each theme that it explains."""

from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import wrap
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import ModelError, listing
from ..fitted import FittedModel
from ..structure import Columns, as_names
from ..text import counted
from .choice import fitted_of
from .figure import Figure
from .labels import text_width
from .layout import Layout, Link, lay_out, without_cycles
from .palette import BLUE, GREY, INK, MUTED, VERMILION
from .plane import ARROWHEAD, Plane
from .style import finish, shortened, source

_WIDEST = 900  # A diagram wider than this runs down the page, if that is narrower.
_LINE, _PADDING, _NAME_SIZE = 16, 10, 13
# A box's fill and outline.
_PREDICTOR, _DEPENDENT, _IDLE = ("#FFFFFF", MUTED), ("#E5F1F8", BLUE), ("#F6F7F8", GREY)


@dataclass(frozen=True)
class Box:
    name: str
    columns: Columns
    detail: str
    look: tuple[str, str]
    result: tuple[str, ...] = ()

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each line's text and its part."""
        title = wrap(shortened(self.name, 60), 26)
        results = list(zip(self.result, ("result", "doubt"), strict=False))
        return [*((line, "name") for line in title), (self.detail, "detail"), *results]

    @property
    def size(self) -> Floats:
        sizes = {"name": 1.1 * _NAME_SIZE, "result": 1.1 * _NAME_SIZE}  # Bold is wider.
        widest = max(text_width(text, sizes.get(part, 11)) for text, part in self.lines)
        return np.array([max(widest, 80), _LINE * len(self.lines)]) + 2 * _PADDING


def structure_diagram(themes: Any, equations: Any, covariates: Any = ()) -> Figure:
    """The diagram of a structure that is not fitted, and may be unfinished."""
    columns = {str(name): _listed(own) for name, own in _mapping("themes", themes).items()}
    needs = {str(name): _listed(own) for name, own in _mapping("equations", equations).items()}
    links = list(dict.fromkeys((str(a), b) for b, own in needs.items() for a in own if a != b))
    used = [name for link in links for name in link]
    boxes = []
    for name in dict.fromkeys([*columns, *used, *needs]):
        own = columns.get(name, ())
        patterns = any(isinstance(column, str) and "*" in column for column in own)
        detail = shortened(", ".join(map(str, own))) if patterns else counted(len(own), "column")
        if name not in used:
            detail += ", in no equation"
        elif name in _listed(covariates):
            detail += ", covariate"
        look = _DEPENDENT if name in needs else _PREDICTOR
        boxes.append(Box(name, own, detail, look if own and name in used else _IDLE))
    note = "An arrow runs from a theme to each theme that it explains."
    if not links:
        note = "There is no equation yet." if boxes else "There is no theme yet."
    elif any(without_cycles(links).values()):
        note = "The orange arrow closes a cycle, which a model may not have."
    return finish(_drawn(boxes, links), "Themes and equations", note)


def diagram(model: Any, q2: Any = None) -> Figure:
    """The fitted model, with each theme's components and each equation's held-out Q².

    `q2` gives those by dependent theme. Without it they are the model's own, which a THEMECV has
    after `assess`, `summary` or `save`. Failing that, the boxes show R² on the training rows.
    """
    fitted = fitted_of(model)
    structure, counts = fitted.structure, fitted.counts
    results, note = _results(fitted, q2)
    boxes = []
    for name, own in structure.themes.items():
        role = counted(counts[name], "component") if name in counts else "covariate"
        detail = f"{counted(len(own), 'column')}, {role}"
        look = _DEPENDENT if name in results else _IDLE if counts.get(name) == 0 else _PREDICTOR
        boxes.append(Box(name, own, detail, look, results.get(name, ())))
    links = [(start, end) for end, own in structure.equations.items() for start in own]
    dropped = "A grey theme was given no component." * (0 in counts.values())
    if dropped and fitted.tuning and fitted.tuning.averaged > 1:
        dropped += " Predictions average several models, so it may still have an effect."
    return finish(_drawn(boxes, links), "The model", [note, dropped])


def _results(model: FittedModel, q2: Any) -> tuple[dict[str, tuple[str, ...]], str]:
    equations, verdict = list(model.structure.equations), model.verdict
    if q2 is not None:
        given = dict(q2.items()) if hasattr(q2, "items") else {}
        if absent := [name for name in equations if name not in given]:
            raise ModelError(
                f"`q2` must map each dependent theme to its Q², but lacks {listing(absent)}."
            )
        return {name: (_q2(given[name]),) for name in equations}, "Q² is on held-out rows."
    if verdict is None or verdict.table["q2"].isna().all():
        return {name: (f"Training R² {model.mean_r2(name):.2f}",) for name in equations}, (
            "R² is on the rows that were fitted, so it overstates how well new rows are predicted."
        )
    results: dict[str, tuple[str, ...]] = {}
    for name in equations:
        value, p = verdict.table.loc[name, ["q2", "p_value"]]
        doubted = not (verdict.is_predicted(name) or np.isnan(value) or (value > 0 and np.isnan(p)))
        results[name] = (_q2(value), "no evidence of prediction")[: 1 + doubted]
    return results, f"Q² is on held-out rows, by {verdict.method}."


def _q2(value: float) -> str:
    return "Q² not known" if np.isnan(value) else f"Q² {value:.2f}".replace("-", "−")


def _mapping(name: str, given: Any) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise ModelError(f"`{name}` must be a dict by theme, not a {type(given).__name__}.")
    return given or {}


def _listed(names: Any) -> Columns:
    return () if names is None else as_names(names)


def _drawn(boxes: list[Box], links: list[Link]) -> alt.LayerChart:
    forward = without_cycles(links)
    sizes = {box.name: box.size for box in boxes}
    linked = {name for link in links for name in link}
    layout, down = _placed({name: sizes[name] for name in sizes if name in linked}, list(forward))
    layout = _with_loose(layout, {name: sizes[name] for name in sizes if name not in linked})
    width, height = (int(length) + 3 for length in layout.extent)
    plane = Plane(width, height, np.array([-1.0, height - 1]), np.array([width - 1, -1.0]))
    idle = {box.name for box in boxes if box.look == _IDLE}
    shapes, words = _boxes(boxes, layout)
    return plane.chart(shapes, *_arrows(layout, forward, idle, down), *words, x=None, y=None)


def _placed(sizes: dict[str, Floats], links: list[Link]) -> tuple[Layout, bool]:
    """The layout as (x, y), and whether it runs down the page."""
    if not sizes:
        return Layout({}, {}, np.zeros(2)), False
    fan = max(sum(end == name for _, end in links) for name in sizes)
    sideways = lay_out(sizes, links, gap=56 + 7 * fan)
    if sideways.extent[0] <= _WIDEST:
        return sideways, False
    turned = lay_out({name: size[::-1] for name, size in sizes.items()}, links, gap=32 + 4 * fan)
    if turned.extent[1] >= 0.8 * sideways.extent[0]:
        return sideways, False
    boxes = {name: corners[:, ::-1] for name, corners in turned.boxes.items()}
    routes = {link: route[:, ::-1] for link, route in turned.routes.items()}
    return Layout(boxes, routes, turned.extent[::-1]), True


def _with_loose(layout: Layout, sizes: dict[str, Floats]) -> Layout:
    """Add the themes that are in no equation, in rows beneath the others."""
    boxes, extent = dict(layout.boxes), layout.extent
    widest, corner = max(extent[0], 560), np.array([0, extent[1] + 24 * bool(boxes)])
    for name, size in sizes.items():
        if corner[0] and corner[0] + size[0] > widest:
            corner = np.array([0, extent[1] + 12])
        boxes[name], extent = np.array([corner, corner + size]), np.maximum(extent, corner + size)
        corner = corner + [size[0] + 12, 0]
    return Layout(boxes, layout.routes, extent)


def _boxes(boxes: list[Box], layout: Layout) -> tuple[alt.Chart, list[alt.Chart]]:
    shapes, lines = [], []
    for box in boxes:
        low, high = layout.boxes[box.name]
        centre = (low + high) / 2
        hover = [box.name, listing(box.columns, 12)]
        shapes.append([*low, *high, *box.look, *hover])
        inks = {"name": MUTED if box.look == _IDLE else INK, "result": BLUE, "doubt": VERMILION}
        for k, (text, part) in enumerate(box.lines):
            y, bold = centre[1] + _LINE * (k - (len(box.lines) - 1) / 2), part in ("name", "result")
            lines.append([centre[0], y, text, inks.get(part, MUTED), bold, *hover])
    corners = pd.DataFrame(shapes, columns=["x", "y", "x2", "y2", "fill", "edge", "name", "held"])
    words = pd.DataFrame(lines, columns=["x", "y", "label", "ink", "bold", "name", "held"])
    tooltip = [alt.Tooltip("name:N", title="Theme"), alt.Tooltip("held:N", title="Columns")]
    rectangles = alt.Chart(source(corners)).mark_rect(cornerRadius=6, strokeWidth=1.2)
    rectangles = rectangles.encode(
        x2=alt.X2("x2:Q"),
        y2=alt.Y2("y2:Q"),
        fill=alt.Fill("fill:N", scale=None),
        stroke=alt.Stroke("edge:N", scale=None),
        tooltip=tooltip,
    )
    bold = words["bold"].astype(bool)
    return rectangles, [
        alt.Chart(source(own))
        .mark_text(baseline="middle", fontSize=size, fontWeight=weight)  # type: ignore[arg-type]
        .encode(
            x=alt.X("x:Q"),
            y=alt.Y("y:Q"),
            text=alt.Text("label:N"),
            color=alt.Color("ink:N", scale=None),
            tooltip=tooltip,
        )
        for own, size, weight in ((words[bold], _NAME_SIZE, "bold"), (words[~bold], 11, "normal"))
    ]


def _arrows(layout: Layout, turned: dict[Link, bool], idle: set[str], down: bool) -> list[Any]:
    curves, tips = [], []
    for number, (link, route) in enumerate(layout.routes.items()):
        ink = VERMILION if turned[link] else GREY if link[0] in idle else MUTED
        curves += [[*point, k, number, ink] for k, point in enumerate(_smoothed(route, down))]
        tips.append([*route[0 if turned[link] else -1], 90 * (1 + down) + 180 * turned[link], ink])
    points = pd.DataFrame(curves, columns=["x", "y", "k", "arrow", "ink"])
    heads = pd.DataFrame(tips, columns=["x", "y", "turn", "ink"])
    common: dict[str, Any] = {
        "x": alt.X("x:Q"),
        "y": alt.Y("y:Q"),
        "color": alt.Color("ink:N", scale=None),
    }
    lines = alt.Chart(source(points)).mark_line(strokeWidth=1.3, interpolate="basis")
    marks = alt.Chart(source(heads)).mark_point(shape=ARROWHEAD, filled=True, opacity=1, size=130)
    return [
        lines.encode(order=alt.Order("k:Q"), detail=alt.Detail("arrow:N"), **common),
        marks.encode(angle=alt.Angle("turn:Q", scale=None), **common),
    ]


def _smoothed(route: Floats, down: bool) -> list[Floats]:
    """Control points for a spline that leaves and enters each gap level, and bends within it."""
    along, points = np.array([0, 1] if down else [1, 0]), [route[0]]
    for start, end in zip(route[:-1], route[1:], strict=True):
        if start[1 - down] != end[1 - down]:
            lead = 0.3 * (end - start) * along
            points += [start + lead, end - lead]
        points.append(end)
    return points
