"""Altair's chart classes, with the house style beneath the user's own, and shown offline."""

from pathlib import Path
from typing import Any

import altair as alt
from altair.utils import update_nested
from altair.utils.save import set_inspect_format_argument, write_file_or_filename

from .offline import fragment, page
from .palette import GRID, INK, MUTED, PALETTE

_HOUSE: dict[str, Any] = {
    "font": "Arial, Liberation Sans, Helvetica, sans-serif",  # All three have the same widths.
    "background": "white",
    "padding": 10,
    "view": {"stroke": None},
    # Vega-Lite would describe each mark by pasting titles, unescaped, into an expression.
    "mark": {"aria": False, "color": PALETTE[0]},
    "text": {"color": INK, "fontSize": 11},
    "range": {"category": list(PALETTE)},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "offset": 12,
        "subtitleColor": MUTED,
        "subtitleFontSize": 12,
        "subtitlePadding": 5,
    },
    "axis": {
        "domainColor": MUTED,
        "gridColor": GRID,
        "labelColor": MUTED,
        "labelFontSize": 11,
        "tickColor": MUTED,
        "titleColor": INK,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
    },
    "legend": {"labelColor": INK, "labelFontSize": 11, "titleColor": INK, "titleFontSize": 12},
    "header": {"labelColor": INK, "labelFontSize": 12, "labelFontWeight": "bold"},
}


class Finished:
    """Altair will not combine charts that hold a `config`, so the style joins them on output."""

    def to_dict(self, validate: bool = True, *, format: Any = "vega-lite", **options: Any) -> Any:
        plain: Any = super()
        if format == "vega":
            return alt.vegalite_compilers.get()(self.to_dict(validate, **options))  # type: ignore[misc]
        spec = plain.to_dict(validate, format=format, **options)
        if (options.get("context") or {}).get("top_level", True):
            spec["config"] = update_nested(_HOUSE, spec.get("config", {}), copy=True)
            for name, records in spec.get("datasets", {}).items():
                if isinstance(records, tuple):  # The schema knows only lists.
                    spec["datasets"][name] = list(records)
        return spec

    def save(self, fp: Any, format: Any = None, *args: Any, **options: Any) -> None:
        """Write an SVG, PNG, PDF, JSON or HTML file. None needs a browser or a network."""
        plain: Any = super()
        fp = Path(fp) if isinstance(fp, str) else fp
        if not (args or options) and set_inspect_format_argument(format, fp, False) == "html":
            write_file_or_filename(fp, page(self), encoding="utf-8")
        else:
            plain.save(fp, format, *args, **options)

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> Any:
        plain: Any = super()
        if alt.renderers.active != "default":  # The user has chosen how charts are shown.
            return plain._repr_mimebundle_(*args, **options)
        return {"text/html": fragment(self)}

    def __add__(self, other: Any) -> Any:
        return as_figure(super().__add__(other))  # type: ignore[misc]

    def __or__(self, other: Any) -> Any:
        return as_figure(alt.hconcat(self, other))  # type: ignore[arg-type]

    def __and__(self, other: Any) -> Any:
        return as_figure(alt.vconcat(self, other))  # type: ignore[arg-type]


class Chart(Finished, alt.Chart): ...


class LayerChart(Finished, alt.LayerChart): ...


class FacetChart(Finished, alt.FacetChart): ...


class ConcatChart(Finished, alt.ConcatChart): ...


class HConcatChart(Finished, alt.HConcatChart): ...


class VConcatChart(Finished, alt.VConcatChart): ...


Figure = Chart | LayerChart | FacetChart | ConcatChart | HConcatChart | VConcatChart
_FINISHED = {kind.__name__: kind for kind in Finished.__subclasses__()}


def as_figure(chart: Any) -> Figure:
    figure = chart.copy(deep=False)
    object.__setattr__(figure, "__class__", _FINISHED[type(chart).__name__])
    return figure
