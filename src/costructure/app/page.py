"""The frame around the steps: the navigation, the bar of progress, and the way onward."""

from shiny import reactive, render, ui

from .controls import button, hint, row, sends, tags
from .steps import data, downloads, equations, interactions, path, predict, results, run, themes
from .tab import Tab

# Each step's module has a TITLE, a LEAD, a `layout` and a `connect`.
STEPS = {
    "data": data,
    "themes": themes,
    "equations": equations,
    "run": run,
    "results": results,
    "path": path,
    "interactions": interactions,
    "predict": predict,
    "downloads": downloads,
}
SECONDS_BETWEEN_UPDATES = 0.4


def layout() -> ui.Tag:
    head = ui.head_content(
        tags.link(rel="icon", href="data:,"),
        tags.link(rel="stylesheet", href="static/app.css"),
        tags.script(src="figures.js"),
        tags.script(src="static/app.js"),
    )
    steps = [_step(number, name) for number, name in enumerate(STEPS)]
    return ui.page_fluid(
        head,
        ui.busy_indicators.use(spinners=False, pulse=False, fade=False),
        tags.header(ui.h1("costructure"), hint("THEME models. Your data stay on this computer.")),
        ui.navset_underline(*steps, id="step"),
        ui.output_ui("job"),
        ui.div(
            "The app has stopped. Start it again with costructure app, and reload this page.",
            id="stopped",
            hidden=True,
        ),
        title="costructure",
        lang="en",
    )


def connect(tab: Tab) -> None:
    for step in STEPS.values():
        step.connect(tab)
    tab.on("go")(tab.go_to)
    tab.on("cancel")(tab.analyses.cancel)

    @render.ui
    def job() -> ui.Tag | None:
        if tab.analyses.busy:
            title, cancel = tags.strong(tab.analyses.title()), button("Cancel", sends("cancel"))
            return row(title, ui.output_ui("progress"), cancel, kind="job")
        if tab.readings.busy:
            return row(tags.strong(tab.readings.title()), tags.progress(), kind="job")
        return None

    @render.ui
    def progress() -> ui.Tag:
        if tab.analyses.busy:
            reactive.invalidate_later(SECONDS_BETWEEN_UPDATES)
        watcher = tab.analyses.watcher
        if not watcher.total:
            return row(tags.progress(), "Starting. The very first run also compiles the core.")
        bar = tags.progress(value=watcher.done, max=watcher.total)
        return row(bar, f"{watcher.label}: {watcher.done:,} of {watcher.total:,}")


def _step(number: int, name: str) -> ui._navs.NavPanel:
    step, later = STEPS[name], list(STEPS)[number + 1 : number + 2]
    onward = [button(f"Next: {STEPS[own].TITLE}", sends("go", own)) for own in later]
    return ui.nav_panel(
        ui.TagList(ui.span(str(number + 1), class_="number"), step.TITLE),
        ui.p(step.LEAD, class_="lead"),
        *step.layout(),
        row(*onward, kind="onward"),
        value=name,
    )
