"""Colours for rows, from whatever the user offers."""

from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd
from pandas.api import types

from ..errors import DataError, listing
from ..preprocessing.table import Table, table_of
from .palette import GREY, PALETTE, SEQUENTIAL
from .style import shortened, texts

_COLOURS = PALETTE[:-1]  # Small yellow points are hard to see.
_SHAPES = ("circle", "square", "triangle-up", "diamond")
MOST_LEVELS = 2 * len(_COLOURS)


class Colouring(NamedTuple):
    values: pd.Series  # What field `colour` holds. A gap is drawn grey.
    channels: dict[str, Any]
    note: str


def values_by_row(colour: Any, rows: pd.Index, data: Any, training: Table | None) -> pd.Series:
    """A value for each of the rows, from a column's name, a labelled Series or a sequence."""
    if not types.is_list_like(colour):
        colour = _column(colour, rows, training if data is None else table_of(data))
    if np.ndim(colour) != 1:
        raise DataError("`colour` must be one column's name, or one value for each row.")
    labelled = isinstance(colour, pd.Series)
    values = colour if labelled else pd.Series(colour)
    if values.index.equals(rows):
        return values
    if labelled and values.index.is_unique and rows.isin(values.index).all():
        return values.reindex(rows)
    if len(values) == len(rows) and isinstance(values.index, pd.RangeIndex):
        return values
    if not labelled:
        raise DataError(
            f"`colour` has {len(values):,} values for {len(rows):,} rows. Give one for each row, "
            "or a Series with the rows' labels."
        )
    absent = texts(rows[~rows.isin(values.index)])
    fault = f"has no row {listing(absent)}" if absent else "repeats labels, in another order"
    raise DataError(f"`colour` {fault}. Take it from the table that the model was fitted to.")


def colouring_of(values: pd.Series) -> Colouring:
    title = None if values.name is None else shortened(str(values.name))
    values = values.infer_objects().reset_index(drop=True)
    dated = types.is_datetime64_any_dtype(values)
    if types.is_numeric_dtype(values) and not types.is_bool_dtype(values):
        values = values.astype(float).replace([np.inf, -np.inf], np.nan)
        if values.nunique() > len(_COLOURS) or (values.dropna() % 1).any():
            return _continuous(values, "Q", title)
        values = values.map(int, na_action="ignore").astype("Int64")  # Codes, such as years.
    elif dated and values.nunique() > len(_COLOURS):
        since = values.dt.tz_localize(None) - pd.Timestamp(0)
        return _continuous((since // pd.Timedelta(milliseconds=1)).astype("Int64"), "T", title)
    return _levels(values, title)


def _column(name: Any, rows: pd.Index, table: Table | None) -> pd.Series:
    if name in rows.names and (table is None or name not in table.places):
        return pd.Series(rows.get_level_values(name), rows, name=name)
    if table is None:
        raise DataError(
            f"This model does not keep its table, so it cannot look up '{name}'. "
            "Give the table as `data=`, or the values as `colour=`."
        )
    return table.column(name, "`colour`")


def _continuous(values: pd.Series, kind: str, title: str | None) -> Colouring:
    scale: Any = {"scheme": SEQUENTIAL}
    notes = ["Grey rows have no value."] * values.hasnans
    if kind == "Q":
        least, low, high, most = values.quantile([0, 0.02, 0.98, 1])
        if most - least > 3 * (high - low) > 0:  # A few rows would take most of the colours.
            scale |= {"domain": [low, high], "clamp": True}
            notes.append("The colours span the middle 96% of the values.")
    legend: Any = {"title": title, "gradientOpacity": 1}
    if kind == "T":
        scale["type"] = "utc"  # So that the reader's time zone shifts nothing.
        days = pd.Timedelta(milliseconds=int(values.max() - values.min())).days
        legend["format"] = "%Y-%m-%d" if days > 3 else "%Y-%m-%d %H:%M"
    colour = alt.Color(f"colour:{kind}", scale=scale, legend=legend)
    return Colouring(values, {"color": colour}, " ".join(notes))


def _levels(values: pd.Series, title: str | None) -> Colouring:
    """Shapes tell levels apart too, in print and when the colours come round again."""
    codes, levels = pd.factorize(values, sort=True)
    names = np.array([*texts(levels), None], dtype=object)
    sizes = np.bincount(codes[codes >= 0], minlength=len(levels))
    kept = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LEVELS])
    shown = pd.Series(names[np.where(np.isin(codes, kept), codes, -1)], dtype=object)
    note = "Grey rows have no value." * values.hasnans
    if len(levels) > len(kept):
        note = f"The {len(kept)} commonest of {len(levels):,} levels are coloured; the rest, grey."
    if not len(kept):
        return Colouring(shown, {"color": alt.ColorValue(GREY)}, note)
    domain, legend = names[kept].tolist(), {"title": title, "labelLimit": 200, "symbolOpacity": 1}
    colours = [_COLOURS[k % len(_COLOURS)] for k in range(len(kept))]
    shapes = [_SHAPES[k % len(_SHAPES)] for k in range(len(kept))]
    channels = {
        "color": alt.Color("colour:N", scale={"domain": domain, "range": colours}, legend=legend),
        "shape": alt.Shape("colour:N", scale={"domain": domain, "range": shapes}, legend=legend),
    }
    return Colouring(shown, channels, note)
