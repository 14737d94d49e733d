"""Charts in a web page that asks the network for nothing."""

import json
from functools import cache
from typing import Any
from uuid import uuid4

import altair as alt
import vl_convert

# Vega's own tooltip reads a field named "image" as an address. This one shows text alone.
_EMBED = """
const embed = window.vegaEmbed;
const formatTooltip = (value, text) => typeof value !== "object" ? text(value) :
  "<table>" + Object.entries(value).map(([key, cell]) =>
    `<tr><td class="key">${text(key)}</td><td class="value">${text(cell)}</td></tr>`
  ).join("") + "</table>";
globalThis.costructureEmbed = (target, spec) => {
  const element = typeof target === "string" ? document.querySelector(target) : target;
  element.costructureRelease?.();
  return embed(element, typeof spec === "string" ? JSON.parse(spec) : spec, {
    mode: "vega-lite",
    renderer: "svg",
    actions: {export: true, source: false, compiled: false, editor: false},
    downloadFileName: "figure",
    scaleFactor: {png: 3},
    tooltip: {formatTooltip},
  }).then(result => {
    element.costructureRelease = result.finalize;
    return result;
  });
};
"""
_NOT_IN_A_SCRIPT = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&\u2028\u2029"}


@cache
def script() -> str:
    """JavaScript that defines `costructureEmbed(element, spec)`, which draws and gives a promise.

    The bundle's short top-level names would clash with a page's own, so a function encloses it.
    """
    version = alt.SCHEMA_VERSION.rsplit(".", 1)[0]
    # The library's type stub asks for a snippet, which is optional.
    bundle = vl_convert.javascript_bundle(vl_version=version)  # type: ignore[call-arg]
    return f"(function () {{\nif (globalThis.costructureEmbed) return;\n{bundle}\n{_EMBED}}})();"


def spec_json(chart: Any) -> str:
    """A chart as JSON that is safe within a script element. The schema is not checked."""
    spec = chart.to_dict(validate=False)
    return json.dumps(spec, separators=(",", ":"), ensure_ascii=False).translate(_NOT_IN_A_SCRIPT)


def fragment(chart: Any) -> str:
    """HTML that draws one chart and relies on nothing else in the page."""
    name = f"figure-{uuid4().hex}"
    draw = f'costructureEmbed("#{name}", {spec_json(chart)});'
    return f'<div id="{name}"></div>\n<script>{script()}\n{draw}</script>'


def page(chart: Any) -> str:
    head = '<head><meta charset="utf-8"><title>Figure</title></head>'
    return f"<!DOCTYPE html>\n<html>{head}<body>\n{fragment(chart)}\n</body></html>\n"
