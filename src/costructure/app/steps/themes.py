"""Step 2: put columns into themes, and name the groups, the weights and the covariates."""

from typing import Any

from shiny import reactive, render, ui

from costructure.plots.style import shortened
from costructure.text import counted

from ..controls import (
    button,
    entry,
    field,
    form,
    hint,
    mistake,
    named,
    panel,
    row,
    select,
    sends,
    tags,
    tick,
)
from ..state.plan import Plan, find_columns
from ..tab import Tab, present
from .data import KINDS
from .standing import needs_data

TITLE = "Themes"
LEAD = (
    "A theme is a group of columns that describe one thing, such as a spectrum, the sugars or the "
    "taste. Those below are only a first guess. Columns in no theme are left out."
)
MOST_LISTED = 5000
MOST_NAMED = 6


def layout() -> list[Any]:
    find = ui.input_text("find", "Find columns", placeholder="sugar, or NIR_*, or first..last")
    picker = form(
        find,
        ui.output_ui("column_list"),
        mistake("columns"),
        row(
            field("Theme, new or existing", entry("", name="theme", list="theme_names")),
            button("Put in theme", sends("assign"), main=True),
        ),
        mistake("theme"),
        row(
            button("Leave out", sends("unassign")),
            button("Treat as categories", sends("factors", True), title="For codes, such as batch"),
            button("Treat as numbers", sends("factors", False)),
            kind="row-of small",
        ),
    )
    themes = panel("Themes", mistake("themes"), ui.output_ui("theme_list"))
    return [
        ui.output_ui("themes_standing"),
        row(panel("Columns", picker), themes, kind="halves"),
        ui.output_ui("roles"),
    ]


def connect(tab: Tab) -> None:
    needs_data(tab, "themes_standing")
    _connect_edits(tab)

    @reactive.effect
    @reactive.event(tab.table)
    def list_every_column() -> None:
        ui.update_text("find", value="")

    @render.ui
    def column_list() -> ui.TagList:
        table, plan, query = present(tab.table()), tab.plan, tab.input.find()
        found = find_columns(query, list(table.kinds))
        kinds = table.kinds | dict.fromkeys(plan.factors, "factor")
        places = plan.owners | {plan.groups: "(groups)", plan.weights: "(weights)"}
        options = {
            name: name
            + ("" if kinds[name] == "number" else f"  [{KINDS[kinds[name]]}]")
            + (f"  →  {places[name]}" if name in places else "")
            for name in found[:MOST_LISTED]
        }
        said = "Click, then Shift-click for a range or Ctrl-click for more."
        if query.strip():
            said = f"{counted(len(found), 'column')} found and selected."
        if len(found) > MOST_LISTED:
            said += f" The first {MOST_LISTED:,} are listed."
        selected = set(options) if query.strip() else set()
        marks: ui.TagAttrs = {"data-list": query, "aria-label": "Columns"}
        return ui.TagList(
            select(options, selected, marks, name="columns", multiple=True, size=13),
            tags.input(type="hidden", name="listed", value=query),
            tags.datalist(*(tags.option(value=theme) for theme in plan.themes), id="theme_names"),
            hint(said),
        )

    @render.ui
    def theme_list() -> ui.TagList:
        present(tab.table())
        tab.refusals()
        plan = tab.plan
        cards = [_card(plan, theme) for theme in plan.themes]
        return ui.TagList(
            row(
                button("Undo", sends("undo"), disabled=not tab.workspace().earlier),
                button("Remove all", sends("clear")),
                button("Back to the first guess", sends("suggest")),
                kind="row-of small choices",
            ),
            cards or hint("There are no themes yet."),
            hint("A covariate gets no components: its columns enter the equations as they are."),
        )

    @render.ui
    def roles() -> ui.Tag:
        table, plan = present(tab.table()), tab.plan
        tab.refusals()
        labels = [*filter(None, [table.frame.index.name]), *table.kinds]
        numbers = [name for name, kind in table.kinds.items() if kind == "number"]
        groups = field(
            "Groups",
            select(named(labels, "None"), plan.groups, sends("role", "groups")),
            hint("Name the column that replicates share, or the error will look too good."),
        )
        weights = field(
            "Weights",
            select(named(numbers, "None"), plan.weights, sends("role", "weights")),
            hint("A column that says how much each row counts."),
            mistake("weights"),
        )
        return panel("Rows (optional)", row(groups, weights, kind="halves"))


def _connect_edits(tab: Tab) -> None:
    def selected(fields: dict[str, Any]) -> list[str]:
        query, table = fields["find"], tab.table()
        found = find_columns(query, list(table.kinds) if table else [])
        # The list may lag behind the typing, or hold only the start of what was found.
        if query.strip() and (fields["listed"] != query or len(fields["columns"]) == MOST_LISTED):
            return found
        chosen = set(fields.get("columns", ()))
        return [name for name in found if name in chosen]

    @tab.on("assign")
    def assign(fields: dict[str, Any]) -> None:
        if (table := tab.table()) is not None:
            tab.edit(tab.plan.assigning(selected(fields), fields["theme"], table))

    @tab.on("unassign")
    def unassign(fields: dict[str, Any]) -> None:
        if tab.table() is not None:
            tab.edit(tab.plan.without(selected(fields)))

    @tab.on("factors")
    def factors(are_factors: bool, fields: dict[str, Any]) -> None:
        if tab.table() is not None:
            tab.edit(tab.plan.with_factors(selected(fields), are_factors))

    @tab.on("role")
    def role(role: str, column: str) -> None:
        tab.edit(tab.plan.with_role(role, column or None, present(tab.table())))

    tab.on("rename")(lambda old, new: tab.edit(tab.plan.renaming(old, new)))
    tab.on("covariate")(lambda theme, on: tab.edit(tab.plan.with_covariate(theme, on)))
    tab.on("remove")(lambda theme: tab.edit(tab.plan.without(tab.plan.themes.get(theme, ()))))
    tab.on("clear")(lambda: tab.edit(tab.plan.without(tab.plan.owners)))
    tab.on("suggest")(lambda: tab.edit(Plan.suggested(present(tab.table()))))
    tab.on("undo")(lambda: tab.workspace.set(tab.workspace().undone()))


def _card(plan: Plan, theme: str) -> ui.Tag:
    columns = plan.themes[theme]
    names = columns if len(columns) <= MOST_NAMED else [*columns[:3], "…", *columns[-2:]]
    return ui.div(
        row(
            entry(theme, sends("rename", theme), aria_label="Name of the theme"),
            tick("Covariate", theme in plan.covariates, sends("covariate", theme)),
            button("Remove", sends("remove", theme)),
            kind="row-of small",
        ),
        hint(tags.strong(counted(len(columns), "column")), ": " + ", ".join(map(shortened, names))),
        class_="card-of",
    )
