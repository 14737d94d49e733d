"""Figures with one line for each item, under headings, and the choice of the items to show."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Ints
from ..errors import ModelError, listing, suggestion
from .labels import text_width
from .palette import INK, MUTED
from .style import row_texts, shortened, source, texts

LINE_HEIGHT = 18


class Lines:
    """The lines of a list. Names are drawn as text, so that equal ones keep their own lines."""

    def __init__(self, names: Any, groups: Any = None, height: int = LINE_HEIGHT) -> None:
        """Items of one group must be adjacent. A lone group gets no heading."""
        self.names = texts(names)
        codes, headings = pd.factorize(np.array([] if groups is None else texts(groups), object))
        self.places = np.arange(len(self.names))
        self.headings = pd.DataFrame({"line": [], "label": []})
        if len(headings) > 1:
            self.places += codes + 1
            firsts = self.places[np.unique(codes, return_index=True)[1]]
            self.headings = pd.DataFrame(
                {"line": firsts - 1, "label": [shortened(h, 36) for h in headings]}
            )
        count = len(self.names) + len(self.headings)
        self.height = count * height
        self.y = alt.Y(
            "line:O", axis=None, scale={"domain": list(range(count)), "type": "band", "padding": 0}
        )

    def chart(self, **columns: Any) -> alt.Chart:
        """A chart with a record for each item, which also has the item's `name`."""
        columns = {key: np.asarray(own) for key, own in columns.items()}
        frame = pd.DataFrame({"line": self.places, "name": self.names, **columns})
        return alt.Chart(source(frame)).encode(y=self.y)

    def labels(self) -> list[alt.Chart]:
        """The layers that write names and headings to the left."""
        names = pd.DataFrame({"line": self.places, "label": [shortened(n, 36) for n in self.names]})
        parts = [(names, 11, "normal"), (self.headings, 12, "bold")]
        return [
            alt.Chart(source(frame))
            .mark_text(align="right", x=-8, fontSize=size, fontWeight=weight)  # type: ignore[arg-type]
            .encode(y=self.y, text=alt.Text("label:N"))
            for frame, size, weight in parts
            if len(frame)
        ]

    def remarks(self, remarks: Iterable[str]) -> alt.Chart:
        """The layer that writes a few words to the right of each line."""
        chart = self.chart(remark=list(remarks))
        return chart.mark_text(align="left", x="width", dx=12, color=MUTED).encode(
            text=alt.Text("remark:N")
        )

    def panel(self, *layers: Any, width: int, labelled: bool = True) -> alt.LayerChart:
        labels = self.labels() if labelled else []
        return alt.LayerChart(layer=[*layers, *labels], width=width, height=self.height)


def zero(channel: str = "x") -> alt.Chart:
    """A rule at 0."""
    rule = alt.Chart({"values": [{}]}).mark_rule(color=INK, strokeWidth=0.7)
    return rule.encode(alt.XDatum(0) if channel == "x" else alt.YDatum(0))


def hover(fields: Mapping[str, str]) -> list[alt.Tooltip]:
    """A tooltip from our own titles and fields. Numbers appear as `source` rounded them."""
    return [
        alt.Tooltip(field=field, title=title, type="nominal") for title, field in fields.items()
    ]


def coloured(
    field: str, colours: Mapping[str, str], title: str | None = None, **keys: Any
) -> alt.Color:
    scale = {"domain": list(colours), "range": list(colours.values())}
    columns = int(np.clip(600 // (max(map(text_width, colours)) + 30), 2, 5))
    legend = {"orient": "top", "labelLimit": 280, "columns": columns, "symbolOpacity": 1, **keys}
    return alt.Color(f"{field}:N", scale=scale, legend=legend, title=title)


def row_names(rows: pd.Index, places: Any) -> list[str]:
    """Short enough for thousands of them to fit in a chart."""
    return [shortened(name, 32) for name in row_texts(rows, places)]


def largest(sizes: Any, most: int) -> Ints:
    """The places of the largest sizes, in their given order. An unknown size comes last."""
    return np.sort(np.argsort(-np.asarray(sizes, dtype=float), kind="stable")[:most])


def place_of(name: Any, known: Sequence[Hashable], kind: str) -> int:
    """Where a name is among those known, or an error that says what would do."""
    if isinstance(name, Hashable) and name in (known := list(known)):
        return known.index(name)
    raise ModelError(
        f"'{name}' is not {kind}." + (suggestion(name, known) or f" Choose from {listing(known)}.")
    )


def places_of(names: Any, known: Sequence[Hashable], kind: str) -> Ints:
    """The same for one name or several."""
    one = isinstance(names, str) or not isinstance(names, Iterable)
    asked = [names] if one or (isinstance(names, tuple) and names in list(known)) else list(names)
    if not asked:
        raise ModelError(f"The list of names is empty. Choose from {listing(list(known))}.")
    return np.array(list(dict.fromkeys(place_of(name, known, kind) for name in asked)))


def require(result: Any, kind: type, source_of: str) -> None:
    if not isinstance(result, kind):
        given = "None" if result is None else f"a {type(result).__name__}"
        raise ModelError(f"This figure needs the result of {source_of}, not {given}.")
