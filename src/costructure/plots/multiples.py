"""Small panels side by side, each with its own scales, drawn from one table."""

import re
from textwrap import wrap
from typing import Any

import altair as alt
import pandas as pd

from .palette import MUTED
from .style import packed, shortened

WIDTH = 680
MOST_POINTS = 2400
# A wrapped facet ignores `labels: false`.
_NO_HEADER = {"title": None, "labelExpr": "''", "labelFontSize": 0, "labelPadding": 0}


def arrangement(count: int) -> tuple[int, int]:
    """The number of columns for some panels, and the side of each in pixels."""
    columns = count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4
    return columns, min(WIDTH // columns - 50, 320)


def multiples(
    names: list[str], remarks: list[str], tables: list[pd.DataFrame], *layers: Any
) -> alt.FacetChart:
    """Each table has a field `panel`, a place among the names. See `having` for the layers."""
    columns, side = arrangement(len(names))
    letters = (side + 25) // 7
    wrapped = [_lines(shortened(name, 5 * letters // 2), letters) for name in names]
    depth = max(map(len, wrapped))
    titles = ["\n".join(own) for own in wrapped]
    headings = pd.DataFrame({"panel": range(len(names)), "title": titles, "remark": remarks})
    tables = [*tables, headings]
    fields = list(dict.fromkeys(field for table in tables for field in table))
    records = [{field: [] for field in fields} | packed(table)["values"][0] for table in tables]
    above: dict[str, Any] = {"x": 0, "align": "left"}
    panel = alt.LayerChart(
        layer=[
            *layers,
            having(
                "title",
                "text",
                y=-10 - 14 * depth,
                lineBreak="\n",
                fontSize=12,
                fontWeight="bold",
                **above,
            ).encode(text=alt.Text("title:N")),
            having("title", "text", y=-10, color=MUTED, **above).encode(text=alt.Text("remark:N")),
        ],
        width=side,
        height=side,
    )
    return alt.FacetChart(
        data={"values": tuple(records)},
        transform=[{"flatten": fields}],
        facet={"field": "panel", "type": "ordinal", "header": _NO_HEADER},
        spec=panel,
        columns=columns,
        spacing=16,
        resolve={"scale": {"x": "independent", "y": "independent"}},
    )


def _lines(name: str, letters: int) -> list[str]:
    """A name such as odour.before.shaking breaks after a point, and not within a word."""
    lines = [""]
    for word in re.findall(r".+?(?:[ _-]|\.(?!\d)|$)", name, re.DOTALL):
        if len((lines[-1] + word).rstrip()) > letters:
            lines.append("")
        lines[-1] += word
    return [part for line in lines for part in wrap(line, letters)]


def having(field: str, mark: str, **style: Any) -> alt.Chart:
    """A layer of the records that have one of our fields."""
    definition: Any = {"type": mark, **style}
    return alt.Chart(mark=definition, transform=[{"filter": f"isValid(datum.{field})"}])
