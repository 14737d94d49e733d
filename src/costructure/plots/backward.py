"""The backward path: how well each model predicts, from the largest to the smallest."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..checks import one_of
from ..fitted.tuning import PathTables
from .figure import Figure
from .listed import Lines, coloured, hover, largest, place_of, places_of, require
from .palette import GREY, INK, MUTED, PALETTE
from .style import finish, source, texts

MEASURES = {
    "error": "Held-out error (1 − Q²)",
    "q2": "Held-out Q²",
    "r2": "R² on the training rows",
    "relative_error": "Held-out relative error (%)",
}
LEVELS = {"overall": "overall", "equation": "by equation", "response": "by response"}
COLOURS = PALETTE[:7]
DASHES = ([1, 0], [6, 3], [2, 2])
MOST_POINTS = 700
WIDEST, ROOM_FOR_A_COUNT = 600, 14


def path(
    selection: PathTables,
    level: str = "overall",
    measure: str | Sequence[str] = ("error", "r2"),
    highlight: str | None = None,
    *,
    responses: Any = None,
) -> Figure:
    """Each model of a backward path, with the chosen one marked.

    `selection` is the result of `backward_selection`, or `THEMECV.selection_`. `level` is
    "overall", "equation" or "response". Each `measure` gets a panel: "error", "q2", "r2" or
    "relative_error". `highlight` names a second model to mark, such as "2_1_2", and `responses`
    the responses to draw.
    """
    require(selection, PathTables, "`backward_selection`, or the `selection_` of a tuned THEMECV")
    level = "response" if responses is not None else one_of("level", level, LEVELS)
    measures = [list(MEASURES)[k] for k in places_of(measure, list(MEASURES), "a measure")]
    models = selection.path.index.tolist()
    marked = {selection.chosen: "chosen"}
    if highlight is not None:
        marked.setdefault(models[place_of(highlight, models, "a model on this path")], "shown")

    table, note = _series(selection, level, responses)
    width = int(np.clip(50 * len(models), 300, WIDEST))
    x = alt.X("model:O", scale={"domain": models, "type": "point", "padding": 0.5}, axis=None)
    lines = alt.Chart(source(table[["model", "series", *measures]])).encode(
        **_series_channels(table["series"].unique().tolist(), level),
        tooltip=hover(
            {"Model": "model"}
            | ({} if level == "overall" else {level.capitalize(): "series"})
            | {MEASURES[own]: own for own in measures}
        ),
    )
    rules = _rules(marked)
    panels: list[Any] = []
    for own in measures:
        y = alt.Y(f"{own}:Q", title=MEASURES[own], scale=_scale(table[own], own))
        drawn = lines.encode(x=_named(x, models, width) if own == measures[-1] else x, y=y)
        layers = [
            rules.encode(x=drawn.encoding.x),
            drawn.mark_line(strokeWidth=1.6),
            drawn.mark_circle(size=28 if len(models) < 60 else 10, opacity=1).encode(
                strokeDash=alt.Undefined
            ),
        ]
        if not panels:
            layers += [flag.encode(x=drawn.encoding.x) for flag in _flags(marked, models)]
        panels.append(alt.layer(*layers, width=width, height=170 if len(measures) > 1 else 240))
    panels.append(_counts(selection.counts, marked, x, width))
    subtitle = [
        f"A name counts the components of {', '.join(selection.counts.columns)}. Errors are by "
        f"{selection.method}. They made the choice, so the chosen model's is optimistic.",
        note,
    ]
    return finish(
        alt.vconcat(*panels, spacing=14), f"Backward selection, {LEVELS[level]}", subtitle
    )


def _series(selection: PathTables, level: str, responses: Any) -> tuple[pd.DataFrame, str]:
    """A record for each model and line, and a sentence if some lines are left out."""
    models, note = selection.path.index, ""
    table, names = selection.path, ["overall"]
    if level != "overall":
        table = selection.by_equation if level == "equation" else selection.by_column
        names = table.index.get_level_values(1)[: len(table) // len(models)].tolist()
    if responses is not None:
        kept = places_of(responses, names, "a response")
    else:
        errors = pd.DataFrame(table["error"].to_numpy().reshape(len(models), -1))
        # The smallest model's error, less the best, is what components can do for a response.
        most = int(np.clip(MOST_POINTS // len(models), 3, len(COLOURS) * 2))
        kept = largest(errors.iloc[-1] - errors.min(), most if len(names) <= 10 else min(most, 7))
        if len(kept) < len(names):
            note = f"Shows the {len(kept)} of {len(names):,} {level}s that components help most."
    table = table.iloc[(np.arange(len(models))[:, None] * len(names) + kept).ravel()]
    return table.reset_index(drop=True).assign(
        model=np.repeat(models, len(kept)),
        series=texts([names[k] for k in kept]) * len(models),
        q2=lambda own: 1 - own["error"],
        relative_error=lambda own: 100 * own["relative_error"],
    ), note


def _series_channels(names: list[str], level: str) -> dict[str, Any]:
    if level == "overall":
        return {}
    colours = {name: COLOURS[k % len(COLOURS)] for k, name in enumerate(names)}
    strokes: dict[str, Any] = {"symbolType": "stroke", "symbolSize": 400, "symbolStrokeWidth": 2.5}
    channels: dict[str, Any] = {"color": coloured("series", colours, **strokes)}
    if len(names) > len(COLOURS):
        dashes = [DASHES[k // len(COLOURS) % len(DASHES)] for k in range(len(names))]
        scale = {"domain": names, "range": dashes}
        channels["strokeDash"] = alt.StrokeDash("series:N", scale=scale, title=None)
    return channels


def _scale(values: pd.Series, measure: str) -> dict[str, Any]:
    """On a plain scale, the smallest models' errors would flatten the part that matters."""
    if measure in ("error", "relative_error") and 0 < 5 * values.min() < values.max():
        return {"type": "log", "nice": False, "padding": 8}
    return {"zero": False, "nice": False, "padding": 8}


