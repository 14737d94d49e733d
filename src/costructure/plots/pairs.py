"""A pair of variables: whether the rows visit its four corners, and whether it interacts."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..errors import DataError, ModelError
from ..interactions import pair_coverage
from ..interactions.inputs import frame_of, numbers_of, rows_matched
from ..products.coverage import CORNERS, sides
from ..text import counted, row_labels
from .figure import Figure
from .listed import coloured, hover, place_of, row_names
from .palette import BLUE, INK, MUTED, VERMILION
from .style import finish, source, texts, thinned

WIDTH, HEIGHT = 420, 340
MOST_POINTS = 1200
_SCALE = {"zero": False, "nice": False, "padding": 12}
_AXIS = {"grid": False, "tickCount": 6}


def corners(x: Any, left: Any, right: Any, min_per_corner: int = 4) -> Figure:
    """Two columns of `x`, each split at its median, with the counts of `pair_coverage`."""
    table, (first, second) = _pair(x, left, right, infinite=True)
    table = _complete(table)
    covered, detail = pair_coverage(
        table["left"].to_numpy(), table["right"].to_numpy(), min_per_corner
    )
    least = detail["min_per_corner"]
    finite = np.isfinite(table).all(axis=1).to_numpy()
    points, note = _points(table[finite])
    if not finite.all():
        note += f" Counted but not drawn: {counted((~finite).sum(), 'row')} with an infinite value."
    told = {"Row": "row", "Across": "left", "Up": "right"}
    layers = [
        points.encode(
            alt.X("left:Q", title=first, scale=_SCALE, axis=_AXIS),
            alt.Y("right:Q", title=second, scale=_SCALE | {"padding": 26}, axis=_AXIS),
            tooltip=hover(told),
        )
    ]
    splits = pd.DataFrame([[_border(table[own]) for own in table]], columns=table.columns)
    rule = alt.Chart(source(splits, 10)).mark_rule(color=MUTED, strokeDash=[4, 3])
    layers += [rule.encode(x=alt.X("left:Q")), rule.encode(y=alt.Y("right:Q"))]
    for corner in CORNERS:
        across, up = corner.split("_")
        short = detail[corner] < least
        label = f"{across}, {up}: {counted(detail[corner], 'row')}" + ", too few" * short
        text = alt.Chart({"values": [{"corner": corner, "label": label}]}).mark_text(
            x=6 if across == "low" else WIDTH - 6,
            y=HEIGHT - 10 if up == "low" else 8,
            align="left" if across == "low" else "right",
            color=VERMILION if short else INK,
            fontWeight="bold",
        )
        layers.append(text.encode(text=alt.Text("label:N")))
    verdict = (
        f"Every corner has at least {counted(least, 'row')}, so the pair is covered."
        if covered
        else f"A corner has fewer than {counted(least, 'row')}, so an interaction cannot be judged."
    )
    how = "Each variable is split at its median."
    if np.isfinite(detail["correlation"]):
        how += f" Their correlation is {detail['correlation']:.2f}."
    chart = alt.layer(*layers, width=WIDTH, height=HEIGHT)
    return finish(
        chart, f"Corners of {first} and {second}", [verdict, how, note.strip()], letters=80
    )


def interaction(x: Any, y: Any, left: Any, right: Any, response: Any = None) -> Figure:
    """A response's mean in each corner of a pair. Lines that are not parallel hint at interaction.

    `y` is one column, the name of a column of `x`, or a table from which `response` names one.
    """
    table, (first, second) = _pair(x, left, right)
    table["response"], name = _response(x, y, response)
    table = _complete(table)
    high = sides(table[["left", "right"]].to_numpy())[0]
    border = table["right"][~high[:, 1]].max()
    levels = [f"low: up to {border:.6g}", f"high: above {border:.6g}"]
    table["level"] = np.array(levels)[high[:, 1].astype(int)]
    means = table.groupby(["level", high[:, 0]]).agg(
        left=("left", "mean"),
        response=("response", "mean"),
        error=("response", "sem"),
        rows=("response", "size"),
    )
    reach = means.pop("error") * stdtrit(means["rows"] - 1, 0.975)
    means = means.assign(lower=means["response"] - reach, upper=means["response"] + reach)

    colour = coloured("level", dict(zip(levels, (BLUE, VERMILION), strict=True)), second)
    shape = alt.Shape("level:N", scale={"domain": levels, "range": ["circle", "triangle"]})
    channels = (
        alt.X("left:Q", title=first, scale=_SCALE, axis=_AXIS),
        alt.Y("response:Q", title=name, scale=_SCALE, axis=_AXIS),
        colour,
    )
    points, note = _points(table[["left", "response", "level"]], 0.3)
    base = alt.Chart(source(means.reset_index("level"))).encode(*channels)
    told = {"Level": "level", "Rows": "rows", "Mean": "response", "From": "lower", "To": "upper"}
    chart = alt.layer(
        points.encode(
            *channels,
            shape.title(second),
            tooltip=hover({"Row": "row", "Across": "left", "Response": "response"}),
        ),
        base.mark_rule(strokeWidth=2).encode(y=alt.Y("lower:Q"), y2=alt.Y2("upper:Q")),
        base.mark_line(strokeWidth=2.5),
        base.mark_point(filled=True, size=130, opacity=1, stroke="white", strokeWidth=1).encode(
            shape.title(second), tooltip=hover(told)
        ),
        width=WIDTH,
        height=HEIGHT,
    )
    notes = [
        "Large marks are the means of the four corners, with 95% intervals for independent rows. "
        "Lines that are not parallel suggest an interaction. Other variables are not allowed for.",
        "A corner has no rows, so the slopes cannot be compared." * (len(means) < len(CORNERS)),
        note,
    ]
    return finish(chart, f"{name} by {first} and {second}", notes, letters=80)


def _pair(x: Any, left: Any, right: Any, infinite: bool = False) -> tuple[pd.DataFrame, list[str]]:
    frame = frame_of(x, "`x`")
    places = [place_of(own, frame.columns.tolist(), "a column of `x`") for own in (left, right)]
    if places[0] == places[1]:
        raise ModelError(f"A pair needs two columns, but both are '{left}'.")
    values = numbers_of(frame.iloc[:, places], infinite=infinite)
    # Rows are counted before any is dropped. The index's name may be one of ours.
    index = pd.Index(texts(row_labels(frame.index)))
    return pd.DataFrame(values, index, ["left", "right"]), texts(frame.columns[places])


def _response(x: Any, y: Any, response: Any) -> tuple[np.ndarray, str]:
    if np.isscalar(y):
        y, response = x, y
    labelled = isinstance(y, pd.DataFrame) or getattr(y, "name", None) is not None
    frame = frame_of(y if y is x else rows_matched(y, x), "`y`")
    names = frame.columns.tolist()
    if response is None and len(names) > 1:
        raise ModelError(f"`y` has {len(names):,} columns. Name one as `response`.")
    j = 0 if response is None else place_of(response, names, "a response")
    name = texts(frame.columns)[j] if labelled else "Response"
    return numbers_of(frame.iloc[:, [j]])[:, 0], name


def _complete(table: pd.DataFrame) -> pd.DataFrame:
    complete = table.dropna()
    if complete.empty:
        raise DataError("No row has a value in each of these columns, so there is nothing to draw.")
    return complete


def _border(column: pd.Series) -> float:
    """A value between the low rows and the high ones, so that no tie at the median sits on it."""
    high = sides(column.to_numpy()[:, None])[0][:, 0]
    nearest = pd.Series([column[~high].max(), column[high].min()])
    return float(nearest[np.isfinite(nearest)].mean())


def _points(table: pd.DataFrame, opacity: float = 0.6) -> tuple[alt.Chart, str]:
    rows, note = thinned(table.iloc[:, :2], MOST_POINTS)
    shown = table.iloc[rows].assign(row=row_names(table.index, rows))
    size = 40 if len(rows) <= 100 else 20
    return alt.Chart(source(shown)).mark_point(filled=True, size=size, opacity=opacity), note
