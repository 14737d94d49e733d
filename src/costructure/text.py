"""Plain text for summaries."""

from collections.abc import Iterable
from textwrap import fill

import pandas as pd

MOST_ROWS = 40


class Summary(str):
    """Text that also reads well when a notebook or a prompt echoes it."""

    def __repr__(self) -> str:
        return str(self)


def summary_of(*parts: str) -> Summary:
    return Summary("\n\n".join(part for part in parts if part))


def table_text(frame: pd.DataFrame, most: int | None = MOST_ROWS) -> str:
    """A table to three decimals, with the middle of a long one left out."""
    with pd.option_context("display.max_colwidth", None):
        return frame.to_string(
            float_format=number_text, na_rep="-", max_rows=most, min_rows=most, index_names=False
        )


def bullets(title: str, lines: Iterable[str]) -> str:
    items = [
        fill(line, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
    ]
    return "\n".join([title, *items]) if items else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def number_text(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 1e-3 <= abs(value) < 1e6 else f"{value:.1e}"


def row_labels(rows: pd.Index) -> pd.Index:
    """Rows without labels are counted from 1."""
    unlabelled = rows.names == [None] and rows.equals(pd.RangeIndex(len(rows)))
    return rows + 1 if unlabelled else rows
