"""Which rows are unlike the training rows: T² against the residual distance."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from ..fitted.diagnosis import MEASURES, Diagnosis
from .labels import place_labels
from .listed import hover, largest, place_of, require, row_names
from .multiples import MOST_POINTS, arrangement, having, multiples
from .style import BLUE, GREY, MUTED, VERMILION, Figure, finish, shortened, thinned

MOST_PANELS, MOST_EXPLAINED = 9, 200
ROUNDING = 1e-3  # A limit on the distance below this says that the components leave nothing.


def diagnosis(diagnosis: Diagnosis, theme: str | None = None) -> Figure:
    """Each row's T² and residual distance, with their limits, for one theme or for all."""
    require(diagnosis, Diagnosis, "`model.diagnose(data)`")
    themes = diagnosis.t2.columns.tolist()
    notes = [
        "To the right, a row is extreme along the theme's components; above, it fits them badly. "
        f"Dashed lines are {100 * diagnosis.level:g}% limits, which some rows pass by chance."
    ]
    if theme is not None:
        themes = [themes[place_of(theme, themes, "a theme of this diagnosis")]]
    elif len(themes) > MOST_PANELS:
        notes.append(f"Shows the {MOST_PANELS} of {len(themes)} themes that flag the most rows.")
        themes = [themes[k] for k in largest(diagnosis.flagged.sum(), MOST_PANELS)]
    tables, thinning = [], ""
    for panel, own in enumerate(themes):
        found, note = _panel(diagnosis, own, len(themes))
        tables += [table.assign(panel=panel) for table in found]
        thinning = thinning or note

    scale, axis = {"nice": False, "zero": False}, {"tickCount": 4, "grid": False}
    x = alt.X("t2:Q", title="Hotelling's T²", scale=scale, axis=axis)
    y = alt.Y("distance:Q", title="Residual distance", scale=scale, axis=axis)
    told = {"Row": "row", "T²": "t2", "Residual distance": "distance"}
    rule: dict[str, Any] = {"color": MUTED, "strokeDash": [4, 3]}
    usual = having("row", "circle", size=24, opacity=0.6, color=BLUE)
    unusual = having("causes", "point", shape="triangle", filled=True, size=50, color=VERMILION)
    chart = multiples(
        themes,
        [_remark(diagnosis, own) for own in themes],
        tables,
        having("right", "circle", opacity=0).encode(x="right:Q", y="top:Q"),
        having("t2_limit", "rule", **rule).encode(x="t2_limit:Q"),
        having("distance_limit", "rule", **rule).encode(y="distance_limit:Q"),
        having("x2", "rule", color=GREY).encode(x="x0:Q", y="y0:Q", x2="x2:Q", y2="y2:Q"),
        usual.transform_filter("!isValid(datum.causes)").encode(x, y, tooltip=hover(told)),
        unusual.encode(x, y, tooltip=hover(told | {"Mostly from": "causes"})),
        having("label", "text").encode(x="x:Q", y="y:Q", text="label:N"),
    )
    return finish(chart, "Unusual rows", [*notes, thinning])


def _remark(diagnosis: Diagnosis, theme: str) -> str:
    beyond = f"{diagnosis.flagged[theme].sum():,} of {diagnosis.t2[theme].count():,} flagged"
    return beyond + "; no residual" * bool(diagnosis.distance[theme].max() < ROUNDING)


def _panel(diagnosis: Diagnosis, theme: str, count: int) -> tuple[list[pd.DataFrame], str]:
    points = np.c_[diagnosis.t2[theme], diagnosis.distance[theme]]
    limits = diagnosis.limits.loc[theme].to_numpy(copy=True)
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    some, note = thinned(points[known], MOST_POINTS // max(count, 2))
    rows = known[some]
    table = pd.DataFrame(points[rows], rows, list(MEASURES))
    table["row"] = row_names(diagnosis.t2.index[rows])
    beyond = np.nan_to_num(points[rows] / limits)
    order = np.argsort(-beyond.max(axis=1), kind="stable")
    order = order[diagnosis.flagged[theme].to_numpy()[rows[order]]]
    causes = np.full(len(order), "", dtype=object)
    for kind, measure in enumerate(MEASURES):
        own = np.flatnonzero(beyond[order[: MOST_EXPLAINED // count]].argmax(axis=1) == kind)
        causes[own] = diagnosis.causes(theme, measure, rows[order[own]])

    reach = np.fmax(np.max(points[known], axis=0, initial=0), limits) * 1.15
    if reach[1] < ROUNDING:
        reach[1], limits[1], table["distance"] = 1.0, np.nan, 0.0
    reach[0] = reach[0] or 1.0  # A theme with no components.
    ends = np.array([-reach / 40, reach])
    flagged = table.iloc[order].assign(causes=causes)
    return [
        table.drop(flagged.index),
        flagged,
        pd.DataFrame(ends, columns=["right", "top"]),
        pd.DataFrame([limits], columns=["t2_limit", "distance_limit"]),
        _labels(flagged, table, limits, ends, arrangement(count)[1]),
    ], note


def _labels(
    flagged: pd.DataFrame, table: pd.DataFrame, limits: Floats, ends: Floats, side: int
) -> pd.DataFrame:
    """For the first flagged rows, as many as a panel has room for, clear of points and limits."""
    first, along = flagged.iloc[: side // 30], np.linspace(ends[0], ends[1], side // 6)
    points = first[list(MEASURES)].to_numpy()
    rules = [np.where(np.arange(2) == k, limits, along) for k in range(2)]
    obstacles = np.vstack([table[list(MEASURES)], *rules])
    low, per_unit = ends[0], side / (ends[1] - ends[0])
    names = [shortened(name, 18) for name in first["row"]]
    placed = place_labels(
        (points - low) * per_unit, names, (side, side), (obstacles - low) * per_unit
    )
    placed = placed / np.tile(per_unit, 2) + np.tile(low, 2)
    kept = placed.index.to_numpy(dtype=int)
    return placed.assign(x0=points[kept, 0], y0=points[kept, 1], label=[names[k] for k in kept])
