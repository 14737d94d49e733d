"""One number for each of a theme's columns: bars for a few, and curves along a spectrum."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from .choice import shown_of
from .figure import Figure
from .listed import largest
from .palette import BLUE, GREY, VERMILION
from .spectra import Axis, axis_of, outline
from .style import finish, packed, source, texts

MOST_BARS = 30
_MOST_ON_CURVES = 6000
_MOST_HOVERED = 800
_WIDTH = 600
# As `shortened`, but on the axis alone, so that names which then look alike keep their own bars.
_SHORTENED: dict[str, Any] = {"labelExpr": "truncate(datum.label, 40, 'center')", "labelLimit": 0}


def weights(
    model: Any, theme: str, components: Any = None, *, spectrum: bool | None = None
) -> Figure:
    """The weights that turn a theme's standardised columns into each of its components.

    `spectrum` overrules the guess as to whether the columns lie along an axis.
    """
    shown = shown_of(model, theme, components)
    table = shown.of(shown.model.weights).set_axis(shown.titles, axis=1)
    chart, note = profile(table, "Weight", axis_of(shown.model.correlations[theme], spectrum))
    meaning = "A component is the sum of the standardised columns, each times its weight."
    return finish(chart, shown.title("weights"), [meaning, note])


def profile(
    table: pd.DataFrame, quantity: str, axis: Axis | None, limit: float | None = None
) -> tuple[Any, str]:
    """A panel for each column of the table, and a sentence if rows were left out."""
    scale: Any = {"domain": [-limit, limit]} if limit else {"zero": True}
    if axis is not None:
        return _curves(table, quantity, axis, scale), ""
    sizes = table.abs().to_numpy()
    relative = (sizes / np.maximum(sizes.max(axis=0), 1e-300)).max(axis=1)
    kept = table.iloc[largest(relative, MOST_BARS)]
    note = f"Shows the {len(kept)} largest of {len(table):,} columns."
    ranked = kept.iloc[np.argsort(-kept.iloc[:, 0].to_numpy(), kind="stable")]
    return _bars(ranked, quantity, scale), note if len(kept) < len(table) else ""


def _bars(table: pd.DataFrame, quantity: str, scale: Any) -> Any:
    names, count = texts(table.index), table.shape[1]
    cells = pd.DataFrame(
        {
            "name": names * count,
            "panel": np.repeat(table.columns, len(table)),
            "value": table.to_numpy().T.ravel(),
        }
    )
    bars = alt.Chart(source(cells), width=280 if count in (1, 2, 4) else 180)
    bars = bars.properties(height={"step": 20 if len(table) < 12 else 15})
    bars = bars.mark_bar(height={"band": 0.75}).encode(
        x=alt.X("value:Q", scale=scale, axis={"title": quantity, "tickCount": 5}),
        y=alt.Y(
            "name:N",
            scale={"domain": names},
            axis={"title": None, "ticks": False, "domain": False, **_SHORTENED},
        ),
        color=alt.ColorValue(BLUE, {"test": "datum.value < 0", "value": VERMILION}),
        tooltip=[alt.Tooltip("name:N", title="Column"), _hover(quantity)],
    )
    return _panels(bars, table, 2 if count == 4 else min(count, 3), "independent")


def _curves(table: pd.DataFrame, quantity: str, axis: Axis, scale: Any) -> Any:
    most = min(2 * _WIDTH, _MOST_ON_CURVES // table.shape[1])
    parts = []
    for panel, values in table.items():
        kept = outline(values.to_numpy(), most)
        curve = packed(pd.DataFrame({"at": axis.values[kept], "value": values.iloc[kept]}))
        parts.append(curve["values"][0] | {"panel": panel})
    along: Any = {"zero": False, "nice": False, "reverse": bool(axis.values[0] > axis.values[-1])}
    base = alt.Chart().encode(
        x=alt.X(
            "at:Q",
            scale=along,
            axis={"title": axis.title, "format": ".8~r", "grid": False, "tickCount": 8},
        ),
        y=alt.Y("value:Q", scale=scale, axis={"title": quantity, "tickCount": 4, "minExtent": 46}),
    )
    # A line has one tooltip for its whole length, so unseen points carry them.
    stride = -(-min(most, len(table)) * len(parts) // _MOST_HOVERED)
    hovered = base.transform_filter(f"datum.k % {stride} == 0").mark_circle(opacity=0, size=200)
    zero = alt.Chart().transform_filter("datum.k == 1").mark_rule(color=GREY)
    layers = alt.LayerChart(
        data={"values": tuple(parts)},
        layer=[
            zero.encode(y=alt.YDatum(0)),
            base.mark_line(strokeWidth=1.3),
            hovered.encode(tooltip=[alt.Tooltip("at:Q", title="Position"), _hover(quantity)]),
        ],
        width=_WIDTH,
        height=max(240 // len(parts), 70),
    )
    panels = _panels(layers, table, 1, "shared").transform_flatten(["at", "value"])
    panels = panels.transform_window(k="row_number()", groupby=["panel"])
    return panels if "domain" in scale else panels.resolve_scale(y="independent")


def _panels(chart: Any, table: pd.DataFrame, columns: int, axes: str) -> Any:
    header = {"title": None, "labelPadding": 4, "labelFontSize": 11}
    panel = alt.Facet("panel:N", sort=list(table.columns), header=header)
    return chart.facet(panel, columns=columns, spacing=14).resolve_axis(x=axes)


def _hover(quantity: str) -> alt.Tooltip:
    return alt.Tooltip("value:Q", title=quantity, format=".3~g")
