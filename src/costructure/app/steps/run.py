"""Step 4: the optional settings, and the run."""

from typing import Any

from shiny import reactive, render, ui

from costructure.text import counted

from ..controls import (
    button,
    entry,
    field,
    form,
    grid,
    hint,
    mistake,
    named,
    panel,
    row,
    select,
    sends,
    tags,
)
from ..state import results
from ..state.mistakes import Mistake
from ..state.plan import Plan
from ..state.request import COUNTS
from ..tab import Tab, present

TITLE = "Run"
LEAD = (
    "The run chooses each theme's components by cross-validation, judges the model on rows that "
    "it has not seen, and tests which themes matter. The settings can stay as they are."
)
_TRANSFORMS = {
    "": "Choose for me",
    "none": "None",
    "log": "Logarithm",
    "auto": "Logarithm of skewed columns",
    "yeo-johnson": "Yeo-Johnson",
}
_SCALES = {"": "Unit variance", "pareto": "Pareto", "centre": "Centre only"}
# Each setting's label, its default, and what it does.
_GENERAL = {
    "max_components": ("Most components", "12", "For each theme whose count is chosen."),
    "cv": ("Folds", "Choose for me", "A number, or loo to leave one out."),
    "n_permutations": ("Permutations", "999", "For the tests of themes; 0 skips them."),
    "n_resamples": ("Bootstrap draws", "500", "For the intervals; 0 skips them."),
    "random_state": ("Seed", "0", "The same seed gives the same results."),
}


def layout() -> list[Any]:
    start = button("Run the analysis", sends("run"), main=True).add_class("btn-lg")
    return [
        panel(None, row(start, ui.output_ui("readiness")), mistake("run")),
        tags.details(tags.summary("Settings (optional)"), ui.output_ui("settings"), class_="panel"),
    ]


def connect(tab: Tab) -> None:
    tab.on("setting")(lambda name, text: tab.edit(tab.plan.with_setting(name, text)))
    tab.on("by_theme")(lambda name, theme, text: tab.edit(tab.plan.with_setting(name, text, theme)))
    tab.on("limit")(lambda given: tab.edit(tab.plan.with_limit(given["response"], given["limit"])))
    tab.on("drop_limit")(lambda response: tab.edit(tab.plan.with_limit(response, "")))

    def finished(result: results.Result) -> None:
        tab.tuned.set(result)
        tab.shown.set(result)
        if tab.input.step() == "run":  # Someone at work on another step is left there.
            tab.go_to("results")

    @tab.on("run")
    def run() -> None:
        request = tab.ready_request()
        tab.analyse("Running the analysis", "run", lambda: results.run(request), finished)

    @reactive.effect
    def mark_settings() -> None:
        fault = tab.request()
        for name in (*COUNTS, "n_components"):
            is_its = isinstance(fault, Mistake) and fault.control == name
            tab.mistake(name).set(str(fault) if is_its else "")

    @render.ui
    def readiness() -> ui.Tag:
        request, plan, tuned = tab.request(), tab.plan, tab.tuned()
        if isinstance(request, Mistake):
            is_setting = request.control in (*COUNTS, "n_components")
            return hint("One of the settings below needs mending." if is_setting else str(request))
        equations = plan.complete_equations.items()
        return ui.div(
            *(ui.div(tags.strong(theme), " = " + " + ".join(own)) for theme, own in equations),
            hint(
                f"{counted(len(request.table.frame), 'row')} of {request.described.data}.",
                tuned and request.matches(tuned.request) and " The results are up to date." or None,
            ),
        )

    @render.ui
    def settings() -> ui.TagList:
        present(tab.table())
        tab.input.step()
        with reactive.isolate():  # To draw the fields afresh at each edit would disturb the typing.
            plan = tab.plan
        general = [
            field(
                label,
                entry(plan.settings.get(name, ""), sends("setting", name), placeholder=default),
                hint(meaning),
                mistake(name),
            )
            for name, (label, default, meaning) in _GENERAL.items()
        ]
        headings = ["Theme", "Components", "Transform", "Scaling"]
        return ui.TagList(
            grid(headings, (_theme_settings(plan, theme) for theme in plan.used)),
            mistake("n_components"),
            row(*general, kind="fields"),
            ui.h3("Reproducibility limits"),
            hint("The error of a repeated measurement, against which predictions are judged."),
            form(
                row(
                    field("Response", select(named(plan.responses), None, name="response")),
                    field("Limit", entry("", name="limit", placeholder="such as 0.4 or 10%")),
                    button("Set the limit", sends("limit"), main=True),
                )
            ),
            mistake("limits"),
            ui.output_ui("limits"),
        )

    @render.ui
    def limits() -> ui.Tag:
        plan = tab.plan
        buttons = [
            button(f"{name}: {limit}  ✕", sends("drop_limit", name), title="Remove this limit")
            for name, limit in plan.limits.items()
            if name in plan.responses
        ]
        return row(*buttons, kind="row-of small")


def _theme_settings(plan: Plan, theme: str) -> list[Any]:
    given = plan.by_theme.get(theme, {})

    def wiring(name: str, label: str) -> ui.TagAttrs:
        return {**sends("by_theme", name, theme), "aria-label": f"{label} of {theme}"}

    count = given.get("n_components", "")
    components = entry(count, wiring("n_components", "Components"), placeholder="Choose for me")
    return [
        theme,
        "None: a covariate" if theme in plan.covariates else components,
        select(_TRANSFORMS, given.get("transform"), wiring("transform", "Transform")),
        select(_SCALES, given.get("scale"), wiring("scale", "Scaling")),
    ]
