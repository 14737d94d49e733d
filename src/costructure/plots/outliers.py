"""Which rows are unlike the training rows: T² against the residual distance."""

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from ..fitted.diagnosis import MEASURES, Diagnosis
from .figure import Figure
from .labels import place_labels
from .listed import hover, largest, place_of, require, row_names
from .multiples import MOST_POINTS, arrangement, having, multiples
from .palette import BLUE, GREY, MUTED, VERMILION
from .style import finish, shortened, thinned

MOST_PANELS, MOST_EXPLAINED = 9, 200
WITHIN = "-"  # In place of the causes, for a row that is not flagged.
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
    flagged = f"datum.causes != '{WITHIN}'"
    chart = multiples(
        themes,
        [_remark(diagnosis, own) for own in themes],
        tables,
        having("right", "circle", opacity=0).encode(x=alt.X("right:Q"), y=alt.Y("top:Q")),
        having("t2_end", "rule", color=MUTED, strokeDash=[4, 3]).encode(
            x, y, x2=alt.X2("t2_end:Q"), y2=alt.Y2("distance_end:Q")
        ),
        having("x2", "rule", color=GREY).encode(
            alt.X("x0:Q", scale=None),
            alt.Y("y0:Q", scale=None),
            x2=alt.X2("x2:Q"),
            y2=alt.Y2("y2:Q"),
        ),
        having("row", "point", filled=True).encode(
            x,
            y,
            color=alt.ColorValue(BLUE, {"test": flagged, "value": VERMILION}),
            shape=alt.ShapeValue("circle", {"test": flagged, "value": "triangle"}),
            size=alt.SizeValue(24, {"test": flagged, "value": 70}),
            tooltip=hover(told | {"Flagged mostly for": "causes"}),
        ),
        having("label", "text").encode(
            alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None), text=alt.Text("label:N")
        ),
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
    table["row"] = row_names(diagnosis.t2.index, rows)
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
    rules = [np.where(np.arange(2) == k, limits, ends).ravel() for k in range(2)]
    flagged = table.iloc[order].assign(causes=causes)
    return [
        table.drop(flagged.index).assign(causes=WITHIN),
        flagged,
        pd.DataFrame(ends, columns=["right", "top"]),
        pd.DataFrame(rules, columns=[*MEASURES, "t2_end", "distance_end"]).dropna(),
        _labels(flagged, table, limits, ends, arrangement(count)[1]),
    ], note


def _labels(
    flagged: pd.DataFrame, table: pd.DataFrame, limits: Floats, ends: Floats, side: int
) -> pd.DataFrame:
    """For the first flagged rows, as many as a panel has room for, clear of points and limits.

    Places are in pixels, since Vega warns of a layer that uses the scales and has no records.
    """
    first, along = flagged.iloc[: side // 30], np.linspace(ends[0], ends[1], side // 6)
    points = first[list(MEASURES)].to_numpy()
    rules = [np.where(np.arange(2) == k, limits, along) for k in range(2)]
    obstacles = np.vstack([table[list(MEASURES)], *rules])
    low, per_unit = ends[0], side / (ends[1] - ends[0])
    names = [shortened(name, 18) for name in first["row"]]
    points, obstacles = (points - low) * per_unit, (obstacles - low) * per_unit
    placed = place_labels(points, names, (side, side), obstacles)
    kept = placed.index.to_numpy(dtype=int)
    placed = placed.assign(x0=points[kept, 0], y0=points[kept, 1], label=[names[k] for k in kept])
    return placed.assign(**{field: side - placed[field] for field in ("y", "y0", "y2")})
