"""Step 3: say which themes explain which, and see the diagram."""

from typing import Any

from shiny import render, ui

from costructure import plots
from costructure.errors import listing

from ..controls import button, hint, mistake, named, panel, row, select, sends, tags, tick
from ..state.plan import Plan
from ..tab import Tab, present
from .standing import needs_data

TITLE = "Equations"
LEAD = (
    "An equation explains one theme by others. A theme that is explained may in turn explain "
    "another, which makes a chain."
)


def layout() -> list[Any]:
    return [
        ui.output_ui("equations_standing"),
        ui.output_ui("equation_list"),
        ui.output_ui("structure"),
    ]


def connect(tab: Tab) -> None:
    needs_data(tab, "equations_standing")
    tab.on("add_equation")(lambda theme: tab.edit(tab.plan.with_equation(theme)))
    tab.on("drop_equation")(lambda theme: tab.edit(tab.plan.without_equation(theme)))
    tab.on("link")(lambda theme, other, on: tab.edit(tab.plan.with_link(theme, other, on)))

    @render.ui
    def equation_list() -> ui.Tag:
        present(tab.table())
        tab.refusals()
        plan = tab.plan
        if len(plan.themes) < 2:
            return panel(None, hint("An equation needs at least two themes. Make them in step 2."))
        free = [theme for theme in plan.themes if theme not in (*plan.equations, *plan.covariates)]
        options = named(free, "Add an equation that explains…")
        unused = [theme for theme in plan.themes if theme not in plan.used]
        return panel(
            None,
            *(_equation(plan, dependent) for dependent in plan.equations),
            mistake("equations"),
            row(
                select(options, "", sends("add_equation"), aria_label="Add an equation"),
                hint(f"In no equation, and so left out: {listing(unused)}.") if unused else None,
            ),
        )

    @render.ui
    def structure() -> ui.Tag | None:
        plan = tab.plan
        if not (equations := plan.complete_equations):
            return None
        parts = plan.themes, equations, plan.covariates
        return panel(None, tab.figure("diagram", lambda: plots.structure_diagram(*parts), "plan"))


def _equation(plan: Plan, dependent: str) -> ui.Tag:
    ticks = [
        tick(theme, theme in plan.equations[dependent], sends("link", dependent, theme))
        for theme in plan.themes
        if theme != dependent
    ]
    return ui.div(
        row(
            ui.span(tags.strong(dependent), " is explained by", class_="grows"),
            button("Remove", sends("drop_equation", dependent)),
            kind="row-of small",
        ),
        row(*ticks, kind="chips"),
        class_="card-of",
    )
