"""An upload as one table, with the themes that `costructure init` would draft for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from costructure.drafting import column_kind, draft_model
from costructure.examples import Example
from costructure.model_file import ModelFile, ThemeSource
from costructure.sources import assemble, columns_of, with_defaults
from costructure.tables.disk import in_parts

from .uploads import NO_ID, Upload, place_for


@dataclass(frozen=True, eq=False)
class Table:
    upload: Upload
    source: ModelFile  # How it is read: no themes and no equations.
    frame: pd.DataFrame
    # Where sheets are joined: for each, its columns in `frame` and their names on the sheet.
    sheets: dict[str, dict[str, str]]
    notes: list[str]
    themes: dict[str, list[str]]  # A suggestion, as are the equations.
    equations: dict[str, list[str]]

    @property
    def description(self) -> str:
        return self.upload.example.description if self.upload.example else ""

    @cached_property
    def kinds(self) -> dict[str, str]:
        return {name: column_kind(column) for name, column in self.frame.items()}

    @cached_property
    def missing_cells(self) -> int:
        return sum(int(part.isna().to_numpy().sum()) for part in in_parts(self.frame))

    def sheet_of(self, columns: list[str]) -> str | None:
        """A joined sheet that holds all of these columns."""
        return next((sheet for sheet, own in self.sheets.items() if own.keys() >= {*columns}), None)


def read_upload(upload: Upload) -> Table:
    folder = upload.path.parent
    with upload.explaining():
        whole = [own.model_copy(update={"data": str(upload.path)}) for own in upload.sources()]
        labelled = upload.answers.get("id") != NO_ID
        draft = draft_model(whole, folder, guess_id=labelled, unmatched=upload.unmatched)
        drafted = draft.described
        joined = {t: own for t, own in drafted.themes.items() if isinstance(own, ThemeSource)}
        # Every column is wanted here, also those that the draft leaves out of its themes.
        entire = {theme: own.model_copy(update={"columns": None}) for theme, own in joined.items()}
        assembled = assemble(drafted.model_copy(update={"themes": drafted.themes | entire}), folder)
        sheets, themes = {}, dict(assembled.themes)
        for theme, own in joined.items():
            names = set(columns_of(with_defaults(own, drafted), folder))
            sheets[str(own.sheet)] = spelt = {
                label: label if label in names else label.removeprefix(f"{theme}.")
                for label in themes[theme]
            }
            wanted = names if own.columns is None else set(own.columns)
            themes[theme] = [label for label, name in spelt.items() if name in wanted]
    notes = list(dict.fromkeys(map(upload.without_folder, [*assembled.notes, *draft.remarks])))
    source = drafted.model_copy(update={"themes": {}, "data": upload.path.name})
    table = Table(upload, source, assembled.data, sheets, notes, themes, draft.suggested)
    if (example := upload.example) is None:
        return table
    return replace(table, notes=assembled.notes, themes=example.themes, equations=example.equations)


def upload_of(example: Example, folder: Path) -> Upload:
    """An example becomes a file like any other, so that its model file runs too."""
    path = place_for(f"{example.name}.csv", folder)
    example.data.to_csv(path)
    return Upload(path, {"id": example.data.index.name}, example)
