"""Step 8: predict the rows of a new file."""

from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd
from shiny import reactive, render, ui

from costructure.tables import csv_bytes
from costructure.text import counted

from ..controls import bullets, choice, file_drop, hint, mistake, panel, preview, row
from ..reading_form import Attempt, reading_form
from ..state import results
from ..state.uploads import Upload
from ..tab import Tab, present
from .standing import needs_results

TITLE = "Predict"
LEAD = (
    "Optional. Give a file of new samples with the predictor columns, under the same names. "
    "Each response gets a prediction and an interval, and doubtful rows are flagged."
)
_LEVELS = {"0.8": "80%", "0.9": "90%", "0.95": "95%"}
ROWS_SHOWN = 25


def layout() -> list[Any]:
    level = choice("coverage", "Share of new values that the intervals should hold", _LEVELS, "0.9")
    drop = ui.div(file_drop("new_rows", "Choose a file of new samples"), mistake("new_rows"))
    return [
        ui.output_ui("predict_standing"),
        panel(None, row(drop, level, kind="halves")),
        ui.output_ui("predict_attempt"),
        ui.output_ui("predicted_rows"),
    ]


def connect(tab: Tab) -> None:
    needs_results(tab, "predict_standing")
    upload: reactive.Value[Upload | None] = reactive.value(None)
    attempt: reactive.Value[Attempt | None] = reactive.value(None)
    prediction: reactive.Value[results.Prediction | None] = reactive.value(None)

    tab.on("new_rows")(lambda *sent: upload.set(Upload(tab.uploaded(*sent))))
    tab.on("reread_new")(lambda answers: upload.set(replace(present(upload()), answers=answers)))

    def arrived(new: Attempt) -> None:
        attempt.set(new)
        if new.mistake is None:
            prediction.set(new.outcome)

    @reactive.effect
    def keep_up() -> None:
        """The predictions follow the model in use, the file and the level."""
        result, given, level = present(tab.shown()), present(upload()), float(tab.input.coverage())
        with reactive.isolate():
            tab.readings.start(
                "Predicting",
                lambda: Attempt.of(given, lambda own: results.predict(result, own, level)),
                arrived,
                lambda error: tab.complain(error, "new_rows"),
            )

    def current() -> results.Prediction:
        own = present(prediction())
        return present(own if own.result is tab.shown() else None)

    tab.download("predictions", "predictions.csv", lambda: current().table, csv_bytes)

    @render.ui
    def predict_attempt() -> ui.Tag:
        return reading_form(present(attempt()), "reread_new", is_study=False)

    @render.ui
    def predicted_rows() -> ui.Tag:
        own = current()
        flags: pd.Series = own.table.iloc[:, -1]
        responses = own.result.reloaded.structure.responses
        said = f"{counted(int((flags != '').sum()), 'row')} flagged."
        if own.table.shape[1] > len(responses) + 1:
            said += f" Columns that end in _lower and _upper bound the {own.level:.0%} interval."
        # On the page the flags come first, and each interval follows its prediction.
        ends = [[name, f"{name}_lower", f"{name}_upper"] for name in responses]
        order = dict.fromkeys([flags.name, *chain(*ends), *own.table])
        shown = own.table[[name for name in order if name in own.table]]
        return panel(
            f"Predictions for {own.upload.path.name}",
            bullets(own.notes),
            row(ui.download_button("predictions", "Download as CSV"), hint(said)),
            preview(shown, ROWS_SHOWN),
        )
