"""What a step says when it has nothing to work on, or when its results are out of date."""

from shiny import render, ui

from ..controls import button, notice, sends
from ..tab import Tab


def needs_data(tab: Tab, id: str) -> None:
    @tab.session.output(id=id)
    @render.ui
    def standing() -> ui.Tag | None:
        if tab.table() is None:
            return notice("There are no data yet.", button("Go to Data", sends("go", "data")))
        return None


def needs_results(tab: Tab, id: str) -> None:
    @tab.session.output(id=id)
    @render.ui
    def standing() -> ui.TagChild:
        tuned, shown, to_run = tab.tuned(), tab.shown(), button("Go to Run", sends("go", "run"))
        if tuned is None or shown is None:
            return notice("There are no results yet.", to_run)
        stale = notice(
            "Out of date: the data, themes, equations or settings have changed since this run. "
            "Figures, predictions and downloads still belong to the earlier run.",
            to_run,
        )
        back = button("Use the automatic choice", sends("unpick"))
        return ui.TagList(
            None if tab.is_current(tuned.request) else stale,
            None if shown is tuned else notice(shown.request.caveat, back),
        )
