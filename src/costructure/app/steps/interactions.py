"""Step 7: screen for pairs of predictors that interact."""

from typing import Any

from shiny import render, ui

from costructure import plots
from costructure.model_file import Interactions
from costructure.report import screening_findings, screening_html, workbook_bytes
from costructure.study import Screening

from ..controls import (
    button,
    choice,
    field,
    form,
    mistake,
    notice,
    panel,
    result_table,
    row,
    select,
    sends,
    sentences,
)
from ..state import results
from ..state.request import MODEL_FILE
from ..tab import Tab, present
from .results import among

TITLE = "Interactions"
LEAD = (
    "Optional. Two predictors interact when the effect of one depends on the other. The screen "
    "tests the pairs in each equation, and allows for their number. It needs no earlier run."
)
_PAIRS = {"all": "All pairs", "within": "Within a theme", "across": "Across themes"}
_LEVELS = {"0.01": "1%", "0.05": "5%", "0.1": "10%"}
MOST_PAIRS = 200


def layout() -> list[Any]:
    options = row(
        field("Pairs", select(_PAIRS, "all", name="pairs")),
        field("Accepted chance of a false finding", select(_LEVELS, "0.05", name="alpha")),
        button("Screen for interactions", sends("screen"), main=True),
    )
    return [
        panel(None, form(options), mistake("screen")),
        ui.output_ui("screen_standing"),
        ui.output_ui("screen_found"),
    ]


def connect(tab: Tab) -> None:
    def screening() -> Screening:
        return present(tab.screened()).screening

    @tab.on("screen")
    def screen(fields: dict[str, Any]) -> None:
        request = tab.ready_request()
        options = Interactions(pairs=fields["pairs"], alpha=float(fields["alpha"]))
        tab.analyse(
            "Screening", "screen", lambda: results.screen(request, options), tab.screened.set
        )

    tab.download("screen_report", "interactions.html", screening, screening_html)
    tab.download(
        "screen_workbook", "interactions.xlsx", screening, lambda own: workbook_bytes(own.tables())
    )

    tab.download("screen_file", MODEL_FILE, lambda: present(tab.screened()), results.Screened.text)

    @render.ui
    def screen_standing() -> ui.Tag | None:
        if tab.is_current(present(tab.screened()).request):
            return None
        return notice("Out of date: the data or the model have changed since this screen.")

    @render.ui
    def screen_found() -> ui.TagList:
        found = screening()
        names = {
            key: f"{response}: {left} × {right}" + ("" if is_finding else " (not a finding)")
            for key, (_, response, left, right, is_finding) in _pairs(found).items()
        }
        pairs = panel(
            "A closer look",
            row(choice("pair", "Pair", names), kind="row-of choices long"),
            ui.output_ui("pair_figures"),
        )
        detectable = result_table(found.tables()["detectable"])
        return ui.TagList(
            *sentences(screening_findings(found)),
            pairs if names else None,
            panel("Effects that these data would show four times in five", detectable),
            row(
                ui.download_button("screen_report", "Download the screen's report"),
                ui.download_button("screen_workbook", "Download its workbook"),
                ui.download_button("screen_file", "Download its model file"),
            ),
        )

    @render.ui
    def pair_figures() -> ui.Tag:
        pairs = _pairs(screening())
        own, response, left, right, _ = pairs[among(tab.input.pair(), pairs)]
        x, y = own.values, own.responses
        return row(
            tab.figure("interaction", lambda: plots.interaction(x, y, left, right, response)),
            tab.figure("corners", lambda: plots.corners(x, left, right)),
            kind="figures",
        )


def _pairs(screening: Screening) -> dict[str, tuple[Any, ...]]:
    """The findings and then the closest pairs, each with its screen and whether it is a finding."""
    pairs = [
        (screen, pair.response, pair.left, pair.right, is_finding)
        for is_finding in (True, False)
        for screen in screening.screens.values()
        for pair in (screen.findings if is_finding else screen.closest).itertuples()
    ]
    return {str(place): pair for place, pair in enumerate(pairs[:MOST_PAIRS])}
