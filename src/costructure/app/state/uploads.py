"""A file that the user gave, and what they say about how to read it."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from costructure.errors import InputError
from costructure.examples import Example
from costructure.model_file import ReadOptions, Source
from costructure.sources import columns_of
from costructure.tables import data_sheets

from .mistakes import Mistake, whole_number_in

UPLOAD_LIMIT_MB = 200
MOST_NAME_BYTES = 200

# The reader's keywords, as the form labels them.
LABELS = {
    "sheet": "Sheets",
    "id": "Row labels",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "thousands": "Thousands mark",
    "encoding": "Encoding",
    "header": "Row of column names",
    "skip": "Rows to leave out",
    "theme_row": "Row that names themes",
    "missing": "Marks of a missing cell",
    "transpose": "Variables are in rows",
    "filter": "Keep only rows where",
    "kept": "is one of",
    "unmatched": "Rows that some sheets lack",
}
NO_ID = "\t"  # No column has this name, since the reader trims names.

_KEYWORD = re.compile(
    r"\b(sheet|separator|decimal|thousands|encoding|header|skip|theme_row)=(?:\[(\d+)\]|('.'|\d+))?"
)
# What the reader says without a keyword, and the control that settles it.
_HINTS = {
    "several data sheets": "sheet",
    "name the sheet": "sheet",
    "different ids": "unmatched",
    "labels the rows": "id",
    "label the rows": "id",
    " id ": "id",
    "no row is left": "kept",
    "header's row": "header",
    "out of skip": "skip",
    "decimal and thousands": "thousands",
    "needs at least two columns": "separator",
}
_REWORDED = {
    "Give --sheet once for each sheet to use.": "Tick the sheets to use.",
    'set unmatched to "keep" for rows that lack a theme, or to "drop" to leave them out': (
        "choose here what to do with those rows"
    ),
}


def safe_name(name: str) -> str:
    """A base name that no system reads as a path or a device. The extension stays."""
    base = re.split(r"[/\\]", name)[-1]
    base = "".join(own if own.isprintable() and own not in '<>:"|?*' else "_" for own in base)
    base = base.encode()[-MOST_NAME_BYTES:].decode(errors="ignore").strip(". ")
    if re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", base, re.IGNORECASE):
        return f"_{base}"
    return base or "data.csv"


def place_for(name: str, folder: Path) -> Path:
    """Each file has a folder of its own, so that a second of the same name replaces nothing."""
    return Path(tempfile.mkdtemp(dir=folder)) / safe_name(name)


@dataclass(frozen=True)
class Upload:
    """`answers` are the reading form's, by the keys of `LABELS`. A blank one is detected."""

    path: Path
    answers: Mapping[str, Any] = field(default_factory=dict)
    example: Example | None = None  # The bundled study that the file holds.

    @property
    def unmatched(self) -> str:
        return self.answers.get("unmatched") or "refuse"

    def sources(self) -> list[Source]:
        """One for each sheet that is ticked. They are relative to the file's folder."""
        id, column = self.answers.get("id"), self.answers.get("filter")
        if column and not self._listed("kept"):
            raise Mistake("kept", f"Give the values of '{column}' to keep, with ; between them.")
        rows: Any = {column: self._listed("kept")} if column else None
        common = {"id": id if id and id != NO_ID else None, "rows": rows, "read": self._options()}
        sheets = self.answers.get("sheet") or [None]
        return [Source(data=self.path.name, sheet=sheet, **common) for sheet in sheets]

    def outline(self) -> tuple[list[str], list[str]]:
        """The sheets and the columns to offer, as far as a file that may be faulty shows them."""
        sheets, columns = [], []
        with suppress(InputError):
            sheets = data_sheets(self.path)
            for sheet in self.answers.get("sheet") or sheets or [None]:
                source = Source(data=self.path.name, sheet=sheet, read=self._options())
                columns += columns_of(source, self.path.parent)
        return sheets, list(dict.fromkeys(columns))

    def without_folder(self, message: object) -> str:
        return str(message).replace(f"{self.path.parent}{os.sep}", "")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Put the reader's errors in the form's words, beside the control that settles them."""
        try:
            yield
        except Mistake:
            raise
        except InputError as error:
            message = self.without_folder(error)
            hinted = (control for hint, control in _HINTS.items() if hint in message)
            control = found[1] if (found := _KEYWORD.search(message)) else next(hinted, "file")
            for theirs, ours in _REWORDED.items():
                message = message.replace(theirs, ours)
            raise Mistake(control, _KEYWORD.sub(_as_labelled, message)) from error

    def _options(self) -> ReadOptions:
        marks = ("separator", "decimal", "thousands", "encoding", "transpose")
        options = {key: self.answers.get(key) or None for key in marks}
        header, themes = (self.answers.get(key, "").strip() for key in ("header", "theme_row"))
        return ReadOptions(
            header=whole_number_in(header, "header", 1) if header else None,
            skip=self._skipped() or None,
            missing=[*self._listed("missing")] or None,
            theme_row=int(themes) if themes.isdecimal() else themes or None,
            **options,
        )

    def _skipped(self) -> list[int]:
        numbers = re.findall(r"[^,;\s]+", self.answers.get("skip", ""))
        return [whole_number_in(number, "skip", 1, "Each row") for number in numbers]

    def _listed(self, key: str) -> list[str]:
        return [part.strip() for part in self.answers.get(key, "").split(";") if part.strip()]


def _as_labelled(keyword: re.Match[str]) -> str:
    value = keyword[2] or keyword[3]
    return f"{value} as “{LABELS[keyword[1]]}”" if value else f"“{LABELS[keyword[1]]}”"
