"""Which themes matter to each equation, and by which routes."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..fitted.effects import Effects
from ..fitted.tuning import LEVEL
from ..inference import PermutationTest
from ..inference.permutation import mark
from .figure import Figure
from .listed import Lines, coloured, hover, place_of, require, zero
from .palette import BLUE, GREEN, INK, ORANGE, SKY
from .regression import per_deviation, standardised, strongest
from .style import finish, p_text, texts

ROUTES = {"direct": BLUE, "indirect": ORANGE, "total": INK}


def contributions(test: PermutationTest) -> Figure:
    """What each theme adds to each equation: R² unique and shared, Q², and the p-value."""
    require(test, PermutationTest, "`permutation_test`")
    table = test.contributions
    lines = _links(table)
    told = {"Theme": "name", "Unique R²": "unique", "Shared R²": "shared"}
    told |= {"Q² lost without it": "q2_loss", "p": "p_value"}
    base = lines.chart(**table).encode(tooltip=hover(told))
    parts = base.transform_fold(["unique", "shared"], ["part", "size"]).mark_bar(height=12)
    explained = parts.encode(
        alt.X("size:Q", title="R² of the theme alone", axis={"tickCount": 5}),
        coloured("part", {"unique": BLUE, "shared": SKY}),
        order=alt.Order("part:N", sort="descending"),
    )
    lost = base.mark_bar(height=12, color=GREEN).encode(
        alt.X("q2_loss:Q", title="Held-out Q² lost without it", axis={"tickCount": 4})
    )
    remarks = ["not tested" if np.isnan(p) else f"{p_text(p)} {mark(p)}" for p in table["p_value"]]
    chart = alt.hconcat(
        lines.panel(explained, zero(), width=250),
        lines.panel(lost, zero(), lines.remarks(remarks), width=180, labelled=False),
        spacing=28,
    )
    subtitle = (
        "Unique R² is lost when the theme leaves the equation; the other themes also explain the "
        f"shared part. A p-value of at most {LEVEL} (*) is evidence that the theme adds to them."
    )
    if (table["shared"] < -0.005).any():
        subtitle += " A negative shared part means that the theme explains more beside the others."
    return finish(chart, f"What each theme adds{_lone_equation(table, 'to')}", subtitle)


def effects(effects: Effects, dependent: str | None = None, response: Any = None) -> Figure:
    """Direct, indirect and total effects: of themes or, given a `response`, of variables on it.

    `effects` is the result of `model.effects()`. `dependent` keeps one equation's themes.
    """
    require(effects, Effects, "`model.effects()`")
    equations = list(effects.total)
    if dependent is not None:
        equations = [equations[place_of(dependent, equations, "a dependent theme")]]
    if response is not None:
        return _by_variable(effects, equations, response)
    table = effects.themes.loc[equations]
    chart = _routes(_links(table), table, "Theme", "Size of effect, in standard deviations")
    subtitle = "The spread of what a theme contributes, over that of the responses. " + (
        "An indirect effect passes through other themes. Sizes have no sign, and do not add up."
        if table["indirect"].any()
        else "All these effects are direct."
    )
    return finish(chart, f"Effects of themes{_lone_equation(table, 'on')}", subtitle)


def _by_variable(effects: Effects, equations: list[str], response: Any) -> Figure:
    known = [(own, j) for own in equations for j in range(effects.total[own].shape[1])]
    names = [effects.total[own].columns[j] for own, j in known]
    kind = "a response" if len(equations) > 1 else f"a response of '{equations[0]}'"
    dependent, j = known[place_of(response, names, kind)]
    tables = {route: getattr(effects, route)[dependent] for route in ROUTES}
    themes = effects.themes.loc[dependent].index.tolist()
    table, note = strongest(standardised(tables, j, effects.deviations, dependent, themes), "total")
    chart = _routes(Lines(table["name"], table["theme"]), table, "Variable", "Standardised effect")
    subtitle = (
        f"{per_deviation('variable')} "
        "The total is the direct effect plus the indirect one, which passes through other themes."
    )
    name = texts(effects.total[dependent].columns)[j]
    return finish(chart, f"Effects of variables on {name}", [subtitle, note])


def _routes(lines: Lines, table: pd.DataFrame, noun: str, title: str) -> alt.LayerChart:
    """Two thin bars and a dot on each line, or one bar where nothing is indirect."""
    told = {noun: "name"} | {route.capitalize(): route for route in ROUTES}
    base = lines.chart(**table[list(ROUTES)]).encode(
        alt.X("size:Q", title=title, axis={"tickCount": 6}, stack=None), tooltip=hover(told)
    )
    marks: dict[str, dict[str, Any]] = {"direct": {"type": "bar", "height": 12}}
    if table["indirect"].any():
        base = base.encode(coloured("route", ROUTES))
        marks = {
            "direct": {"type": "bar", "height": 6, "yOffset": -3},
            "indirect": {"type": "bar", "height": 6, "yOffset": 3},
            "total": {"type": "circle", "size": 45, "opacity": 1},
        }
    layers = [
        base.transform_fold([route], ["route", "size"]).properties(mark=own)
        for route, own in marks.items()
    ]
    return lines.panel(zero(), *layers, width=440)


def _links(table: pd.DataFrame) -> Lines:
    dependents, themes = (table.index.get_level_values(k) for k in (0, 1))
    return Lines(themes, [f"Predicting {name}" for name in dependents])


def _lone_equation(table: pd.DataFrame, word: str) -> str:
    """The end of a title, for the one equation that gets no heading."""
    dependents = table.index.unique(0)
    return f" {word} {dependents[0]}" if len(dependents) == 1 else ""
