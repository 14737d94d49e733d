"""What a page is made of. The template shows each kind of block, and escapes all text."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from costructure.text import number_text

MOST_ROWS = 60

_HEADINGS = {
    "q2": "Q²",
    "r2": "Training R²",
    "end_to_end": "Q² along the chain",
    "PLS": "Q² of PLS",
    "ridge": "Q² of ridge",
    "p_value": "p",
    "rmse": "RMSE",
    "unique": "Unique R²",
    "shared": "Shared R²",
    "q2_loss": "Q² lost without it",
    "stability": "Stability (1 is perfect)",
    "noise_sd": "SD of the noise",
    "candidates": "Pairs tested",
    "causes": "Mostly from",
    "left": "Column",
    "right": "With column",
    "censored": "Non-detects",
}
_SHARES = {"relative_error": ".1%", "within_limit": ".0%", "variance held": ".0%"}


@dataclass(frozen=True)
class Text:
    text: str
    kind: str = "paragraph"  # Or "heading", "code", or "absent" for a part that was left out.


@dataclass(frozen=True)
class Bullets:
    title: str
    lines: list[str]
    kind: str = "bullets"


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    more: int  # Rows that are not shown.
    kind: str = "table"


@dataclass(frozen=True)
class Picture:
    name: str  # Of the function in `plots` that drew it.
    caption: str
    spec: str  # JSON that is safe within a script element.
    kind: str = "picture"


Block = Text | Bullets | Table | Picture


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block] = field(default_factory=list)


def table_of(title: str, frame: pd.DataFrame, most: int = MOST_ROWS) -> Table:
    """A table whose headings are ours. Named row labels become its first columns."""
    shown = frame.head(most).reset_index(drop=frame.index.names == [None])
    labels = shown.shape[1] - frame.shape[1]
    numeric = [k >= labels and own.kind in "iuf" for k, own in enumerate(shown.dtypes)]
    columns = [
        [_number(name, value) if is_number else _word(value) for value in values]
        for (name, values), is_number in zip(shown.items(), numeric, strict=True)
    ]
    headings = [_HEADINGS.get(name, name.replace("_", " ").capitalize()) for name in shown]
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(title, headings, numeric, rows, len(frame) - len(shown))


def _number(name: str, value: float) -> str:
    if not np.isfinite(value):
        return "–"
    if name in _SHARES:
        return format(value, _SHARES[name])
    if isinstance(value, int):
        return f"{value:,}"
    # These are shares of 1, in which a tiny value is as good as none.
    text = f"{value:z.3f}" if name in ("unique", "shared", "q2_loss") else number_text(value)
    return text.replace("-", "−")


def _word(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
