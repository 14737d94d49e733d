"""Step 6: walk along the backward path, and pick another model by eye."""

from functools import cache
from typing import Any

from shiny import reactive, render, ui

from costructure import plots
from costructure.fitted.tuning import PathTables

from ..controls import button, choice, hint, mistake, named, panel, result_table, row, sends
from ..state import results
from ..tab import Tab, present
from .results import among, kept
from .standing import needs_results

TITLE = "Other models"
LEAD = (
    "Optional. The run dropped one component at a time, and kept the model with the lowest error. "
    "You may prefer a smaller one that predicts nearly as well, or one that is easier to read."
)
_LEVELS = {"overall": "Overall", "equation": "By equation", "response": "By response"}
_MEASURES = {"error,r2": "Error and R²", "q2": "Q²", "relative_error": "Relative error"}


def layout() -> list[Any]:
    return [ui.output_ui("path_standing"), ui.output_ui("path_frame")]


def connect(tab: Tab) -> None:
    needs_results(tab, "path_standing")

    def selection() -> PathTables:
        return present(present(tab.tuned()).analysis.model.selection_)

    def candidate() -> str:
        return among(tab.input.candidate(), selection().path.index)

    @tab.on("step_along")
    def step_along(steps: int) -> None:
        names = list(selection().path.index)
        place = min(max(names.index(candidate()) + steps, 0), len(names) - 1)
        ui.update_select("candidate", selected=names[place])

    @tab.on("pick")
    def pick(name: str) -> None:
        tuned = present(tab.tuned())
        if name == selection().chosen:
            tab.shown.set(tuned)
        else:
            request = results.by_eye(tuned, name)
            tab.analyse(
                f"Fitting model {name}", "pick", lambda: results.run(request), tab.shown.set
            )

    tab.on("unpick")(lambda: tab.shown.set(tab.tuned()))

    @render.ui
    def path_frame() -> ui.TagChild:
        if present(tab.tuned()).analysis.model.selection_ is None:
            return panel(None, hint("Every setting was fixed, so there is no other model."))
        tables = selection()
        names = named(tables.path.index) | {tables.chosen: f"{tables.chosen} (automatic choice)"}
        walk = row(
            button("◀ Larger", sends("step_along", -1)),
            choice("candidate", "Model", names, tables.chosen),
            button("Smaller ▶", sends("step_along", 1)),
            ui.output_ui("path_pick"),
            choice("level", "Show", _LEVELS),
            choice("measure", "Measure", _MEASURES),
            kind="row-of choices",
        )
        themes = kept(tab, "previewed", "Theme", named(tables.counts.columns))
        return ui.TagList(
            panel(None, walk, mistake("pick"), ui.output_ui("path_figure")),
            panel("This model", row(themes, kind="row-of choices"), ui.output_ui("path_preview")),
        )

    @render.ui
    def path_pick() -> ui.Tag:
        name, tuned, shown = candidate(), present(tab.tuned()), present(tab.shown())
        if name == selection().chosen:
            in_use = shown is tuned
        else:
            in_use = shown.request.matches(results.by_eye(tuned, name))
        label = "In use" if in_use else "Use this model"
        return button(label, sends("pick", name), main=True, disabled=in_use)

    @render.ui
    def path_figure() -> ui.TagList:
        tables, name = selection(), candidate()
        level, measures = tab.input.level(), tab.input.measure().split(",")
        counts = ", ".join(f"{theme} {count}" for theme, count in tables.counts.loc[name].items())
        return ui.TagList(
            hint(f"Components in {name}: {counts}."),
            tab.figure("path", lambda: plots.path(tables, level, measures, highlight=name)),
        )

    @reactive.calc
    def fitting() -> Any:
        """Fits the model when a figure first asks for it, which is outside the page's thread."""
        request = results.by_eye(present(tab.tuned()), candidate())
        study = present(tab.tuned()).analysis.study
        return cache(lambda: results.fitted_only(study, request))

    @render.ui
    def path_preview() -> ui.TagList:
        tables, name, model = selection(), candidate(), fitting()
        theme = among(tab.input.previewed(), tables.counts.columns)
        errors = tables.by_equation.loc[name, ["error", "r2", "relative_error"]]
        figures = row(
            tab.figure("circle", lambda: plots.circle(model(), theme), "its_circle"),
            tab.figure("observations", lambda: plots.observations(model(), theme), "its_rows"),
            kind="figures",
        )
        return ui.TagList(
            figures
            if tables.counts.loc[name, theme]
            else hint("Here this theme has no component."),
            result_table(errors.rename_axis("equation")),
        )
