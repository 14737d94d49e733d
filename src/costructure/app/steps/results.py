"""Step 5: the findings, and every figure of the model."""

from collections.abc import Collection
from typing import Any

from shiny import reactive, render, req, ui

from costructure import plots
from costructure.report import findings
from costructure.study import Analysis

from ..controls import choice, hint, named, panel, result_table, row, sentences
from ..tab import Tab, present
from .standing import needs_results

TITLE = "Results"
LEAD = "Read the findings first. In a figure, point at a mark for details, or use ⋯ to save it."
VIEWS = {
    "findings": "Findings",
    "prediction": "Prediction",
    "components": "Inside a theme",
    "effects": "What matters",
    "rows": "Unusual rows",
}


def layout() -> list[Any]:
    return [ui.output_ui("results_standing"), ui.output_ui("views")]


def connect(tab: Tab) -> None:
    needs_results(tab, "results_standing")

    @render.ui
    def views() -> ui.TagChild:
        result = present(tab.shown())
        analysis, structure = result.analysis, result.analysis.model.model_.structure
        counts = analysis.model.n_components_
        themes = named(theme for theme in counts if counts[theme])
        responses = named(structure.responses)
        by_view = {
            "prediction": [kept(tab, "predicted", "Response", {"": "Overview"} | responses)],
            "components": [
                kept(tab, "theme", "Theme", themes),
                ui.output_ui("component_choice").add_class("row-of"),
                kept(tab, "colour", "Colour rows by", named(result.request.table.kinds, "Nothing")),
                kept(tab, "extra", "Also show", _EXTRAS),
            ],
            "effects": [kept(tab, "response", "Response", responses)],
            "rows": [kept(tab, "diagnosed", "Theme", {"": "All"} | themes)],
        }
        panels = [
            ui.nav_panel(
                title,
                row(*by_view.get(view, ()), kind="row-of choices"),
                ui.output_ui(f"view_{view}"),
                value=view,
            )
            for view, title in VIEWS.items()
        ]
        return ui.navset_pill(*panels, id="view").tagify()

    _connect_equations(tab)
    _connect_themes(tab)


def kept(tab: Tab, id: str, label: str, options: dict[str, str]) -> ui.Tag:
    """A choice that stays as it was when the model changes, if it still can."""
    with reactive.isolate():
        before = tab.input[id]() if id in tab.input else None
    return choice(id, label, options, before if before in options else None)


def among(value: str, known: Collection[Any]) -> str:
    """For a moment after the model changes, the page still sends its choices for the old one."""
    req(value in known)
    return value


_EXTRAS = {"": "Nothing more", "responses": "The responses", "focus": "The effect of focus"}


def _analysis(tab: Tab) -> Analysis:
    return present(tab.shown()).analysis


def _connect_equations(tab: Tab) -> None:
    @render.ui
    def view_findings() -> ui.TagList:
        analysis = _analysis(tab)
        return ui.TagList(
            *sentences(findings(analysis)),
            panel(None, tab.figure("diagram", lambda: plots.diagram(analysis.model))),
        )

    @render.ui
    def view_prediction() -> ui.TagChild:
        analysis = _analysis(tab)
        if (validation := analysis.validation) is None:
            return panel(None, hint("No rows could be held out. The findings say why."))
        response = among(tab.input.predicted(), ["", *validation.by_column.index]) or None
        limits, tables = analysis.study.limits, present(tab.shown()).tables
        return ui.TagList(
            panel(
                None,
                tab.figure("predictions", lambda: plots.predictions(validation, response)),
                tab.figure("relative_errors", lambda: plots.relative_errors(validation, limits)),
            ),
            panel("Each equation, on held-out rows", result_table(tables["equations"])),
            panel("Each response, on held-out rows", result_table(tables["validation"])),
        )

    @render.ui
    def view_effects() -> ui.TagList:
        analysis = _analysis(tab)
        model, test, effects = analysis.model, analysis.permutation, analysis.effects
        structure, draws = model.model_.structure, analysis.bootstrap
        response = among(tab.input.response(), structure.responses)
        [theme] = [own for own in structure.equations if response in structure.themes[own]]
        of_response = panel(
            "For this response",
            tab.figure("coefficients", lambda: plots.coefficients(model, theme, response, draws)),
            tab.figure("effects", lambda: plots.effects(effects, theme, response), "of_columns")
            if set(structure.equations[theme]) & set(structure.equations)
            else None,
        )
        return ui.TagList(
            of_response,
            panel(
                "For its equation",
                tab.figure("component_table", lambda: plots.component_table(model, theme, test)),
                tab.figure("effects", lambda: plots.effects(effects, theme)),
            ),
            panel(
                "For all equations",
                tab.figure("contributions", lambda: plots.contributions(test))
                if test is not None
                else hint("The tests of themes were not run."),
            ),
        )


def _connect_themes(tab: Tab) -> None:
    def count() -> int:
        counts = _analysis(tab).model.n_components_
        return req(counts[among(tab.input.theme(), counts)])

    @render.ui
    def component_choice() -> ui.TagList:
        numbers = named(range(1, count() + 1))
        second = "2" if "2" in numbers else ""
        return ui.TagList(
            choice("across", "Component", numbers),
            choice("upward", "Against", numbers | {"": "Nothing"}, second),
        )

    @render.ui
    def view_components() -> ui.Tag:
        result, numbers = present(tab.shown()), named(range(1, count() + 1))
        model, theme, frame = result.analysis.model, tab.input.theme(), result.request.table.frame
        asked = among(tab.input.across(), numbers), among(tab.input.upward(), ["", *numbers])
        pair = [int(number) for number in dict.fromkeys(asked) if number]
        column, extra = among(tab.input.colour(), ["", *frame.columns]), tab.input.extra()
        colour = frame[column] if column else None
        explains = extra == "responses" and theme in model.model_.structure.predictors
        return panel(
            None,
            tab.figure("focus", lambda: plots.focus(model, theme, components=pair))
            if extra == "focus"
            else None,
            row(
                tab.figure("circle", lambda: plots.circle(model, theme, pair, responses=explains)),
                tab.figure("observations", lambda: plots.observations(model, theme, pair, colour)),
                kind="figures",
            ),
            tab.figure("weights", lambda: plots.weights(model, theme, pair)),
        )

    @render.ui
    def view_rows() -> ui.Tag:
        if (diagnosis := _analysis(tab).diagnosis) is None:
            return panel(None, hint("The rows could not be diagnosed. The findings say why."))
        theme = among(tab.input.diagnosed(), ["", *diagnosis.t2.columns]) or None
        return panel(None, tab.figure("diagnosis", lambda: plots.diagnosis(diagnosis, theme)))
