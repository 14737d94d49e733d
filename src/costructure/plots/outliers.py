"""Which rows are unlike the training rows: T² against the residual distance."""

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from ..fitted.diagnosis import Diagnosis
from .labels import place_labels
from .listed import coloured, hover, largest, place_of, require
from .multiples import MOST_POINTS, arrangement, having, multiples
from .style import BLUE, GREY, MUTED, VERMILION, Figure, finish, shortened, texts, thinned

MOST_PANELS = 9
ROUNDING = 1e-3  # A limit on the distance below this says that the components leave nothing.
_MEASURES = ["t2", "distance"]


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
    points = having("row").encode(x, y)
    rule = {"color": MUTED, "strokeDash": [4, 3]}
    chart = multiples(
        themes,
        tables,
        having("right").mark_circle(opacity=0).encode(x="right:Q", y="top:Q"),
        having("t2_limit").mark_rule(**rule).encode(x="t2_limit:Q"),
        having("distance_limit").mark_rule(**rule).encode(y="distance_limit:Q"),
        points.transform_filter("!isValid(datum.causes)")
        .mark_circle(size=22, opacity=0.55, color=BLUE)
        .encode(tooltip=hover(told)),
        points.transform_filter("isValid(datum.causes)")
        .mark_point(shape="triangle", filled=True, size=45, opacity=0.85, color=VERMILION)
        .encode(tooltip=hover(told | {"Mostly from": "causes"})),
        having("x2").mark_rule(color=GREY).encode(x="x0:Q", y="y0:Q", x2="x2:Q", y2="y2:Q"),
        having("label").mark_text().encode(x="x:Q", y="y:Q", text="label:N"),
        having("remark")
        .mark_text(x="width", y=7, align="right", color=MUTED)
        .encode(text="remark:N"),
    )
    return finish(chart, "Unusual rows", [*notes, thinning])


def _panel(diagnosis: Diagnosis, theme: str, count: int) -> tuple[list[pd.DataFrame], str]:
    points = np.c_[diagnosis.t2[theme], diagnosis.distance[theme]]
    limits = diagnosis.limits.loc[theme].to_numpy()
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    some, note = thinned(points[known], MOST_POINTS * 4 // 5 // count)
    rows = known[some]
    table = pd.DataFrame(points[rows], rows, _MEASURES)
    table["row"] = texts(diagnosis.t2.index[rows])
    alarms = diagnosis.alarms[diagnosis.alarms["theme"] == theme]
    table["causes"] = alarms.drop_duplicates("position").set_index("position")["causes"]
    flagged = table["causes"].notna()
    reach = np.fmax(np.max(points[known], axis=0, initial=0), limits) * 1.2
    frame = {"t2_limit": limits[0], "distance_limit": limits[1]}
    frame["remark"] = f"{diagnosis.flagged[theme].sum():,} of {len(known):,} beyond"
    if reach[1] < ROUNDING:
        reach[1], frame["distance_limit"], table["distance"] = 1.0, np.nan, 0.0
        frame["remark"] = [frame["remark"], "no residual"]
    reach[0] = reach[0] or 1.0  # A theme with no components.
    corners = pd.DataFrame({"right": [0, reach[0]], "top": [-reach[1] / 25, reach[1]]})
    labels = _labels(table[flagged], table, limits, corners.to_numpy(), arrangement(count)[1])
    plain = table[~flagged].drop(columns="causes")
    return [plain, table[flagged], pd.DataFrame([frame]), corners, labels], note


def _labels(
    flagged: pd.DataFrame, table: pd.DataFrame, limits: Floats, corners: Floats, side: int
) -> pd.DataFrame:
    """For the rows furthest beyond a limit, as many as a panel has room for."""
    beyond = (flagged[_MEASURES] / limits).max(axis=1).to_numpy()
    first = flagged.iloc[np.argsort(-beyond, kind="stable")[: side // 30]]
    low, per_unit = corners[0], side / (corners[1] - corners[0])
    points, others = ((own[_MEASURES].to_numpy() - low) * per_unit for own in (first, table))
    names = [shortened(name, 18) for name in first["row"]]
    placed = place_labels(points, names, (side, side - 14), others)
    placed = placed / np.tile(per_unit, 2) + np.tile(low, 2)
    kept = placed.index.to_numpy(dtype=int)
    placed[["x0", "y0"]] = first[_MEASURES].to_numpy()[kept]
    return placed.assign(label=[names[k] for k in kept])
