"""The form that corrects how a file is read: for the study's data, and for new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from shiny import ui

from .controls import button, entry, field, form, hint, named, row, select, sends, tags, tick
from .state.mistakes import Mistake
from .state.uploads import LABELS, NO_ID, Upload

_DETECT = {"": "Detect"}
_CHOICES = {
    "separator": _DETECT | {";": "Semicolon", ",": "Comma", "tab": "Tab", " ": "Space", "|": "Bar"},
    "decimal": _DETECT | {".": "Point: 1.5", ",": "Comma: 1,5"},
    "thousands": _DETECT | {",": "Comma", ".": "Point", " ": "Space", "'": "Apostrophe"},
    "encoding": _DETECT | {"utf-8": "UTF-8", "cp1252": "Western (cp1252)", "utf-16": "UTF-16"},
    "unmatched": {"": "Refuse them", "keep": "Keep them", "drop": "Leave them out"},
}
_EXAMPLES = {
    "header": "Detect",
    "skip": "such as 2, 3",
    "theme_row": "its number or label",
    "missing": "such as -999; n.d.",
    "kept": "such as Sample; QC",
}


@dataclass(frozen=True, eq=False)
class Attempt:
    """One try at reading a file: what it gave, or else why not."""

    upload: Upload
    sheets: list[str]
    columns: list[str]
    outcome: Any = None
    mistake: Mistake | None = None

    @classmethod
    def of(cls, upload: Upload, read: Callable[[Upload], Any]) -> Self:
        try:
            return cls(upload, *upload.outline(), outcome=read(upload))
        except Mistake as mistake:
            return cls(upload, *upload.outline(), mistake=mistake)


def reading_form(attempt: Attempt, action: str, *, is_study: bool) -> ui.Tag:
    """A mistake appears under its control or, if the form has none for it, at the top."""
    controls = _controls(attempt, is_study)
    mistake = attempt.mistake
    said = ui.div(str(mistake), class_="mistake", role="alert") if mistake else None
    at_fault = mistake.control if mistake else None
    fields = []
    for key, control in controls.items():
        is_labelled = key in ("sheet", "transpose")
        own = ui.div(control, class_="field") if is_labelled else field(LABELS[key], control)
        if key == at_fault:
            own.add_class("at-fault").append(said)
        fields.append(own)
    return tags.details(
        tags.summary(f"Correct how {attempt.upload.path.name} is read"),
        None if at_fault in controls else said,
        form(
            row(*fields, kind="fields"),
            row(
                button("Read again", sends(action), main=True),
                hint("Rows are numbered from 1, as a spreadsheet shows them."),
            ),
        ),
        open=mistake is not None,
        class_="panel",
    )


def _controls(attempt: Attempt, is_study: bool) -> dict[str, Any]:
    answers, controls = attempt.upload.answers, dict[str, Any]()
    columns = named(attempt.columns)
    options = _CHOICES | {
        "id": _DETECT | ({NO_ID: "None"} if is_study else {}) | columns,
        "filter": {"": "All rows are kept"} | columns,
    }
    several = len(attempt.sheets) > 1
    if several:
        ticked = answers.get("sheet") or ([] if attempt.mistake else attempt.sheets)
        boxes = [tick(own, own in ticked, name="sheet", value=own) for own in attempt.sheets]
        legend = tags.legend("Sheets (several are joined on the row labels)")
        controls["sheet"] = tags.fieldset(legend, *boxes)
    keys = ["id", "header", "skip", "decimal", "thousands"]
    keys += [] if attempt.sheets else ["separator", "encoding"]
    keys += ["missing", *["theme_row"] * is_study, "filter", "kept", *["unmatched"] * several]
    for key in keys:
        given = answers.get(key, "")
        if key in options:
            controls[key] = select(options[key], given, name=key)
        else:
            controls[key] = entry(given, name=key, placeholder=_EXAMPLES[key])
    turned = bool(answers.get("transpose"))
    return controls | {"transpose": tick(LABELS["transpose"], turned, name="transpose")}
