"""What an equation says: its responses on the components, and on the variables."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..errors import ModelError
from ..fitted.model import FittedModel
from ..inference import Bootstrap, PermutationTest
from ..inference.permutation import MARKS, mark
from .choice import fitted_of
from .figure import Figure
from .listed import Lines, coloured, hover, largest, place_of, require, zero
from .palette import BLUE, DIVERGING, GREY, INK
from .spectra import Axis, axis_of, outline
from .style import finish, shortened, source, texts

MOST_CELLS, MOST_RESPONSES, MOST_VARIABLES = 1000, 50, 30
MOST_ON_BANDS = 1000
WIDTH, ROOM_FOR_A_NUMBER = 440, 44
STANDARDISED = "Standardised coefficient"


def per_deviation(noun: str) -> str:
    return f"Standard deviations of the response for one standard deviation of a {noun}."


def component_table(model: Any, dependent: str, test: PermutationTest | None = None) -> Figure:
    """An equation's responses on its predictors' components, with a permutation `test`'s marks."""
    model = fitted_of(model)
    place_of(dependent, list(model.structure.equations), "a dependent theme")
    table = model.component_coef[dependent]
    if table.empty:
        raise ModelError(f"No predictor of '{dependent}' has components. See its coefficients.")
    notes = [per_deviation("component")]
    p_values = table * np.nan
    if test is not None:
        require(test, PermutationTest, "`permutation_test`")
        p_values = _matching(test.component_p_values, dependent, table, "test")
        key = ", ".join(f"{stars} p ≤ {level}" for level, stars in reversed(MARKS.items()))
        untested = "A cell whose theme could not be tested has no mark."
        notes.append(
            f"By permutation: {key}. " + untested * bool(p_values.isna().any(axis=None))
            if p_values.notna().any(axis=None)
            else "There are no significance marks, as no theme could be tested."
        )
    kept = largest((table**2).sum(), min(MOST_RESPONSES, max(MOST_CELLS // len(table), 1)))
    if len(kept) < table.shape[1]:
        notes.append(
            f"Shows the {len(kept)} of {table.shape[1]:,} responses with the largest coefficients."
        )
    table, p_values = table.iloc[:, kept], p_values.iloc[:, kept]
    # Whichever way leaves room for the numbers; responses go down the side if both do.
    across = len(table) <= max(len(kept), 13)
    if across:
        table, p_values = table.T, p_values.T
    chart = _cells(table, p_values, ("Response", "Component")[:: 1 if across else -1])
    return finish(chart, f"Responses of {dependent} on components", notes)


def _cells(table: pd.DataFrame, p_values: pd.DataFrame, nouns: tuple[str, ...]) -> alt.LayerChart:
    lines, count = Lines(table.index, height=22 if len(table) <= 25 else 17), table.shape[1]
    step = int(np.clip(600 // count, 14, 64))
    line, column = np.indices(table.shape).reshape(2, -1)
    values, p = table.to_numpy().ravel(), p_values.to_numpy().ravel()
    numbers = [f"{round(v, 2) + 0:.2f}" if step >= ROOM_FOR_A_NUMBER else "" for v in values]
    shown = [number.replace("-", "−") + mark(own) for number, own in zip(numbers, p, strict=True)]
    cells = pd.DataFrame({"line": line, "column": column, "value": values, "p": p, "text": shown})
    names = texts(table.columns)
    headings = {"column": range(count), "heading": names, "label": map(shortened, names)}
    across = source(pd.DataFrame(headings))
    down = source(pd.DataFrame({"line": lines.places, "name": lines.names}))
    told = {nouns[0]: "name", nouns[1]: "heading", STANDARDISED: "value"}
    x, reach = alt.X("column:O", axis=None), max(float(np.abs(values).max()), 0.5)
    base = (
        alt.Chart(source(cells, 3))
        .transform_lookup("column", alt.LookupData(across, "column", ["heading"]))
        .transform_lookup("line", alt.LookupData(down, "line", ["name"]))
        .encode(x, lines.y, tooltip=hover(told | ({} if np.isnan(p).all() else {"p": "p"})))
    )
    colour = alt.Color(
        "value:Q",
        scale={"scheme": DIVERGING, "domain": [-reach, reach]},
        legend={"gradientLength": 100, "tickCount": 3},
        title=["Standardised", "coefficient"],
    )
    light = {"test": f"abs(datum.value) > {0.65 * reach}", "value": "white"}
    level = 6.2 * max(map(len, names)) < step
    slant: dict[str, Any] = {} if level else {"angle": 315, "align": "left"}
    return lines.panel(
        base.mark_rect(stroke="white").encode(colour),
        base.mark_text().encode(
            text=alt.Text("text:N"), color=alt.ColorValue(INK, condition=light)
        ),
        alt.Chart(across).mark_text(y=-8, **slant).encode(x, text=alt.Text("label:N")),
        width=step * count,
    )


def coefficients(
    model: Any, dependent: str, response: Any = None, bootstrap: Bootstrap | None = None
) -> Figure:
    """One response's standardised coefficients, with the intervals of a `bootstrap`.

    The default `response` is the one with the highest R². A spectrum is drawn along its axis.
    """
    model = fitted_of(model)
    place_of(dependent, list(model.structure.equations), "a dependent theme")
    coef, predictors = model.coef[dependent], model.structure.equations[dependent]
    responses = coef.columns.tolist()
    notes = [per_deviation("variable")]
    if response is not None:
        j = place_of(response, responses, f"a response of '{dependent}'")
    else:
        j = int(largest(model.r2[coef.columns], 1)[0])
        if len(responses) > 1:
            notes.append(f"Of {len(responses):,} responses in {dependent}, this has the best R².")
    tables = {"value": coef, "lower": coef * np.nan, "upper": coef * np.nan}
    if bootstrap is not None:
        require(bootstrap, Bootstrap, "`bootstrap`")
        tables["lower"] = _matching(bootstrap.coef_lower, dependent, coef, "bootstrap")
        tables["upper"] = bootstrap.coef_upper[dependent]
    table = standardised(tables, j, model.deviations, dependent, list(predictors))
    if bootstrap is not None and table["lower"].notna().any():
        notes[0] += f" Intervals are {100 * bootstrap.level:g}%, by the bootstrap."

    idle = [theme for theme, own in table.groupby("theme", sort=False) if not own["value"].any()]
    if 0 < len(idle) < len(predictors):
        notes.append(f"No coefficient but 0 in: {', '.join(map(str, idle))}.")
        table = table[~table["theme"].isin(idle)]
    axes = {theme: _axis(model, theme, own) for theme, own in table.groupby("theme", sort=False)}
    spectra = {theme: axis for theme, axis in axes.items() if axis is not None}
    single, panels = table[~table["theme"].isin(list(spectra))], []
    if len(single):
        shown, note = strongest(single, "value")
        panels.append(_dots(shown))
        notes.append(note)
    for theme, axis in spectra.items():
        panels.append(_band(table[table["theme"] == theme], axis, MOST_ON_BANDS // len(spectra)))
    return finish(alt.vconcat(*panels), f"Coefficients for {texts(coef.columns)[j]}", notes)


def standardised(
    tables: dict[str, pd.DataFrame],
    response: int,
    deviations: dict[str, pd.Series],
    dependent: str,
    themes: list[str],
) -> pd.DataFrame:
    """One column of each table, in standard deviations. Rows are the columns of `themes`."""
    spread = np.concatenate([deviations[theme] for theme in themes])
    factor = spread / (deviations[dependent].iloc[response] or np.inf)
    found = pd.DataFrame({k: own.to_numpy()[:, response] * factor for k, own in tables.items()})
    return found.assign(
        name=[name for theme in themes for name in texts(deviations[theme].index)],
        theme=[theme for theme in themes for _ in deviations[theme]],
    )


def strongest(table: pd.DataFrame, by: str) -> tuple[pd.DataFrame, str]:
    """The largest lines, falling within each theme, and a sentence if others are left out."""
    most = MOST_VARIABLES if len(table) > 1.3 * MOST_VARIABLES else len(table)  # Or nearly all.
    shown = table.iloc[largest(table[by].abs(), most)]
    shown = shown.iloc[np.lexsort((-shown[by], pd.factorize(shown["theme"])[0]))]
    few = f"Shows the {len(shown)} largest of {len(table):,} variables."
    return shown, few if len(shown) < len(table) else ""


def _dots(table: pd.DataFrame) -> alt.LayerChart:
    lines, told = Lines(table["name"], table["theme"]), {"Variable": "name", "Theme": "theme"}
    colours = {"interval excludes 0": BLUE, "interval includes 0": GREY}
    verdict = np.where((table["lower"] > 0) | (table["upper"] < 0), *colours)
    base = lines.chart(**table.drop(columns="name"), verdict=verdict)
    layers, told[STANDARDISED] = [zero()], "value"
    if table["lower"].notna().any():
        base = base.encode(coloured("verdict", colours))
        layers.append(
            base.mark_rule(strokeWidth=2).encode(x=alt.X("lower:Q"), x2=alt.X2("upper:Q"))
        )
        told |= {"From": "lower", "To": "upper"}
    x = alt.X("value:Q", title=STANDARDISED, axis={"tickCount": 7})
    layers.append(base.mark_circle(size=55, opacity=1).encode(x, tooltip=hover(told)))
    return lines.panel(*layers, width=WIDTH)


def _axis(model: FittedModel, theme: Any, table: pd.DataFrame) -> Axis | None:
    """An average of models can use a theme that has no components in the best of them."""
    if model.counts.get(theme):
        return axis_of(model.correlations[theme])
    return axis_of(table.set_index("name")[["value"]])


def _band(table: pd.DataFrame, axis: Axis, most: int) -> alt.LayerChart:
    title = {"text": table["theme"].iloc[0], "fontSize": 12, "offset": 4, "frame": "group"}
    table = table.assign(at=axis.values).drop(columns="theme")
    table = table.iloc[outline(table["value"].to_numpy(), max(most, 20))]
    along = {"zero": False, "nice": False, "reverse": bool(axis.values[0] > axis.values[-1])}
    x = alt.X("at:Q", title=axis.title, scale=along, axis={"format": ".8~r", "grid": False})
    y = alt.Y("value:Q", title=STANDARDISED, axis={"tickCount": 5})
    base, told = alt.Chart(source(table)).encode(x), {"Variable": "name", STANDARDISED: "value"}
    layers = [zero("y")]
    if table["lower"].notna().any():
        layers.append(base.mark_area(opacity=0.25).encode(y=alt.Y("lower:Q"), y2=alt.Y2("upper:Q")))
        told |= {"From": "lower", "To": "upper"}
    layers.append(base.mark_line(strokeWidth=1.3).encode(y))
    layers.append(base.mark_circle(opacity=0, size=200).encode(y, tooltip=hover(told)))
    return alt.LayerChart(layer=layers, width=WIDTH, height=150, title=title)


def _matching(
    tables: dict[str, pd.DataFrame], dependent: str, own: pd.DataFrame, noun: str
) -> pd.DataFrame:
    other = tables.get(dependent)
    if other is None or not (other.index.equals(own.index) and other.columns.equals(own.columns)):
        raise ModelError(f"The {noun} is of another model. Run it on this one.")
    return other
