"""The page's building blocks. All text goes through `ui.tags`, which escapes it.

Shiny's inputs need an id each, and a user's name cannot be one. So a control that edits the work
carries an action and its keys as data, and `static/app.js` sends them to `Tab.on`.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from shiny import ui

from costructure.plots.style import texts
from costructure.report import Findings
from costructure.report.blocks import table_of
from costructure.text import counted

from .state.uploads import UPLOAD_LIMIT_MB

tags = ui.tags
MOST_COLUMNS = 40
# Shiny would take any field with a name or an id for an input of its own.
_OURS: ui.TagAttrs = {"data-shiny-no-bind-input": ""}


def sends(action: str, *keys: object) -> ui.TagAttrs:
    return {"data-action": action, "data-keys": json.dumps(keys)}


def button(label: str, *attributes: ui.TagAttrs, main: bool = False, **more: Any) -> ui.Tag:
    """Within a `form`, a button that sends an action adds the form's fields."""
    style = "btn-primary" if main else "btn-outline-secondary"
    return tags.button(label, {"class": f"btn {style}"}, *attributes, type="button", **more)


def form(*children: Any) -> ui.Tag:
    """Enter in one of its fields presses its main button."""
    return ui.div(*children, class_="form")


def entry(value: object, *attributes: ui.TagAttrs, **more: Any) -> ui.Tag:
    return tags.input(
        _OURS, *attributes, type="text", value=str(value), class_="form-control", **more
    )


def select(
    options: Mapping[str, str], selected: object, *attributes: ui.TagAttrs, **more: Any
) -> ui.Tag:
    """`selected` is one value, or a set of them."""
    chosen = selected if isinstance(selected, set) else {selected}
    items = [tags.option(text, value=own, selected=own in chosen) for own, text in options.items()]
    return tags.select(items, _OURS, *attributes, class_="form-select", **more)


def tick(label: str, on: bool, *attributes: ui.TagAttrs, **more: Any) -> ui.Tag:
    box = tags.input(
        _OURS, *attributes, type="checkbox", checked=on, class_="form-check-input", **more
    )
    return tags.label(box, label, class_="tick")


def field(label: str, control: Any, *below: Any) -> ui.Tag:
    return ui.div(tags.label(ui.span(label), control), *below, class_="field")


def choice(id: str, label: str, options: Mapping[str, str], selected: str | None = None) -> ui.Tag:
    """A Shiny input, for what only changes the view."""
    return ui.input_select(id, label, dict(options), selected=selected)


def named(names: Iterable[object], nothing: str | None = None) -> dict[str, str]:
    return ({"": nothing} if nothing else {}) | {str(name): str(name) for name in names}


def file_drop(action: str, label: str) -> ui.Tag:
    return tags.label(
        tags.input(
            _OURS, type="file", id=f"{action}_file", data_upload=action, data_limit=UPLOAD_LIMIT_MB
        ),
        tags.strong(label),
        ui.span(f"CSV, text, Excel, ODS or Parquet, up to {UPLOAD_LIMIT_MB} MB", class_="hint"),
        class_="drop",
    )


def mistake(control: str) -> ui.Tag:
    return ui.output_text(f"mistake_{control}").add_class("mistake")


def hint(*text: Any) -> ui.Tag:
    return ui.p(*text, class_="hint")


def notice(*children: Any, kind: str = "warning") -> ui.Tag:
    return ui.div(*children, class_=f"notice {kind}", role="status")


def panel(title: str | None, *children: Any, **more: Any) -> ui.Tag:
    return tags.section(title and ui.h3(title), *children, class_="panel", **more)


def row(*children: Any, kind: str = "row-of") -> ui.Tag:
    return ui.div(*children, class_=kind)


def bullets(lines: Iterable[str]) -> ui.Tag:
    return tags.ul(*map(tags.li, lines))


def sentences(parts: Iterable[Findings]) -> list[ui.Tag]:
    return [panel(title, bullets(lines)) for title, lines in parts if lines]


def grid(headings: Sequence[Any], rows: Iterable[Sequence[Any]], *below: Any) -> ui.Tag:
    head = tags.thead(tags.tr(*map(tags.th, headings)))
    body = tags.tbody(*(tags.tr(*map(tags.td, cells)) for cells in rows))
    return ui.div(ui.div(tags.table(head, body, class_="table"), class_="scrolls"), *below)


def result_table(frame: pd.DataFrame) -> ui.Tag:
    """With the report's headings and rounding."""
    table = table_of("", frame)
    more = hint(f"The workbook has {counted(table.more, 'more row')}.") if table.more else None
    return grid(table.headings, table.rows, more)


def preview(frame: pd.DataFrame, rows: int, kinds: Mapping[str, str] | None = None) -> ui.Tag:
    """The top left corner of a table, under its own names."""
    corner = frame.iloc[:rows, :MOST_COLUMNS]
    headings = [[name, kinds and ui.span(kinds[name], class_="kind")] for name in corner]
    columns = [[*map(_cell, column)] for _, column in corner.items()]
    if (id := frame.index.name) is not None:
        headings.insert(0, [id, kinds and ui.span("row labels", class_="kind")])
        columns.insert(0, texts(corner.index))
    shown = (
        f"Showing {len(corner):,} of {counted(len(frame), 'row')} and {corner.shape[1]:,} of "
        f"{counted(frame.shape[1], 'column')}."
    )
    return grid(headings, zip(*columns, strict=True), hint(shown))


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
