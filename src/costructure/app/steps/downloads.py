"""Step 9: the files to keep and hand on. All belong to the results that are shown."""

from collections.abc import Callable
from typing import Any, NamedTuple

from shiny import render, ui

from costructure.report import report_html, workbook_bytes
from costructure.report.workbook import overflow

from ..controls import hint, panel, row, tags
from ..state.request import MODEL_FILE
from ..state.results import Result, large_tables
from ..tab import Tab, present
from .standing import needs_results

TITLE = "Download"
LEAD = "The app keeps nothing once this tab is closed, so download what you need."


class Offer(NamedTuple):
    label: str
    name: str | None  # None for the data file's own.
    use: str
    make: Callable[[Result], str | bytes]


OFFERS = {
    "get_report": Offer(
        "Report",
        "report.html",
        "The findings and figures in one file, which opens in any browser and prints well.",
        lambda result: report_html(result.analysis),
    ),
    "get_workbook": Offer(
        "Workbook",
        "results.xlsx",
        "Every table, for Excel.",
        lambda result: workbook_bytes(result.tables, overflow(result.tables)),
    ),
    "get_large_tables": Offer(
        "Large tables",
        "large-tables.zip",
        "The whole of each table that is too large for the workbook, as CSV.",
        large_tables,
    ),
    "get_model": Offer(
        "Saved model",
        "model.costructure",
        "Predicts new samples later: costructure predict model.costructure new.csv",
        lambda result: result.saved,
    ),
    "get_model_file": Offer(
        "Model file",
        MODEL_FILE,
        f"Put beside the data, it repeats this run: costructure fit {MODEL_FILE}",
        lambda result: result.request.text(),
    ),
    "get_data": Offer(
        "Data",
        None,
        "The data of this run, under the name that the model file expects.",
        lambda result: result.request.table.upload.path.read_bytes(),
    ),
}


def layout() -> list[Any]:
    return [ui.output_ui("downloads_standing"), ui.output_ui("offers")]


def connect(tab: Tab) -> None:
    needs_results(tab, "downloads_standing")

    def shown() -> Result:
        return present(tab.shown())

    def data_name() -> str:
        return shown().request.table.upload.path.name

    for id, offer in OFFERS.items():
        tab.download(id, offer.name or data_name, shown, offer.make)

    @render.ui
    def offers() -> ui.Tag:
        name = data_name()
        rows = [
            row(
                ui.download_button(id, offer.label),
                ui.div(tags.strong(offer.name or name), hint(offer.use)),
                kind="offer",
            )
            for id, offer in OFFERS.items()
            if offer.make is not large_tables or overflow(shown().tables)
        ]
        return panel(None, *rows)