def _named(x: alt.X, models: list[str], width: int) -> alt.X:
    upright = 6.5 * len(models[0]) + 6 > width / len(models)
    angle: dict[str, Any] = {
        "labelAngle": -90 if upright else 0,
        "labelOverlap": True,
        "labelLimit": 130,
    }
    return x.axis(title=None, labelFontSize=10, **angle)


def _rules(marked: dict[str, str]) -> alt.Chart:
    frame = pd.DataFrame({"model": list(marked), "role": list(marked.values())})
    dashed = alt.StrokeDashValue([1, 0], {"test": "datum.role == 'shown'", "value": [4, 3]})
    return alt.Chart(source(frame)).mark_rule(color=INK).encode(dashed)


def _flags(marked: dict[str, str], models: list[str]) -> list[alt.Chart]:
    """Each flag has its own line, and runs toward the middle of the panel."""
    return [
        alt.Chart({"values": [{"model": model, "label": f"{role}: {model}"}]})
        .mark_text(
            y=-10 - 14 * k,
            align=("left", "center", "right")[3 * models.index(model) // len(models)],
            fontWeight="bold" if role == "chosen" else "normal",
        )
        .encode(text=alt.Text("label:N"))
        for k, (model, role) in enumerate(marked.items())
    ]


def _counts(counts: pd.DataFrame, marked: dict[str, str], x: alt.X, width: int) -> alt.LayerChart:
    """The names spelt out by theme, with the count that has just fallen in bold."""
    lines = Lines(counts.columns, height=14)
    every = -(-ROOM_FOR_A_COUNT * len(counts) // width)  # A long path has room for only some.
    shown = counts.iloc[counts.index.get_loc(next(iter(marked))) % every :: every]
    step, theme = np.indices(shown.shape).reshape(2, -1)
    cells = {"model": shown.index[step], "line": theme, "count": shown.to_numpy().ravel()}
    fell = (shown.diff() < 0).to_numpy().ravel().astype(int)
    numbers = alt.Chart(source(pd.DataFrame(cells | {"fell": fell})))
    numbers = numbers.encode(x=x, y=lines.y, text=alt.Text("count:N"))
    band = alt.Chart({"values": [{"model": model} for model in marked]}).encode(x=x)
    return lines.panel(
        band.mark_rule(
            y=0, y2=lines.height, color=GREY, opacity=0.4, strokeWidth=min(width / len(counts), 20)
        ),
        numbers.transform_filter("!datum.fell").mark_text(color=MUTED, fontSize=10),
        numbers.transform_filter("datum.fell").mark_text(fontWeight="bold"),
        width=width,
    )
