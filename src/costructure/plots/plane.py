"""A rectangle of known size and scales, in which labels can therefore be placed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..arrays import Floats
from .labels import FONT_SIZE, place_labels
from .palette import GREY, INK, MUTED
from .style import shortened, source

MOST_LETTERS = 32
ARROWHEAD = "M0,0L-0.55,1.6L0.55,1.6Z"  # It points up, with its tip at the origin.


@dataclass(frozen=True)
class Plane:
    width: int
    height: int
    low: Floats  # (2,) the values at the bottom left corner
    high: Floats

    @property
    def per_unit(self) -> Floats:
        return np.array([self.width, self.height]) / (self.high - self.low)

    def pixels(self, points: Floats) -> Floats:
        return (points - self.low) * self.per_unit

    def labels(
        self,
        points: Floats,
        names: Sequence[str],
        obstacles: Floats,
        colours: Sequence[str] | None = None,
        **rules: Any,
    ) -> tuple[list[alt.Chart], int]:
        """The layers that label the points, the first ones first, and how many found room."""
        names = [shortened(name, MOST_LETTERS) for name in names]
        size = (self.width, self.height)
        placed = place_labels(self.pixels(points), names, size, self.pixels(obstacles), **rules)
        placed = placed / np.tile(self.per_unit, 2) + np.tile(self.low, 2)
        kept = placed.index.to_numpy(dtype=int)
        leaders = placed.assign(x=points[kept, 0], y=points[kept, 1]).dropna()
        words = placed[["x", "y"]].assign(
            label=[names[k] for k in kept], ink=[colours[k] if colours else INK for k in kept]
        )
        lines = alt.Chart(source(leaders)).mark_rule(color=MUTED, strokeWidth=0.6)
        text = alt.Chart(source(words, 5)).mark_text(fontSize=FONT_SIZE, baseline="middle")
        return [
            lines.encode(x=alt.X("x:Q"), y=alt.Y("y:Q"), x2=alt.X2("x2:Q"), y2=alt.Y2("y2:Q")),
            text.encode(
                x=alt.X("x:Q"),
                y=alt.Y("y:Q"),
                text=alt.Text("label:N"),
                color=alt.Color("ink:N", scale=None),
            ),
        ], len(kept)

    def chart(self, first: alt.Chart, *layers: alt.Chart, **axes: Any) -> alt.LayerChart:
        """Layers with fields x and y. The first is given the scales, and the axes `x` and `y`."""
        x, y = (
            {"domain": [float(low), float(high)], "nice": False, "zero": False}
            for low, high in zip(self.low, self.high, strict=True)
        )
        first = first.encode(
            x=alt.X("x:Q", scale=x, axis=axes["x"]),
            y=alt.Y("y:Q", scale=y, axis=axes["y"]),
        )
        return alt.LayerChart(layer=[first, *layers], width=self.width, height=self.height)


def cross(low: Floats, high: Floats, upright: bool = True) -> alt.Chart:
    """The lines through zero."""
    ends = [[low[0], 0, high[0], 0], [0, low[1], 0, high[1]]][: 1 + upright]
    lines = pd.DataFrame(ends, columns=["x", "y", "x2", "y2"], dtype=float)
    return (
        alt.Chart(source(lines)).mark_rule(color=GREY).encode(x2=alt.X2("x2:Q"), y2=alt.Y2("y2:Q"))
    )
