"""What all figures share: their data, their colours and their finish.

Users' names go in values and in the titles of charts, axes and legends. They never go in field
names, expressions or the titles of tooltips, where Vega would read them as code.

Encode with channel classes, as in `alt.X("x:Q")`: for each bare string, Altair hashes its whole
schema again. Records are held in a tuple, which it does not copy at every call as it does a list.
"""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..text import row_labels
from .figure import Figure, as_figure

MOST_POINTS = 1500
LONGEST_TITLE = 76


def source(frame: pd.DataFrame, digits: int = 4) -> dict[str, Any]:
    """Inline data for `alt.Chart`. Give each field's type when encoding it, as in "x:Q".

    Numbers keep `digits` figures of their column's spread, and gaps and infinities become null.
    """
    if unsafe := [name for name in frame.columns if not str(name).isidentifier()]:
        raise ValueError(f"Field names must be plain identifiers, not {unsafe}.")
    columns = [_cells(column, digits) for _, column in frame.items()]
    fields = list(frame.columns)
    rows = zip(*columns, strict=True)
    return {"values": tuple(dict(zip(fields, row, strict=True)) for row in rows)}


def packed(frame: pd.DataFrame, digits: int = 4) -> dict[str, Any]:
    """As `source`, in half the space. The chart must begin with `transform_flatten(fields)`."""
    return {"values": ({name: _cells(column, digits) for name, column in frame.items()},)}


def thinned(points: Any, most: int = MOST_POINTS, noun: str = "rows") -> tuple[np.ndarray, str]:
    """The positions of at most `most` of the points (n, or n x d), and a sentence if that is few.

    A tenth are the most extreme, and the rest are a seeded sample, which shows the density.
    """
    values = np.asarray(points, dtype=float)
    count = len(values)
    if count <= most:
        return np.arange(count), ""
    values = values.reshape(count, -1)
    frame = pd.DataFrame(np.where(np.isfinite(values), values, np.nan))
    standard = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()
    priority = np.random.default_rng(0).random(count)
    priority[np.argsort(-(standard**2).sum(axis=1), kind="stable")[: most // 10]] = -1
    priority[np.r_[standard.argmin(axis=0), standard.argmax(axis=0)]] = -2
    kept = np.sort(np.argsort(priority, kind="stable")[:most])
    return kept, f"Shows {most:,} of {count:,} {noun}: the most extreme, and a sample of the rest."


def finish(
    chart: Any, title: str, subtitle: str | Sequence[str] | None = None, *, letters: int = 90
) -> Figure:
    """Give a chart its title and the house style. Each subtitle wraps at `letters`."""
    parts = [subtitle] if isinstance(subtitle, str) else subtitle or ()
    lines = [line for part in parts for line in wrap(part, letters, break_on_hyphens=False)]
    figure = as_figure(chart)
    # A title that held a long name on one line would widen the figure, and so shrink it on a page.
    text = title if len(title) <= LONGEST_TITLE else wrap(title, LONGEST_TITLE)
    figure["title"] = {"text": text, "subtitle": lines} if lines else {"text": text}
    return figure


def texts(labels: Any) -> list[str]:
    """Labels of any type as text: 7, "2024-05-01", or "A, 1" for a row of a MultiIndex."""
    index = labels if isinstance(labels, pd.Index) else pd.Index(labels)
    if isinstance(index, pd.MultiIndex):
        levels = [texts(index.get_level_values(k)) for k in range(index.nlevels)]
        return [", ".join(parts) for parts in zip(*levels, strict=True)]
    dated = isinstance(index, pd.DatetimeIndex)
    return [str(label) for label in (index.astype(str) if dated else index)]


def row_texts(rows: pd.Index, places: Any) -> list[str]:
    """The labels of the rows at some places. Rows that have none are counted from 1."""
    return texts(row_labels(rows)[places])


def p_text(value: float) -> str:
    return f"p = {value:.3f}" if value >= 0.001 else "p < 0.001"


def shortened(text: str, most: int = 28) -> str:
    """Long names lose their middle, because they tend to differ at the start or at the end."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def _cells(column: pd.Series, digits: int) -> list[Any]:
    if pd.api.types.is_float_dtype(column):
        return _rounded(column.to_numpy(dtype=float, na_value=np.nan), digits)
    cells = column.tolist() if pd.api.types.is_numeric_dtype(column) else map(_plain, column)
    return [None if gap else cell for cell, gap in zip(cells, column.isna(), strict=True)]


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return cell if isinstance(cell, str | int | float | list) else str(cell)


def _rounded(values: Floats, digits: int) -> list[float | None]:
    """Values such as 1000.01 and 1000.02 need more figures than their size alone would give."""
    finite = np.isfinite(values)
    seen = np.unique(values[finite])
    if len(seen) > 1:
        gap = np.median(np.diff(seen)) * min(len(seen), 100)
        digits += int(np.clip(np.log10(np.median(np.abs(seen)) / gap + 1), 0, 11))
    pairs = zip(values.tolist(), finite.tolist(), strict=True)
    return [float(f"{value:.{digits}g}") if known else None for value, known in pairs]
