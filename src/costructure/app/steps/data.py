"""Step 1: upload a file or open an example, see how it was read, and correct that."""

from collections import Counter
from dataclasses import replace
from typing import Any

from shiny import reactive, render, ui

from costructure.examples import diabetes, simulated_study
from costructure.text import counted

from ..controls import bullets, button, file_drop, hint, mistake, notice, panel, preview, row, sends
from ..reading_form import Attempt, reading_form
from ..state.table import read_upload, upload_of
from ..state.uploads import Upload
from ..tab import Tab, present

TITLE = "Data"
LEAD = "Start with a table that has one row for each sample and one column for each measurement."
EXAMPLES = {"simulated": simulated_study, "diabetes": diabetes}
KINDS = {"number": "numbers", "factor": "categories", "label": "labels", "empty": "blanks"}
ROWS_SHOWN = 6


def layout() -> list[Any]:
    drop = file_drop("upload", "Choose a file, or drop it here")
    examples = panel(
        "Or try an example",
        row(
            button("Simulated study", sends("example", "simulated")),
            hint("19 made-up products, with a chain of two equations."),
        ),
        row(
            button("Diabetes", sends("example", "diabetes")),
            hint("Real data on 442 patients, with one response."),
        ),
    )
    return [
        row(panel("Your own file", drop, mistake("upload")), examples, kind="halves"),
        ui.output_ui("data_attempt"),
        ui.output_ui("data_table"),
    ]


def connect(tab: Tab) -> None:
    attempt: reactive.Value[Attempt | None] = reactive.value(None)
    in_use: reactive.Value[Attempt | None] = reactive.value(None)

    def arrived(new: Attempt) -> None:
        attempt.set(new)
        if new.mistake is None:
            in_use.set(new)
            tab.table.set(new.outcome)
            tab.workspace.set(tab.workspace().with_table(new.outcome))

    def read(work: Any) -> None:
        tab.mistake("upload").set("")
        tab.readings.start("Reading", work, arrived, lambda error: tab.complain(error, "upload"))

    @tab.on("upload")
    def upload(ticket: str, refusal: str) -> None:
        given = Upload(tab.uploaded(ticket, refusal))
        read(lambda: Attempt.of(given, read_upload))

    @tab.on("reread")
    def reread(answers: dict[str, Any]) -> None:
        given = replace(present(attempt()).upload, answers=answers)
        read(lambda: Attempt.of(given, read_upload))

    @tab.on("example")
    def example(name: str) -> None:
        read(lambda: Attempt.of(upload_of(EXAMPLES[name](), tab.folder), read_upload))

    tab.on("keep_table")(lambda: attempt.set(in_use()))

    @render.ui
    def data_attempt() -> ui.TagChild:
        latest, table = present(attempt()), tab.table()
        form = reading_form(latest, "reread", is_study=True)
        if latest.mistake is None:
            return form
        said = f"{latest.upload.path.name} cannot be read this way."
        if table is None:
            return ui.TagList(notice(f"{said} Correct it below, or choose another file."), form)
        kept = f"{said} Nothing is lost: {table.upload.path.name} is still in use, as last read."
        return ui.TagList(notice(kept, button("Stay with that", sends("keep_table"))), form)

    @render.ui
    def data_table() -> ui.Tag:
        table, remark = present(tab.table()), tab.workspace().remark
        kinds = {name: KINDS[kind] for name, kind in table.kinds.items()}
        sizes = Counter(kinds.values()).most_common()
        counts = ", ".join(f"{counted(size, 'column')} of {kind}" for kind, size in sizes)
        rows, columns = table.frame.shape
        gaps = counted(table.missing_cells, "missing cell")
        name = table.upload.path.name
        notes = [note.removeprefix(f"{name}: ") for note in table.notes]
        return panel(
            f"{name}: {counted(rows, 'row')}, {counted(columns, 'column')}",
            remark and notice(remark, kind="good"),
            bullets(filter(None, [table.description, *notes, f"It has {counts}, and {gaps}."])),
            preview(table.frame, ROWS_SHOWN, kinds),
        )
