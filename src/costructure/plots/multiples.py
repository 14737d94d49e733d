"""Small panels side by side, each with its own scales, drawn from one table."""

from typing import Any

import altair as alt
import pandas as pd

from .style import shortened, source

WIDTH = 640
MOST_POINTS = 1400


def arrangement(count: int) -> tuple[int, int]:
    """The number of columns for some panels, and the side of each in pixels."""
    columns = count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4
    return columns, min(WIDTH // columns - 50, 320)


def multiples(names: list[str], tables: list[pd.DataFrame], *layers: Any) -> alt.FacetChart:
    """Each table has a field `panel`, which is a place among the names.

    A layer draws the records that have its fields. The records of `frames` need no more.
    """
    columns, side = arrangement(len(names))
    titles = pd.DataFrame({"panel": range(len(names))})
    titles["title"] = [shortened(name, side // 7) for name in names]
    records = [record for table in (*tables, titles) for record in source(table)["values"]]
    heading = alt.Chart().transform_filter("isValid(datum.title)").encode(text="title:N")
    heading = heading.mark_text(x=0, y=-10, align="left", fontSize=12, fontWeight="bold")
    panel = alt.layer(*layers, heading, width=side, height=side)
    facet = {"field": "panel", "type": "ordinal", "header": None}
    return alt.FacetChart(
        data={"values": records},
        facet=facet,
        spec=panel,
        columns=columns,
        spacing=14,
        resolve={"scale": {"x": "independent", "y": "independent"}},
    )


def having(field: str) -> alt.Chart:
    """A layer of the records that have one of our fields."""
    return alt.Chart(transform=[{"filter": f"isValid(datum.{field})"}])
